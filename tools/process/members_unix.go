//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

// members are a process group, and the strays that have left it.
type members struct {
	group int
	tag   tag
	// emptied is set once the group has been seen empty. Until then the system
	// gives its id to nobody else.
	emptied bool
}

func start(cmd *exec.Cmd) (*members, error) {
	defer closeScript(cmd)
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setsid = true
	tag, err := startTagged(cmd, newTag())
	if err != nil {
		return nil, err
	}
	return &members{group: cmd.Process.Pid, tag: tag}, nil
}

func (m *members) signalGroup(signal syscall.Signal) {
	m.emptied = m.emptied || syscall.Kill(-m.group, signal) == syscall.ESRCH
}

func (m *members) alive() bool {
	m.signalGroup(0)
	return !m.emptied || len(m.find()) > 0
}

func (m *members) kill() {
	// Stopped, the group neither forks nor orphans a stray while we look.
	m.signalGroup(syscall.SIGSTOP)
	// A stray may fork before the signal reaches it, so look until none is new.
	killed := map[int]bool{}
	for before := -1; before < len(killed); {
		before = len(killed)
		for _, pid := range m.find() {
			killed[pid] = true
			_ = syscall.Kill(pid, syscall.SIGKILL) // it has gone, or is not ours to kill
		}
	}
	m.signalGroup(syscall.SIGKILL)
}

func (m *members) release() {}

// startWatchdog starts a shell that waits for the end of a pipe that only
// this process holds, and then kills the members. That covers our own SIGKILL,
// which no handler can. If it cannot start, the tree runs on without one.
func (m *members) startWatchdog() (dismiss func()) {
	watchdog := exec.Command("/bin/sh", "-c", "read -r _; "+m.killScript(), "sluice-watchdog")
	watchdog.Dir, watchdog.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err := watchdog.StdinPipe(); err != nil {
		return func() {}
	}
	// Untagged, it also outlives the killing of a tree that we are part of.
	if _, err := startTagged(watchdog, untagged); err != nil {
		return func() {}
	}
	return func() {
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
	}
}

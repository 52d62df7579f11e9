//go:build unix

package process

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// members are a process group, and the strays that have left it.
type members struct {
	group int
	tag   tag
	// emptied is set once the group has been seen empty. Until then the system
	// gives its id to nobody else.
	emptied bool
	// strays are those outside the group that were asked to end, and have not.
	// On macOS they cannot be found again once their parents have ended.
	strays []int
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

// running is alive, but for zombies, which a container's first process may be slow to reap.
func (m *members) running() bool {
	if m.strays = slices.DeleteFunc(m.strays, hasEnded); len(m.strays) > 0 {
		return true
	}
	if found := m.find(); len(found) > 0 {
		// One may have forked just before it ended, so look twice.
		runs := func(pid int) bool { return !hasEnded(pid) }
		return slices.ContainsFunc(found, runs) || slices.ContainsFunc(m.find(), runs)
	}
	m.signalGroup(0)
	return !m.emptied
}

// terminate asks the members to end, and reports that they are worth waiting for.
// Each gets one SIGTERM, since many programs take a second as an order not to tidy up.
func (m *members) terminate() bool {
	m.strays = slices.DeleteFunc(m.find(), func(pid int) bool {
		group, err := syscall.Getpgid(pid)
		return err != nil || group == m.group
	})
	// A stopped process handles no signal until it is continued.
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGCONT} {
		m.signalGroup(signal)
		for _, pid := range m.strays {
			_ = syscall.Kill(pid, signal) // it has gone, or is not ours to end
		}
	}
	return true
}

func (m *members) kill() {
	// Stopped, the group neither forks nor orphans a stray while we look.
	m.signalGroup(syscall.SIGSTOP)
	// A stray may fork before the signal reaches it, so look until none is new.
	killed := map[int]bool{}
	for before := -1; before < len(killed); {
		before = len(killed)
		for _, pid := range append(m.find(), m.strays...) {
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

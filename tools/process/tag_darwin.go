package process

import (
	"fmt"
	"os/exec"

	"golang.org/x/sys/unix"
)

// A tag is empty here: macOS has nothing that descendants inherit and others can cheaply read.
type tag struct{}

var untagged tag

func newTag() tag { return untagged }

func startTagged(cmd *exec.Cmd, t tag) (tag, error) { return t, cmd.Start() }

// find lists the processes of the group and their descendants.
func (m *members) find() (pids []int) {
	if m.emptied {
		return nil
	}
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil
	}
	children := map[int][]int{}
	for i := range all {
		pid, parent := int(all[i].Proc.P_pid), int(all[i].Eproc.Ppid)
		if int(all[i].Eproc.Pgid) == m.group {
			pids = append(pids, pid)
		} else {
			children[parent] = append(children[parent], pid)
		}
	}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}

// killScript is [members.kill] for the watchdog.
func (m *members) killScript() string { return fmt.Sprintf("kill -s KILL -- -%d", m.group) }

// hasEnded reports whether a process is gone or a zombie.
func hasEnded(pid int) bool {
	const zombie = 5 // SZOMB
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err != nil || info.Proc.P_stat == zombie
}

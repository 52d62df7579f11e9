package process

import (
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// StartBy is [Start] for a command that another process starts on our behalf. That one must
// make it a child of ours, in a session of its own, with tag as its soft limit on file locks.
func StartBy(cmd *exec.Cmd, start func(tag uint64) (pid int, err error)) (*Tree, error) {
	defer closeScript(cmd)
	t := newTag()
	if own := new(unix.Rlimit); unix.Getrlimit(unix.RLIMIT_LOCKS, own) != nil || own.Max < uint64(t) {
		t = untagged
	}
	pid, err := start(uint64(t))
	if err != nil {
		return nil, err
	}
	cmd.Process, _ = os.FindProcess(pid) // on Unix it cannot fail
	return newTree(cmd, &members{group: pid, tag: t}), nil
}

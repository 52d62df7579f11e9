package process

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// A tag marks the processes of one tree. It is kept as their soft limit on file
// locks, which Linux has not enforced since 2.4. A limit is inherited through
// setsid, double forks and an emptied or overwritten environment, takes one
// system call to read, and unlike a process id never passes to a stranger.
type tag uint64

const untagged tag = unix.RLIM_INFINITY

func newTag() tag { return tag(1<<62 | rand.Uint64()>>2) }

// tagging is held while this process wears a tag for its child to inherit.
var tagging sync.Mutex

// startTagged starts cmd and returns its tag: untagged if the system refused t.
func startTagged(cmd *exec.Cmd, t tag) (tag, error) {
	tagging.Lock()
	defer tagging.Unlock()
	var own unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_LOCKS, &own) != nil ||
		unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: uint64(t), Max: own.Max}) != nil {
		return untagged, cmd.Start()
	}
	err := cmd.Start()
	_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &own) // a soft limit can always be put back
	return t, err
}

// find lists the processes that wear the tag.
func (m *members) find() (pids []int) {
	if m.tag == untagged {
		return nil
	}
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0) // a part of the list is better than none
	for _, name := range names {
		if name[0] > '9' {
			continue
		}
		var limit unix.Rlimit
		pid, err := strconv.Atoi(name)
		if err == nil && unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && tag(limit.Cur) == m.tag && !inOurSession(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// inOurSession tells apart a child that another goroutine started, without
// this package, in the moment that we wore the tag.
func inOurSession(pid int) bool {
	ours, _ := unix.Getsid(0)
	its, err := unix.Getsid(pid)
	return err == nil && its == ours
}

// killScript is [members.kill] for the watchdog.
func (m *members) killScript() string {
	if m.tag == untagged {
		return fmt.Sprintf("kill -s KILL -- -%d", m.group)
	}
	return fmt.Sprintf(`for pass in 1 2 3; do
		for f in $(grep -ls %d /proc/[0-9]*/limits); do f=${f%%/limits}; kill -s KILL "${f#/proc/}"; done
	done`, m.tag)
}

// hasEnded reports whether a process is gone or a zombie.
func hasEnded(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return unix.Kill(pid, 0) == unix.ESRCH
	}
	// The state follows the name, which is in brackets and may hold any.
	state := stat[bytes.LastIndexByte(stat, ')')+1:]
	return bytes.HasPrefix(state, []byte(" Z")) || bytes.HasPrefix(state, []byte(" X"))
}

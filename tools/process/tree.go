// Package process starts programs so that they can be ended whole, with
// everything that they start in turn.
//
// What holds a tree together differs by platform. On Linux it is a tag that
// every descendant inherits, on macOS the process group and parentage, and on
// Windows a job object. A process that a service starts on the tree's behalf,
// such as a container, is no part of it.
package process

import (
	"os/exec"
	"sync"
	"time"
)

const (
	// watchdogDelay is how long a tree runs before it gets a watchdog. Most commands
	// are over by then, and pay for none.
	watchdogDelay = 100 * time.Millisecond
	// checkEvery is how often a tree is asked whether anything of it is left.
	checkEvery = time.Second
	// maxStopPause is the longest time between two looks at a tree that was asked to end.
	maxStopPause = 16 * time.Millisecond
)

// A Tree is a started process and its descendants. It is killed if this
// process dies first.
type Tree struct {
	cmd    *exec.Cmd
	waited chan struct{} // closed when the first process has been reaped
	done   chan struct{}

	mu      sync.Mutex
	members *members
	over    chan struct{} // closed when members must no longer be used
}

// Start starts cmd in a session of its own, with no controlling terminal.
// The caller must call [Tree.Wait] in place of cmd.Wait.
func Start(cmd *exec.Cmd) (*Tree, error) {
	m, err := start(cmd)
	if err != nil {
		return nil, err
	}
	return newTree(cmd, m), nil
}

func newTree(cmd *exec.Cmd, m *members) *Tree {
	t := &Tree{cmd: cmd, members: m, waited: make(chan struct{}), over: make(chan struct{}), done: make(chan struct{})}
	go t.watch()
	return t
}

// Wait waits for the first process, as [exec.Cmd.Wait] does. Its descendants
// may live on. Call it once.
func (t *Tree) Wait() error {
	defer close(t.waited)
	return t.cmd.Wait()
}

// Kill ends every process of the tree, giving none the chance to refuse.
// It may be called at any time, from any goroutine, and more than once.
func (t *Tree) Kill() {
	t.endIf(func(m *members) bool { m.kill(); return true })
}

// Stop asks every process of the tree to end, with SIGTERM, and kills what is
// left after grace. It returns as soon as all have ended. Windows has no way
// to ask, so there it is [Tree.Kill].
func (t *Tree) Stop(grace time.Duration) {
	defer t.Kill()
	running := false
	t.endIf(func(m *members) bool { running = m.terminate(); return false })
	deadline := time.Now().Add(grace)
	for pause := time.Millisecond; running && time.Now().Before(deadline); pause = min(2*pause, maxStopPause) {
		time.Sleep(pause)
		running = t.Running()
	}
}

// Running reports whether any process of the tree runs at this moment.
func (t *Tree) Running() (running bool) {
	t.endIf(func(m *members) bool { running = m.running(); return false })
	return running
}

// Exited reports whether the first process has ended, even if [Tree.Wait] has yet to notice.
func (t *Tree) Exited() bool {
	select {
	case <-t.waited:
		return true
	default:
		return hasEnded(t.cmd.Process.Pid)
	}
}

// Done is closed once the tree has been killed, or soon after its last process has ended.
func (t *Tree) Done() <-chan struct{} { return t.done }

// endIf is the one way to the members. Once ended has said so they are let go
// for good, since their ids may pass to strangers.
func (t *Tree) endIf(ended func(*members) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case <-t.over:
	default:
		if ended(t.members) {
			t.members.release()
			close(t.over)
		}
	}
}

// watch keeps a watchdog on the tree for as long as anything of it lives.
func (t *Tree) watch() {
	defer close(t.done)
	if !t.livesAfter(watchdogDelay, nil) {
		return
	}
	dismiss := t.members.startWatchdog()
	defer dismiss()
	for waited := t.waited; t.livesAfter(checkEvery, waited); {
		select {
		case <-waited:
			waited = nil
		default:
		}
	}
}

// livesAfter waits for d to pass or early to close, and reports whether anything of the tree is left.
func (t *Tree) livesAfter(d time.Duration, early <-chan struct{}) (lives bool) {
	select {
	case <-time.After(d):
	case <-early:
	case <-t.over:
	}
	t.endIf(func(m *members) bool { lives = m.alive(); return !lives })
	return lives
}

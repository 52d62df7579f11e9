// Package shell runs one script for the model: in a set environment, confined
// if need be, with its output gathered in bounded memory and shown as it comes.
package shell

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"sluice/engine/event"
	"sluice/tools/process"
	"sluice/tools/sandbox"
)

const (
	// lateOutput is how long a child that outlives the shell is waited for. It
	// may be only a moment behind, like the tee in `make > >(tee log)`.
	lateOutput = 50 * time.Millisecond
	// stopGrace is how long a command gets to tidy up, as git removes its lock, before it is killed.
	stopGrace = 250 * time.Millisecond
	// stuckTimeout bounds a wait for what should be at once. A process may be stuck
	// in the kernel, or belong to another user.
	stuckTimeout = 2 * time.Second
)

// A Spec says what to run, and how.
type Spec struct {
	Script, Dir string
	Env         []string
	// Sandbox, if set, confines the script by Rules.
	Sandbox *sandbox.Session
	Rules   sandbox.Rules
	// Background says that the user and other calls go on working while the script runs.
	Background bool
	// Warn gives the user a notice. It may be nil.
	Warn func(title, detail string)
	// OutputDir is where long output is saved.
	OutputDir string
	// Room, if set, is how much output is kept, as in [tools.Capture].
	Room int
}

// A Command is a script that has started. Its methods are safe for concurrent use.
type Command struct {
	spec     Spec
	tree     tree
	confined *sandbox.Command // the tree again, if it is in the sandbox
	pipe     *pipe
	out      *output

	exit     event.Exit    // set before exited closes
	outlived bool          // so is this: a child was still running then
	exited   chan struct{} // the shell has ended, and its output is in
	gone     chan struct{} // so has all that it left behind
}

// A tree is a [process.Tree], in the sandbox or not.
type tree interface {
	Wait() error
	Exited() bool
	Running() bool
	Stop(grace time.Duration)
	Done() <-chan struct{}
}

// Start starts a script with no input.
func Start(spec Spec) (*Command, error) {
	cmd, err := prepare(spec)
	if err != nil {
		return nil, err
	}
	out := newOutput(spec.OutputDir)
	out.capture.Room = spec.Room
	pipe, err := newPipe(out)
	if err != nil {
		return nil, err
	}
	// One pipe for both keeps their order.
	cmd.Stdout, cmd.Stderr = pipe.w, pipe.w
	c := &Command{spec: spec, pipe: pipe, out: out, exited: make(chan struct{}), gone: make(chan struct{})}
	if err := c.start(cmd); err != nil {
		pipe.close()
		return nil, err
	}
	go c.supervise(cmd)
	return c, nil
}

func (c *Command) start(cmd *exec.Cmd) (err error) {
	if c.spec.Sandbox == nil {
		if c.tree, err = process.Start(cmd); err != nil {
			return fmt.Errorf("the shell did not start: %w", err)
		}
		return nil
	}
	if c.confined, err = c.spec.Sandbox.Start(cmd, c.spec.Rules); err != nil {
		return fmt.Errorf("the command was not run, as it cannot be sandboxed: %w", err)
	}
	c.tree = c.confined
	return nil
}

func prepare(spec Spec) (*exec.Cmd, error) {
	// Starting would fail too, but would blame the shell's own file.
	if _, err := os.Stat(spec.Dir); err != nil {
		return nil, fmt.Errorf("the session's folder cannot be used: %w", err)
	}
	cmd, err := process.Shell(spec.Script)
	if err != nil {
		return nil, err
	}
	cmd.Dir, cmd.Env = spec.Dir, environment(spec.Env, spec.Dir)
	return cmd, nil
}

// noEditor stands in for an editor: it says why there is none, and fails.
const noEditor = `sh -c 'echo "No editor can be opened here. Pass the text with a flag such as -m, or set GIT_EDITOR=true to accept it as it is." >&2; exit 1' --`

// environment overrides whatever would wait for a person or draw on a terminal.
// Of two values for one name, os/exec keeps the later.
func environment(inherited []string, dir string) []string {
	return slices.Concat(inherited, []string{
		"PWD=" + dir,
		"EDITOR=" + noEditor, "VISUAL=" + noEditor, "GIT_EDITOR=" + noEditor, "GIT_SEQUENCE_EDITOR=" + noEditor,
		"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "AWS_PAGER=cat",
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never",
		"TERM=dumb", "NO_COLOR=1",
		"PYTHONUNBUFFERED=1", // or a pipe gets Python's output only at its exit
	})
}

func (c *Command) supervise(cmd *exec.Cmd) {
	_ = c.tree.Wait() // the state tells more than the error
	c.exit = exitOf(cmd.ProcessState)
	c.pipe.flush()
	select {
	case <-c.pipe.drained:
	case <-c.tree.Done():
	case <-time.After(lateOutput):
	}
	// An open pipe does not prove that a child lingers: its reader may be behind,
	// or another program that we are starting may hold it until its exec.
	if c.outlived = c.tree.Running(); !c.outlived {
		c.pipe.close()
	}
	told := c.sweep(!c.spec.Background, nil)
	close(c.exited)

	// The pipe stays open for children left behind, or a write would kill them.
	<-c.tree.Done()
	c.pipe.close()
	if c.outlived {
		c.sweep(false, told)
	}
	close(c.gone)
}

func exitOf(state *os.ProcessState) event.Exit {
	if state == nil {
		return event.Exit{Code: -1}
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return event.Exit{Code: 128 + int(status.Signal()), Signal: signalName(status.Signal())}
	}
	return event.Exit{Code: state.ExitCode()}
}

// Exited is closed when the shell has ended and all that it wrote can be taken.
func (c *Command) Exited() <-chan struct{} { return c.exited }

// Exit returns how the shell ended, or nil while it runs.
func (c *Command) Exit() *event.Exit {
	if !closed(c.exited) {
		return nil
	}
	return &c.exit
}

// Lingers reports whether the shell has ended and left a child that may still write.
func (c *Command) Lingers() bool { return closed(c.exited) && !closed(c.pipe.drained) }

// LeftRunning is [Command.Lingers] for any child, wherever its output goes.
func (c *Command) LeftRunning() bool { return closed(c.exited) && c.outlived }

// Gone reports whether nothing is left to kill.
func (c *Command) Gone() bool { return closed(c.gone) }

// Kill ends the shell and all that it started, and waits for their last output.
func (c *Command) Kill() {
	c.tree.Stop(stopGrace)
	select {
	case <-c.gone:
	case <-time.After(stuckTimeout):
	}
}

// EndedByItself reports whether the shell has ended, and if so waits for [Command.Exited].
// Ask it when time is up: after a stall, the deadline may be noticed before an end that came first.
func (c *Command) EndedByItself() bool {
	if !c.tree.Exited() {
		return false
	}
	select {
	case <-c.exited:
		return true
	case <-time.After(stuckTimeout):
		return false
	}
}

// Follow shows output as it comes, until the shell ends or ctx does.
// It calls show from the caller's goroutine; a slow show never slows the script.
func (c *Command) Follow(ctx context.Context, show func(string)) {
	trickle := time.NewTicker(trickleEvery)
	defer trickle.Stop()
	for {
		withTail := false
		select {
		case <-c.out.fresh:
		case <-trickle.C:
			withTail = true
		case <-c.exited:
			return
		case <-ctx.Done():
			return
		}
		if text := c.out.next(withTail); text != "" {
			show(text)
		}
	}
}

// FollowOrKill is like [Command.Follow], but kills the command when ctx ends,
// even while show is blocked. It reports whether it did.
func (c *Command) FollowOrKill(ctx context.Context, show func(string)) bool {
	killed := make(chan bool, 1)
	go func() {
		select {
		case <-c.exited:
			killed <- false
		case <-ctx.Done():
			running := !c.EndedByItself()
			if running {
				c.Kill()
			}
			killed <- running
		}
	}()
	c.Follow(ctx, show)
	return <-killed
}

// Take returns the output since the last Take: the text for the model, and the
// end of it that [Command.Follow] has not shown.
func (c *Command) Take() (text, unshown string) { return c.out.take(c.Exit() != nil) }

// Discard drops the output that has not been taken, and all that is to come.
func (c *Command) Discard() { c.out.discard() }

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

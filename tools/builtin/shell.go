package builtin

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/shell"
)

const (
	defaultCommandTimeout = 2 * time.Minute
	maxCommandTimeout     = time.Hour
)

// ShellConfig is what a session's commands run with. Any function may be nil.
type ShellConfig struct {
	// Cwd is where every command starts.
	Cwd string
	// Env returns the environment, already free of provider keys.
	Env func() []string
	// Writable returns the absolute paths that a sandboxed command may write in,
	// besides the temporary folders and the usual build caches.
	Writable func() []string
	// OutputDir is where output too long for a result is saved.
	OutputDir string
	// Finished is given a short note for the model when a job ends by itself and
	// no call is waiting for it, unless the call that started it had a
	// [tools.Runtime.Note]. [Shell.Close] waits for it to return.
	Finished func(note string)
}

// A Shell runs one session's commands, and owns every process that they start.
type Shell struct {
	config   ShellConfig
	grants   shell.Grants
	watchers sync.WaitGroup // one for each running job

	mu       sync.Mutex
	closed   bool
	commands []*shell.Command // those of which something may still run
	jobs     []*shellJob      // oldest first
	lastJob  int
}

// NewShell returns a session's shell. It starts nothing.
func NewShell(config ShellConfig) *Shell { return &Shell{config: config} }

// Tools returns bash and job.
func (s *Shell) Tools() []tools.Tool { return []tools.Tool{s.bashTool(), s.jobTool()} }

// Close ends every command, every job and every child that they left behind,
// and waits for them. No command starts after it.
func (s *Shell) Close() {
	s.mu.Lock()
	commands, jobs := s.commands, s.jobs
	s.closed, s.commands, s.jobs = true, nil, nil
	s.mu.Unlock()

	var killing sync.WaitGroup
	for _, command := range commands {
		killing.Go(command.Kill)
	}
	for _, job := range jobs {
		job.forget()
	}
	killing.Wait()
	s.watchers.Wait()
}

// spec describes a script. It calls the config's functions, so s.mu is not held.
func (s *Shell) spec(script string, confined bool) shell.Spec {
	spec := shell.Spec{Script: script, Dir: s.config.Cwd, Confined: confined, OutputDir: s.config.OutputDir}
	if s.config.Env != nil {
		spec.Env = s.config.Env()
	}
	if confined {
		if s.config.Writable != nil {
			spec.Writable = s.config.Writable()
		}
		spec.Writable = s.grants.Writable(spec.Writable, spec.Env)
	}
	return spec
}

// startLocked starts a command that Close will end.
func (s *Shell) startLocked(spec shell.Spec) (*shell.Command, error) {
	if s.closed {
		return nil, errors.New("the session has ended")
	}
	command, err := shell.Start(spec)
	if err != nil {
		return nil, err
	}
	s.commands = append(slices.DeleteFunc(s.commands, (*shell.Command).Gone), command)
	return command, nil
}

// commandTimeout converts a timeout_ms argument, which JSON may write as 1e4 or 500.0.
func commandTimeout(ms float64) time.Duration {
	if ms <= 0 {
		return defaultCommandTimeout
	}
	return time.Duration(min(ms*float64(time.Millisecond), float64(maxCommandTimeout)))
}

// takeOutput returns a command's new output, and shows the editor the last of it.
func takeOutput(command *shell.Command, rt tools.Runtime) string {
	text, unshown := command.Take()
	if unshown != "" {
		progressOf(rt)(unshown)
	}
	return text
}

func progressOf(rt tools.Runtime) func(string) {
	if rt.Progress == nil {
		return func(string) {}
	}
	return rt.Progress
}

func describeExit(exit *event.Exit) string {
	if exit.Signal != "" {
		return "killed by " + exit.Signal
	}
	return fmt.Sprintf("exit status %d", exit.Code)
}

const sandboxAdvice = "\n[This ran in the sandbox: no network, not even localhost, and no writes outside the workspace. " +
	"If that is why it failed, run it again with unsandboxed: true, which asks the user.]"

// withRemark adds a line of sluice's own to a command's output.
func withRemark(text, remark string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + "[" + remark + "]"
}

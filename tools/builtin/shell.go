package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/shell"
	"sluice/tools/sandbox"
)

const (
	defaultCommandTimeout = 2 * time.Minute
	maxCommandTimeout     = time.Hour
)

// ShellConfig is what a session's commands run with. Any function may be nil.
type ShellConfig struct {
	// Cwd is where a command starts, unless it names a folder.
	Cwd string
	// Env returns the environment, already free of provider keys.
	Env func() []string
	// Writable returns the absolute paths that a sandboxed command may write in,
	// besides the temporary folders and the usual build caches.
	Writable func() []string
	// Sandbox is where sandboxed commands run. If it is nil, the shell has one of its own.
	Sandbox *sandbox.Session
	// Rules returns the further rules for a sandboxed command.
	Rules func(ctx context.Context, command string, readOnly bool) (sandbox.Rules, error)
	// Warn gives the user a notice.
	Warn func(title, detail string)
	// OutputDir is where output too long for a result is saved.
	OutputDir string
	// Finished is given a short note for the model when a job ends by itself and
	// no call is waiting for it, unless the call that started it had a
	// [tools.Runtime.Note]. [Shell.Close] waits for it to return.
	Finished func(note string)
}

// A Shell runs one session's commands, and owns every process that they start.
type Shell struct {
	config    ShellConfig
	grants    shell.Grants
	sandbox   sandbox.Session // unless the config has one
	watchers  sync.WaitGroup  // one for each running job
	startWait time.Duration   // see jobStartWait

	mu       sync.Mutex
	closed   bool
	commands []*shell.Command // those of which something may still run
	jobs     []*shellJob      // oldest first
	lastJob  int
}

// NewShell returns a session's shell. It starts nothing.
func NewShell(config ShellConfig) *Shell { return &Shell{config: config, startWait: jobStartWait} }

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
	s.sandbox.Close()
}

// spec describes a script. It calls the config's functions, so s.mu is not held.
func (s *Shell) spec(ctx context.Context, args bashArgs, rt tools.Runtime) (spec shell.Spec, err error) {
	spec = shell.Spec{Script: args.Command, Dir: s.config.Cwd, Background: args.Background, Warn: s.config.Warn, OutputDir: s.config.OutputDir}
	if s.config.Env != nil {
		spec.Env = s.config.Env()
	}
	if !rt.Sandboxed && (!rt.ReadOnly || sandbox.Available() != nil) {
		return spec, nil
	}
	spec.Sandbox = cmp.Or(s.config.Sandbox, &s.sandbox)
	if s.config.Rules != nil {
		if spec.Rules, err = s.config.Rules(ctx, args.Command, rt.ReadOnly); err != nil {
			return spec, err
		}
	}
	if spec.Rules.ReadOnly = rt.ReadOnly; !rt.ReadOnly {
		if s.config.Writable != nil {
			spec.Rules.Writable = append(spec.Rules.Writable, s.config.Writable()...)
		}
		spec.Rules.Writable = s.grants.Writable(spec.Rules.Writable, spec.Env)
	}
	return spec, nil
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

const sandboxAdvice = " Do not work around the user's rules or answers. Otherwise, if the work needs it, " +
	"run the command with unsandboxed: true, which asks the user."

// withRefusals adds what the sandbox refused to a command's output.
func withRefusals(out tools.Output, refusals []string) tools.Output {
	if out.Refusals = refusals; len(refusals) > 0 {
		out.Text, out.Advice = withRemark(out.Text, strings.Join(refusals, " ")+sandboxAdvice), append(out.Advice, sandboxAdvice)
	}
	return out
}

// withRemark adds a line of sluice's own to a command's output.
func withRemark(text, remark string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + "[" + remark + "]"
}

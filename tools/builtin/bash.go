package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/shell"
	"sluice/tools/internal/mend"
	"sluice/tools/process"
)

const bashDescription = "Run a shell command: builds, tests, git and other programs. " +
	"Use read, grep, glob and edit for files. " +
	"Each call starts afresh; cd and variables do not carry over. " +
	"There is no stdin, terminal or editor, so pass non-interactive flags. " +
	"Long output is cut to its head and tail and saved to a file, so do not pipe to head or tail. " +
	"Commit, push or destroy work only when asked."

type bashArgs struct {
	Command     string  `json:"command"`
	Workdir     string  `json:"workdir,omitempty" description:"Default: the working folder"`
	TimeoutMs   float64 `json:"timeout_ms,omitempty" type:"integer" description:"Default 120000, at most 3600000"`
	Background  bool    `json:"background,omitempty" description:"Start a job and return at once; for servers and watchers"`
	Unsandboxed bool    `json:"unsandboxed,omitempty" description:"Ask to leave the sandbox, only if it blocked this command"`
}

func (s *Shell) bashTool() tools.Tool {
	description := bashDescription
	if runtime.GOOS == "windows" {
		if path, err := process.ShellPath(); err == nil && !strings.HasSuffix(path, "bash.exe") {
			description += " The shell is PowerShell."
		}
	}
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name:        "bash",
			Description: description,
			Schema:      tools.SchemaOf[bashArgs](),
			Traits: event.Traits{
				Kind: event.ToolExecute, Effect: event.EffectUnrecorded, Family: event.FamilyBash, Aliases: []string{"Bash"},
				ArgAliases: map[string]string{"timeout": "timeout_ms", "run_in_background": "background", "description": ""},
				Title:      "Run a command", Args: event.ArgRoles{Subject: "command", Folder: "workdir"},
				Spellings: event.Spellings{
					Names: []string{"shell", "shell_command", "exec_command", "container.exec", "run_shell_command", "execute_command", "execute_bash", "run_command", "run_terminal_cmd", "terminal"},
					Args: map[string][]string{
						"command":     {"cmd"},
						"workdir":     {"cwd", "directory", "dir_path", "working_directory"},
						"background":  {"run_in_background", "is_background"},
						"unsandboxed": {"with_escalated_permissions", "dangerouslyDisableSandbox"},
					},
				},
			},
		},
		Mending: mend.Rules{
			Ignored: []string{"description", "prefix_rule"}, Translate: s.translateBash,
			Advice: map[string]string{"timeout": timeoutAdvice, "env": "set the variables in the command"},
		},
		Untimed: true,
		Prepare: tools.Typed(s.prepareBash),
	}
}

func (s *Shell) prepareBash(args bashArgs) (tools.Action, error) {
	if strings.TrimSpace(args.Command) == "" {
		return tools.Action{}, errors.New("command is empty")
	}
	dir, err := s.locate(args.Workdir)
	if err != nil {
		return tools.Action{}, err
	}
	run := func(ctx context.Context, rt tools.Runtime) (tools.Output, error) {
		spec, err := s.spec(ctx, args, rt)
		spec.Dir = cmp.Or(dir, spec.Dir)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return tools.Output{}, fmt.Errorf("the command was not started: %w", err)
		}
		if args.Background {
			return s.startJob(ctx, rt, spec, args.TimeoutMs)
		}
		if rt.Nested {
			spec.Room = tools.MaxNestedResult
		}
		return s.runCommand(ctx, rt, spec, commandTimeout(args.TimeoutMs))
	}
	need := tools.Need{Kind: tools.Execute, Target: args.Command, Dir: dir, Unconfined: args.Unsandboxed}
	return tools.Action{Needs: []tools.Need{need}, Run: run}, nil
}

// locate returns the absolute path of a command's folder, or "" for the session's own.
func (s *Shell) locate(workdir string) (string, error) {
	dir := filepath.Clean(workdir)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(s.config.Cwd, dir)
	}
	if dir == filepath.Clean(s.config.Cwd) {
		return "", nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("workdir: there is no folder %s", dir)
	}
	return dir, nil
}

func (s *Shell) runCommand(ctx context.Context, rt tools.Runtime, spec shell.Spec, timeout time.Duration) (tools.Output, error) {
	s.mu.Lock()
	command, err := s.startLocked(spec)
	s.mu.Unlock()
	if err != nil {
		return tools.Output{}, err
	}
	defer command.Discard()

	limited, cancel := command.WithTimeout(ctx, timeout)
	defer cancel()
	killed := command.FollowOrKill(limited, progressOf(rt))
	text := takeOutput(command, rt)
	refusals := command.Refusals(text)
	if !killed {
		out := commandOutput(text, command)
		if out.Text == "" && !rt.Nested {
			out.Text = "[no output]"
		}
		return withRefusals(out, refusals), nil
	}
	if ctx.Err() != nil {
		return tools.Output{Text: text}, fmt.Errorf("the command was cancelled and killed: %w", ctx.Err())
	}
	advice := "if it needs longer, raise timeout_ms or use background"
	if len(refusals) > 0 {
		advice = "it may have been retrying what the sandbox refused, and more time would not help with that"
	} else if command.Offline() {
		advice = "the sandbox has no network here, so if it needs one, use unsandboxed: true; " + advice
	}
	return withRefusals(tools.Output{Text: text}, refusals), tools.Advise(fmt.Errorf("the command timed out after %v and was killed", timeout), advice)
}

// commandOutput is the result of a command that ran to its end.
func commandOutput(text string, command *shell.Command) tools.Output {
	exit := command.Exit()
	out := tools.Output{Text: text, Exit: exit, Failed: exit.Code != 0, LeftRunning: command.LeftRunning()}
	if out.Failed {
		out.Text = withRemark(out.Text, describeExit(exit))
	}
	if command.Lingers() {
		const advice = " To read or stop one, start it with background: true."
		out.Text = withRemark(out.Text, "A process is still running, and its output is dropped."+advice)
		out.Advice = append(out.Advice, advice)
	}
	return out
}

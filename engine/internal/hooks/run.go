package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/event/rawjson"
	"sluice/tools/process"
)

const (
	defaultTimeout = 10 * time.Minute
	// linger is how long a hook that has ended may keep its output open through a child.
	linger = time.Second
	// maxStdout leaves room for a reply that repeats a call's arguments.
	maxStdout = 16 << 20
	maxStderr = 64 << 10
)

// An input is what a hook reads on stdin.
type input struct {
	SessionID      string `json:"session_id"`
	TranscriptPath string `json:"transcript_path"`
	Cwd            string `json:"cwd"`
	PermissionMode string `json:"permission_mode"`
	Event          string `json:"hook_event_name"`

	Source             string          `json:"source,omitempty"`
	Prompt             *string         `json:"prompt,omitempty"`
	StopHookActive     *bool           `json:"stop_hook_active,omitempty"`
	Trigger            string          `json:"trigger,omitempty"`
	CustomInstructions *string         `json:"custom_instructions,omitempty"`
	ToolName           string          `json:"tool_name,omitempty"`
	ToolUseID          string          `json:"tool_use_id,omitempty"`
	ToolInput          json.RawMessage `json:"tool_input,omitempty"`
	ToolResponse       json.RawMessage `json:"tool_response,omitempty"`
}

// fire runs the selected hooks of an event, and returns their replies in the order of the settings.
func (r Runner) fire(ctx context.Context, event string, inputsFor selector) []reply {
	if !r.Has(event) {
		return nil
	}
	replies := make([][]reply, len(r.Hooks))
	started := map[[2]string]bool{}
	var callID string
	var runs []func()
	for i, hook := range r.Hooks {
		if hook.Event != event {
			continue
		}
		// A command that is set under two matchers still runs once for each input.
		inputs := slices.DeleteFunc(inputsFor(hook), func(in input) bool {
			key := [2]string{hook.Command, string(in.ToolInput)}
			defer func() { started[key] = true }()
			return started[key]
		})
		if len(inputs) > 0 {
			callID, runs = inputs[0].ToolUseID, append(runs, func() {
				for _, in := range inputs {
					replies[i] = append(replies[i], r.run(ctx, hook, in))
				}
			})
		}
	}
	runAll := func() {
		var running sync.WaitGroup
		for _, run := range runs {
			running.Go(run)
		}
		running.Wait()
	}
	if r.Observer != nil && runs != nil {
		r.Observer(ctx, event, callID, runAll)
	} else {
		runAll()
	}
	all := slices.Concat(replies...)
	for _, reply := range all {
		if reply.failure != "" && ctx.Err() == nil {
			r.warn("A "+event+" hook failed", reply.failure)
		}
		if reply.message != "" {
			r.warn("From a "+event+" hook", reply.message)
		}
	}
	return all
}

func (r Runner) run(ctx context.Context, hook config.Hook, in input) reply {
	in.SessionID, in.TranscriptPath, in.Cwd = r.SessionID, r.Transcript, r.Cwd
	in.PermissionMode, in.Event = cmp.Or(modeNames[r.Mode], "default"), hook.Event
	stdout, stderr := limited{limit: maxStdout}, limited{limit: maxStderr}
	err := r.execute(ctx, hook, encode(in), &stdout, &stderr)

	var answer reply
	exit, _ := errors.AsType[*exec.ExitError](err)
	switch {
	case exit != nil && exit.ExitCode() == 2 && hook.Event != sessionStart:
		answer = blocked(clean(stderr.text))
	case err != nil:
		answer.failure = strings.TrimSpace(err.Error() + "\n" + clean(stderr.text))
	case stdout.over:
		answer.failure = fmt.Sprintf("it printed more than %d MiB", maxStdout>>20)
	default:
		answer = parseReply(hook.Event, stdout.text)
	}
	if answer.failure != "" {
		answer.failure = hook.Command + ": " + answer.failure
	}
	answer.about = in.ToolInput
	return answer
}

func (r Runner) execute(ctx context.Context, hook config.Hook, stdin []byte, stdout, stderr *limited) error {
	timeout := cmp.Or(hook.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it was stopped after %v", timeout))
	defer cancel()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cmd, err := process.Shell(hook.Command)
	if err != nil {
		return err
	}
	if r.Env != nil {
		cmd.Env = r.Env()
	}
	// A project's hook finds its scripts from the project's folder, wherever in it the session is.
	project := cmp.Or(hook.Project, r.Cwd)
	cmd.Env = append(slices.Clip(cmd.Env), "CLAUDE_PROJECT_DIR="+project, "SLUICE_PROJECT_DIR="+project)
	cmd.Dir, cmd.WaitDelay = project, linger
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), stdout, stderr
	tree, err := process.Start(cmd)
	if err != nil {
		return err
	}
	// A child of a hook that ends in time is left to finish: a sound, a notification.
	defer context.AfterFunc(ctx, tree.Kill)()
	err = tree.Wait()
	switch state := cmd.ProcessState; {
	case state != nil && state.Success():
		return nil // whatever became of its pipes
	case ctx.Err() != nil && (state == nil || state.ExitCode() != 2):
		return context.Cause(ctx)
	}
	return err
}

// modeNames are what scripts know the modes by. Any other is "default".
var modeNames = map[event.Mode]string{event.ModeEdit: "acceptEdits", event.ModeAuto: "auto", event.ModeFull: "bypassPermissions", event.ModePlan: "plan"}

// encode gives one line of JSON. It leaves <, > and & alone, for scripts that grep their input.
func encode(value any) []byte {
	line, _ := rawjson.Marshal(value) // only strings, numbers and JSON that has been checked come here
	return append(line, '\n')
}

// A limited keeps the start of what is written to it, and drains the rest.
type limited struct {
	text  []byte
	limit int
	over  bool
}

func (l *limited) Write(p []byte) (int, error) {
	room := min(l.limit-len(l.text), len(p))
	l.text, l.over = append(l.text, p[:room]...), l.over || room < len(p)
	return len(p), nil
}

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
	"sluice/tools"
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
	Agent

	Source             string          `json:"source,omitempty"`
	Prompt             *string         `json:"prompt,omitempty"`
	StopHookActive     *bool           `json:"stop_hook_active,omitempty"`
	Trigger            string          `json:"trigger,omitempty"`
	CustomInstructions *string         `json:"custom_instructions,omitempty"`
	ToolName           string          `json:"tool_name,omitempty"`
	ToolUseID          string          `json:"tool_use_id,omitempty"`
	ToolInput          json.RawMessage `json:"tool_input,omitempty"`
	ToolResponse       json.RawMessage `json:"tool_response,omitempty"`
	LastMessage        string          `json:"last_assistant_message,omitempty"`
	AgentTranscript    string          `json:"agent_transcript_path,omitempty"`
	Error              string          `json:"error,omitempty"`
	ErrorDetails       string          `json:"error_details,omitempty"`
	Summary            string          `json:"compact_summary,omitempty"`
	NotificationType   string          `json:"notification_type,omitempty"`
	Title              string          `json:"title,omitempty"`
	Message            string          `json:"message,omitempty"`
	Reason             string          `json:"reason,omitempty"`

	// partial says that the hook may not have judged all of the call, and so cannot allow it.
	partial bool
}

// fire runs the selected hooks of an event, and returns their replies in the order of the settings.
func (r Runner) fire(ctx context.Context, event string, inputsFor selector) []reply {
	if !r.Has(event) {
		return nil
	}
	replies := make([][]reply, len(r.Hooks))
	started := map[string]bool{}
	var callID string
	var runs []func()
	for i, hook := range r.Hooks {
		if hook.Event != event {
			continue
		}
		// A command that is set under two matchers still runs once for each input.
		inputs := slices.DeleteFunc(inputsFor(hook), func(in input) bool {
			key := string(encode([]any{hook.Command, hook.Args, hook.Plugin, hook.Async, hook.BlockOnFailure, in.partial, in.ToolInput}))
			defer func() { started[key] = true }()
			return started[key]
		})
		runHook := func(ctx context.Context) (replies []reply) {
			run := func(in input) reply { return r.run(ctx, hook, in) }
			if event == sessionStart {
				run = func(in input) reply { return r.runExporting(ctx, hook, in) }
			}
			for _, in := range inputs {
				replies = append(replies, run(in))
			}
			return replies
		}
		switch {
		case len(inputs) == 0:
		case hook.Async:
			r.Session.background(func(ctx context.Context) { r.tellLate(ctx, event, runHook(ctx)) })
		default:
			callID, runs = inputs[0].ToolUseID, append(runs, func() { replies[i] = runHook(ctx) })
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
	r.report(ctx, event, all)
	return all
}

// report gives the user what the replies have for them.
func (r Runner) report(ctx context.Context, event string, replies []reply) {
	for _, reply := range replies {
		if reply.failure != "" && ctx.Err() == nil {
			r.warn("A "+event+" hook failed", reply.failure)
		}
		if reply.message != "" {
			r.warn("From a "+event+" hook", reply.message)
		}
	}
}

// tellLate passes on what an async hook said. It is too late to block, so an objection is only words.
func (r Runner) tellLate(ctx context.Context, event string, replies []reply) {
	r.report(ctx, event, replies)
	outcome := merge(replies)
	if outcome.Block {
		outcome.Context = strings.TrimSpace("A " + event + " hook of the user's, which ran in the background, objects: " + outcome.Reason + "\n" + outcome.Context)
	}
	if r.Tell != nil && outcome.Context != "" {
		r.Tell(outcome.Context)
	}
}

func (r Runner) run(ctx context.Context, hook config.Hook, in input, env ...string) reply {
	in.SessionID, in.TranscriptPath, in.Cwd, in.Agent = r.SessionID, r.Transcript, cmp.Or(in.Cwd, r.Cwd), r.Agent
	in.PermissionMode, in.Event = cmp.Or(modeNames[r.Mode], "default"), hook.Event
	stdout, stderr := limited{limit: maxStdout}, limited{limit: maxStderr}
	err := r.execute(ctx, hook, encode(in), &stdout, &stderr, env)

	var answer reply
	exit, _ := errors.AsType[*exec.ExitError](err)
	switch {
	case exit != nil && exit.ExitCode() == 2 && canBlock(hook.Event):
		answer = blocked(clean(stderr.text))
	case err != nil:
		answer.failure = strings.TrimSpace(err.Error() + "\n" + clean(stderr.text))
	case stdout.over:
		answer.failure = fmt.Sprintf("it printed more than %d MiB", maxStdout>>20)
	default:
		answer = parseReply(hook.Event, stdout.text)
	}
	if answer.failure != "" {
		answer.failure = commandLine(hook) + ": " + answer.failure
		if hook.BlockOnFailure && canBlock(hook.Event) && answer.ruling != tools.Deny && ctx.Err() == nil {
			answer.ruling, answer.reason = tools.Deny, "The hook is set to block when it fails, and it failed. "+answer.failure
		}
	}
	if in.partial && answer.ruling == tools.Allow {
		answer.ruling, answer.reason = tools.Abstain, ""
	}
	answer.about = in.ToolInput
	return answer
}

func (r Runner) execute(ctx context.Context, hook config.Hook, stdin []byte, stdout, stderr *limited, env []string) error {
	timeout := cmp.Or(hook.Timeout, defaultTimeout)
	if hook.Event == sessionEnd {
		timeout = min(cmp.Or(hook.Timeout, endTime), maxEndTime)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cmd, err := r.command(hook, env)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it was stopped after %v", timeout))
	defer cancel()
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(stdin), stdout, stderr, linger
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

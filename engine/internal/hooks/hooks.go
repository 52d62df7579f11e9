// Package hooks runs the user's commands at the events of a session. It speaks
// the protocol of Claude Code's hooks, so scripts written for that work as they are.
//
// The hooks of one event run side by side and see the same input. Their replies
// are then merged so that the strictest holds, whatever their order.
// docs/hooks.md is the manual.
package hooks

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"sluice/engine/config"
	"sluice/engine/event"
)

// A Runner runs hooks for one session. The zero Runner has none.
type Runner struct {
	Hooks                      []config.Hook
	SessionID, Transcript, Cwd string
	Mode                       event.Mode
	// Env gives the environment of a hook. It is called only if one runs.
	Env func() []string
	// Warn tells the user of a hook that failed without blocking, or that has a message for them.
	Warn func(title, detail string)
	// Observer, if set, learns what hooks do to files.
	Observer Observer
}

// An Observer calls run, which runs the hooks of an event. The call's id is empty unless they are about one.
type Observer func(ctx context.Context, event, callID string, run func())

// An Outcome is what the hooks of an event said together.
type Outcome struct {
	// Block says that what was about to happen must not, for Reason.
	Block  bool
	Reason string
	// Context is for the model.
	Context string
	// Halt says that the turn must end. Reason is then for the user.
	Halt bool
}

// The events.
const (
	sessionStart     = "SessionStart"
	userPromptSubmit = "UserPromptSubmit"
	preToolUse       = "PreToolUse"
	postToolUse      = "PostToolUse"
	preCompact       = "PreCompact"
	stop             = "Stop"
	subagentStop     = "SubagentStop"
)

// With returns the runner with that observer.
func (r Runner) With(observer Observer) Runner {
	r.Observer = observer
	return r
}

// Has reports whether any hook is set for the event.
func (r Runner) Has(event string) bool {
	return slices.ContainsFunc(r.Hooks, func(h config.Hook) bool { return h.Event == event })
}

// SessionStart runs when a session begins. The source, which matchers select
// on, is "startup", "resume" or "compact". It cannot be blocked.
func (r Runner) SessionStart(ctx context.Context, source string) Outcome {
	return merge(r.fire(ctx, sessionStart, r.selecting(source, input{Source: source})))
}

// UserPromptSubmit runs before the model is given a prompt.
func (r Runner) UserPromptSubmit(ctx context.Context, prompt string) Outcome {
	return merge(r.fire(ctx, userPromptSubmit, always(input{Prompt: &prompt})))
}

// Stop runs when the model would end its turn; a block has it go on. Active
// says that a hook has prolonged this turn already.
func (r Runner) Stop(ctx context.Context, active, subagent bool) Outcome {
	event := stop
	if subagent {
		event = subagentStop
	}
	return merge(r.fire(ctx, event, always(input{StopHookActive: &active})))
}

// PreCompact runs before the conversation is summarised. The trigger, which
// matchers select on, is "manual" or "auto".
func (r Runner) PreCompact(ctx context.Context, trigger, focus string) Outcome {
	return merge(r.fire(ctx, preCompact, r.selecting(trigger, input{Trigger: trigger, CustomInstructions: &focus})))
}

// A selector gives the inputs that a hook is to be run on: none if it does not match.
type selector func(config.Hook) []input

func always(in input) selector {
	return func(config.Hook) []input { return []input{in} }
}

func (r Runner) selecting(name string, in input) selector {
	return func(hook config.Hook) []input {
		if !r.matcher(hook)(name) {
			return nil
		}
		return []input{in}
	}
}

// matcher reads a hook's matcher: a list of whole names, or else a regular
// expression that may match any part of one.
func (r Runner) matcher(hook config.Hook) func(name string) bool {
	if hook.Matcher == "" || hook.Matcher == "*" {
		return func(string) bool { return true }
	}
	if !strings.ContainsAny(hook.Matcher, `\.+*?()[]{}^$`) {
		names := strings.FieldsFunc(hook.Matcher, func(c rune) bool { return c == '|' || c == ',' || c == ' ' })
		return func(name string) bool { return slices.Contains(names, name) }
	}
	expr, err := regexp.Compile(hook.Matcher)
	if err != nil {
		r.warn("A "+hook.Event+" hook was skipped", "Its matcher cannot be read: "+err.Error())
		return func(string) bool { return false }
	}
	return expr.MatchString
}

func (r Runner) warn(title, detail string) {
	if r.Warn != nil {
		r.Warn(title, detail)
	}
}

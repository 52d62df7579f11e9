// Package hooks runs the user's commands at the events of a session. It speaks
// the protocol of Claude Code's hooks, so scripts written for that work as they are.
//
// The hooks of one event run side by side and see the same input. Their replies
// are then merged so that the strictest holds, whatever their order.
// docs/hooks.md is the manual.
package hooks

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/tools"
)

// A Runner runs hooks for one session. The zero Runner has none.
type Runner struct {
	Hooks                      []config.Hook
	SessionID, Transcript, Cwd string
	Mode                       event.Mode
	// Roots are the folders of the workspace.
	Roots []string
	// Env gives the environment of a hook. It is called only if one runs.
	Env func() []string
	// Warn tells the user of a hook that failed without blocking, or that has a message for them.
	Warn func(title, detail string)
	// Observer, if set, learns what hooks do to files.
	Observer Observer
	// Matches holds a call against a hook's condition. Only a hook whose condition covers the whole call may allow it.
	Matches func(config.Rule, tools.Call) (part, whole bool)
	// Session runs the hooks that nothing waits for, and Tell gives the model what those say.
	Session *Session
	Tell    func(text string)
	// Agent is set in a subagent.
	Agent Agent
}

// An Agent is a subagent, as scripts know it.
type Agent struct {
	ID   string `json:"agent_id,omitempty"`
	Type string `json:"agent_type,omitempty"`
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
	sessionStart       = "SessionStart"
	userPromptSubmit   = "UserPromptSubmit"
	preToolUse         = "PreToolUse"
	postToolUse        = "PostToolUse"
	preCompact         = "PreCompact"
	stop               = "Stop"
	subagentStop       = "SubagentStop"
	permissionRequest  = "PermissionRequest"
	postToolUseFailure = "PostToolUseFailure"
	notification       = "Notification"
	subagentStart      = "SubagentStart"
	postCompact        = "PostCompact"
	stopFailure        = "StopFailure"
	sessionEnd         = "SessionEnd"
)

// canBlock reports whether an event has anything that a hook could stop or object to.
func canBlock(event string) bool {
	return !slices.Contains([]string{sessionStart, notification, subagentStart, postCompact, stopFailure, sessionEnd}, event)
}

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

// SubagentStart runs before a subagent is given its task. It cannot be blocked.
func (r Runner) SubagentStart(ctx context.Context) Outcome {
	return merge(r.fire(ctx, subagentStart, r.selecting(r.Agent.Type, input{})))
}

// Stop runs when the model would end its turn with an answer; a block has it
// go on. Active says that a hook has prolonged this turn already.
func (r Runner) Stop(ctx context.Context, active bool, answer string) Outcome {
	in := input{StopHookActive: &active, LastMessage: answer}
	if r.Agent.ID == "" {
		return merge(r.fire(ctx, stop, always(in)))
	}
	in.AgentTranscript = r.Transcript
	return merge(r.fire(ctx, subagentStop, r.selecting(r.Agent.Type, in)))
}

// StopFailure runs when a turn has failed. Matchers select on the kind of failure.
func (r Runner) StopFailure(code, message string) {
	kind := cmp.Or(failureNames[llm.Code(code)], "unknown")
	r.announce(stopFailure, r.selecting(kind, input{Error: kind, ErrorDetails: message, LastMessage: message}))
}

// failureNames are what scripts know failures by.
var failureNames = map[llm.Code]string{
	llm.Authentication: "authentication_failed", llm.Quota: "billing_error", llm.RateLimit: "rate_limit",
	llm.Overloaded: "overloaded", llm.Overflow: "invalid_request", llm.Rejected: "invalid_request",
}

// Notify says that the user is wanted. The kind is what matchers select on, such as "permission_prompt".
func (r Runner) Notify(kind, message string) {
	r.announce(notification, r.selecting(kind, input{NotificationType: kind, Title: "sluice", Message: message}))
}

// Idle says that a turn has ended. Unless [Session.Busy] follows soon, the user is notified.
func (r Runner) Idle() {
	if r.Has(notification) {
		r.Session.whenIdle(func() { r.Notify("idle_prompt", "sluice is waiting for your input") })
	}
}

// announce fires an event that nothing waits for.
func (r Runner) announce(event string, inputsFor selector) {
	if r.Observer = nil; r.Has(event) {
		r.Session.background(func(ctx context.Context) { r.fire(ctx, event, inputsFor) })
	}
}

// SessionEnd runs when a session closes, for which an editor gives no reason.
func (r Runner) SessionEnd() {
	r.fire(context.Background(), sessionEnd, r.selecting("other", input{Reason: "other"}))
}

// PostCompact runs when the conversation has been summarised.
func (r Runner) PostCompact(ctx context.Context, trigger, summary string) {
	r.fire(ctx, postCompact, r.selecting(trigger, input{Trigger: trigger, Summary: summary}))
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

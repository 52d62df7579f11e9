// Package proof works out from a turn's events what it changed, and what has been checked since.
//
// [Work] is the fold. Its [Review] says which checks are due, and holds the turn's receipt.
// Nothing here runs a command, reads a file or heeds the model's words.
package proof

import (
	"cmp"
	"fmt"
	"strings"

	"sluice/engine/event"
)

// Work gathers what one turn and its subagents have done. A copy can be reviewed while the original goes on.
type Work struct {
	tools    event.Toolset
	open     map[id]*act // calls without a result
	stepping bool
	acts     []act
	errors   event.OpenErrors
}

// An id is a call's or a job's, with the session that it is unique in.
type id struct{ session, name string }

// An act is a call that ran a command or changed files, or a run of hooks that changed some.
type act struct {
	tool    event.Traits
	command string
	// own says that sluice made the call, and not a model.
	own     bool
	allowed bool
	outcome event.Outcome
	exit    *event.Exit
	failure string // why it has no exit
	job     id
	touches []touch
	// blind says that its changes were not looked for, and partial that it may have made more than were found.
	blind, partial bool
}

// A touch is a change without its text.
type touch struct {
	path          string
	before, after string
	chmod         event.Chmod
	// aside says that it is a hook's, or to a file that is kept off the record, such as one that git ignores.
	aside bool
}

// Begin returns the work of a turn that has just started.
func Begin(briefing event.Briefing, errors event.OpenErrors) Work {
	w := Work{open: map[id]*act{}, errors: errors}
	w.tools.Add(briefing)
	return w
}

// Apply folds in the next event.
func (w *Work) Apply(e event.Event) {
	if w.open == nil { // between turns
		return
	}
	in := func(name string) id { return id{strings.Join(e.Origin, "/"), name} }
	switch p := e.Payload.(type) {
	case event.Briefing:
		w.tools.Add(p)
	case event.StepStart, event.StepEnd:
		if len(e.Origin) == 0 {
			_, w.stepping = p.(event.StepStart)
		}
	case event.ErrorsFound:
		if len(e.Origin) == 0 { // the session itself goes on to follow what a subagent leaves
			w.errors = w.errors.With(p)
		}
	case event.ToolCall:
		tool := w.tools.Traits(p.Name)
		w.open[in(p.ToolCallID)] = &act{tool: tool, command: commandOf(tool, p.Arguments), own: !w.stepping}
	case event.Approval:
		if call := w.open[in(p.ToolCallID)]; call != nil {
			call.allowed, call.command = p.Allowed, cmp.Or(commandOf(call.tool, p.Arguments), call.command)
		}
	case event.FilesChanged:
		if call := w.open[in(p.ToolCallID)]; call != nil {
			call.touch(p.Changes, nil)
		} else {
			w.acts = append(w.acts, *new(act).touch(p.Changes, nil))
		}
	case event.ToolResult:
		if call := w.open[in(p.ToolCallID)]; call != nil {
			delete(w.open, in(p.ToolCallID))
			if p.Job > 0 {
				call.job = in(fmt.Sprint(p.Job))
			}
			w.end(call, p)
		}
	}
}

// commandOf is empty for a call that runs none.
func commandOf(tool event.Traits, arguments string) string {
	if tool.Kind != event.ToolExecute {
		return ""
	}
	return strings.TrimSpace(tool.Subject(arguments))
}

func (w *Work) end(call *act, result event.ToolResult) {
	call.outcome, call.exit = result.Outcome, result.Exit
	call.touch(result.Changes, result.Record.Gaps)
	if call.command != "" && call.allowed && !result.Record.Complete {
		call.blind, call.partial = result.Job == 0, true
	}
	if call.command != "" && result.Outcome == event.OutcomeError && result.Exit == nil {
		const label = "Error: "
		if text := result.Shown(); strings.Contains(text, label) {
			why, _, _ := strings.Cut(text[strings.LastIndex(text, label)+len(label):], "\n")
			call.failure = strings.Clone(why)
		}
	}
	if call.command != "" && (call.allowed || call.own) || len(call.touches) > 0 || result.Job > 0 {
		w.acts = append(w.acts, *call)
	}
}

func (a *act) touch(changes []event.Change, gaps []event.Gap) *act {
	for _, change := range changes {
		if change.Kind != event.KindFolder {
			a.touches = append(a.touches, touch{change.Path, change.Before, change.After, change.Chmod, change.Hook != ""})
		}
	}
	for _, gap := range gaps {
		if gap.Path == "" {
			a.partial = true
		} else {
			a.touches = append(a.touches, touch{path: gap.Path, before: "unknown", after: "other", aside: true})
		}
	}
	return a
}

// ending says what a command's end shows, if its exit status is that of a check.
func (a act) ending() (status event.CheckStatus, detail string) {
	switch {
	case a.exit != nil && a.exit.Signal != "":
		return event.CheckFailed, "killed by " + a.exit.Signal
	case a.exit != nil && a.exit.Code != 0:
		return event.CheckFailed, fmt.Sprint("exit status ", a.exit.Code)
	case a.exit != nil:
		return event.CheckPassed, ""
	case !a.allowed:
		return event.CheckNotRun, string(a.outcome)
	case a.outcome == event.OutcomeCancelled:
		return event.CheckUnknown, "cancelled"
	case a.job != id{}:
		return event.CheckUnknown, "a background job whose end was not read"
	}
	return event.CheckUnknown, a.failure
}

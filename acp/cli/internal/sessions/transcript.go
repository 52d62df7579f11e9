package sessions

import (
	"cmp"
	"fmt"
	"strings"

	"sluice/engine/event"
	"sluice/mapping"
)

const (
	user     = "You"
	agent    = "Agent"
	untitled = "(no title)"
)

// A transcript is a session as a person reads it. Its text is as stored:
// whatever prints it must make it safe.
type transcript struct {
	id, title, cwd string
	entries        []*entry
	calls          map[string]*entry
	// undone holds the turns that are taken back at the end of the session.
	undone map[string]bool
	tools  event.Toolset
}

// An entry is one thing said or done.
type entry struct {
	kind  kind
	turn  string
	label string
	text  string
	// script, status and changes are a call's.
	script  string
	status  string
	changes []event.Change
}

type kind int

const (
	speech  kind = iota // label speaks text
	thought             // the model's reasoning
	call                // label is the call's title, and text its result
	aside               // label is all there is, or heads text
)

func transcribe(id string, events []event.Event) *transcript {
	t := &transcript{id: id, title: untitled, calls: map[string]*entry{}, undone: map[string]bool{}}
	for _, e := range events {
		t.note(e.Payload)
		if added := t.entryFor(e.Payload); added != nil {
			added.turn = e.TurnID
			t.entries = append(t.entries, added)
		}
	}
	return t
}

// note takes in an event that changes what is there already.
func (t *transcript) note(payload event.Payload) {
	switch p := payload.(type) {
	case event.Meta:
		t.cwd = p.Cwd
	case event.Briefing:
		t.tools.Add(p)
	case event.Title:
		t.title = p.Title
	case event.Rewind:
		for _, turn := range p.Turns {
			t.undone[turn] = !p.Redo
		}
	case event.Approval:
		if c := t.calls[p.ToolCallID]; c != nil && p.Arguments != "" {
			c.label += ", which a hook changed to " + p.Arguments
		}
	case event.ToolResult:
		if c := t.calls[p.ToolCallID]; c != nil {
			c.status, c.text, c.changes = statusOf(p), p.Text, p.Changes
		}
	}
}

// entryFor returns nil for an event that a reader would not miss.
func (t *transcript) entryFor(payload event.Payload) *entry {
	switch p := payload.(type) {
	case event.UserMessage:
		if p.Source != event.FromContext {
			return &entry{kind: speech, label: user, text: cmp.Or(p.Typed, textOf(p.Content))}
		}
	case event.AssistantMessage:
		switch {
		case strings.TrimSpace(p.Text) == "":
		case p.Reasoning:
			return &entry{kind: thought, label: "Thinking", text: p.Text}
		default:
			return &entry{kind: speech, label: agent, text: p.Text}
		}
	case event.Remark:
		return &entry{kind: speech, label: "sluice", text: p.Text}
	case event.ToolCall:
		traits := t.tools.Traits(p.Name)
		title := mapping.TitleWith(traits, p.Name, p.Arguments, t.cwd)
		if p.ParentID != "" {
			title = "↳ " + title
		}
		t.calls[p.ToolCallID] = &entry{kind: call, label: title, script: traits.Script(p.Arguments), status: "no result yet"}
		return t.calls[p.ToolCallID]
	case event.Subagent:
		return &entry{kind: aside, label: "The subagent's session is " + p.ChildID}
	case event.CompactionEnd:
		if p.Status == event.StatusCompleted {
			return &entry{kind: aside, label: "The context was compacted", text: p.Summary}
		}
	case event.TurnEnd:
		if p.Failure != nil {
			return &entry{kind: aside, label: "The turn failed", text: p.Failure.Message}
		} else if p.Reason != event.EndTurn {
			return &entry{kind: aside, label: "The turn ended: " + strings.ReplaceAll(string(p.Reason), "_", " ")}
		}
	}
	return nil
}

// mark is what follows the label of an entry whose turn was taken back.
func (t *transcript) mark(e *entry) string {
	if t.undone[e.turn] {
		return " (undone)"
	}
	return ""
}

func textOf(parts []event.Part) string {
	lines := make([]string, len(parts))
	for i, part := range parts {
		lines[i] = part.Text
		if part.Kind != event.PartText {
			lines[i] = fmt.Sprintf("[%s: %s]", part.Kind, cmp.Or(part.URI, part.MIME))
		}
	}
	return strings.Join(lines, "\n")
}

func statusOf(result event.ToolResult) string {
	switch exit := result.Exit; {
	case exit != nil && exit.Signal != "":
		return "signal " + exit.Signal
	case exit != nil && exit.Code != 0:
		return fmt.Sprint("exit ", exit.Code)
	case result.Outcome == event.OutcomeUnknown:
		return "outcome unknown"
	}
	return string(result.Outcome)
}

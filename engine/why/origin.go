package why

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"sluice/engine/event"
	"sluice/engine/journal"
)

// An Origin tells how a line came to be written. Its text is as it was stored, and not yet safe for a terminal.
type Origin struct {
	SessionID, TurnID string
	Time              time.Time
	// Path is the file's at that time.
	Path string
	// Prompts are the user's words in that turn until then: the prompt, and any steering.
	Prompts []string
	// Subagent is the id of the one that wrote the line, if any, and Task what it was asked.
	Subagent, Task string
	Model          string
	// Reasoning is what the model thought and said on its way to the call.
	Reasoning []string
	// Call is the tool's name and subject. It is empty for hooks that ran apart from any.
	Call     string
	Approval event.Approval
	// Hook names the event whose hooks wrote the line, if it was they.
	Hook string
}

func readOrigin(store journal.Store, e *edit, change event.Change) (*Origin, error) {
	o := &Origin{SessionID: e.session, TurnID: e.turn, Time: time.UnixMilli(e.time), Path: change.Path, Hook: change.Hook}
	own := teller{origin: o, callID: e.callID}
	err := store.Scan(e.author, func(next event.Event) bool {
		own.observe(next)
		return next.Seq < e.seq
	})
	if err != nil || e.author == e.session {
		return o, err
	}
	o.Subagent, o.Task, o.Prompts = e.author, strings.Join(o.Prompts, "\n"), nil
	return o, store.Scan(e.session, func(next event.Event) bool {
		if message, ok := next.Payload.(event.UserMessage); ok && next.TurnID == e.turn {
			o.hear(message)
		}
		return next.Time <= e.time
	})
}

// hear keeps a message if the user wrote it.
func (o *Origin) hear(message event.UserMessage) {
	if message.Source == event.FromContext || message.Source == event.FromBlocked {
		return
	}
	var texts []string
	for _, part := range message.Content {
		if part.Kind == event.PartText {
			texts = append(texts, part.Text)
		}
	}
	o.Prompts = append(o.Prompts, cmp.Or(message.Typed, strings.Join(texts, "\n")))
}

// A teller fills in an origin from its author's events, up to the edit.
type teller struct {
	origin  *Origin
	callID  string
	tools   event.Toolset
	call    event.ToolCall // once it has been made
	scripts []string       // the ids of the calls that ran one
}

func (t *teller) observe(e event.Event) {
	o := t.origin
	switch p := e.Payload.(type) {
	case event.Briefing:
		t.tools.Add(p)
	case event.TurnStart:
		o.Prompts, o.Reasoning, t.call = nil, nil, event.ToolCall{}
	case event.UserMessage:
		o.hear(p)
	case event.RequestBegin:
		o.Model = p.Model
	case event.AssistantMessage:
		if t.call.Name == "" && strings.TrimSpace(p.Text) != "" {
			o.Reasoning = append(o.Reasoning, strings.TrimSpace(p.Text))
		}
	case event.ToolCall:
		if p.ToolCallID == t.callID {
			t.call = p
		} else if t.tools.Traits(p.Name).Args.Script != "" {
			t.scripts = append(t.scripts, p.ToolCallID)
		}
	case event.Approval:
		if p.ToolCallID == t.callID {
			o.Approval = p
			o.Call = strings.TrimSpace(t.call.Name + " " + t.tools.Traits(t.call.Name).Subject(cmp.Or(p.Arguments, t.call.Arguments)))
			if slices.Contains(t.scripts, t.call.ParentID) {
				o.Call += ", in a script"
			}
		}
	}
}

// Package timeline reads from a session's events what an undo or a redo must act on.
package timeline

import (
	"cmp"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/journal"
)

// Last returns the turns to take back so as to undo the last count prompts that
// still stand, and how many prompts that is. Turns of slash commands since then
// go too, because a compaction among them would speak of what was undone.
func Last(events []event.Event, count int, except string) (turns []string, prompts int) {
	undone, prompted := history.Undone(events), map[string]bool{}
	for _, e := range slices.Backward(events) {
		if isPrompt(e) {
			prompted[e.TurnID] = true
		}
		if _, starts := e.Payload.(event.TurnStart); !starts || undone[e.TurnID] || e.TurnID == except {
			continue
		}
		turns = append(turns, e.TurnID)
		if prompted[e.TurnID] {
			if prompts++; prompts == count {
				break
			}
		}
	}
	slices.Reverse(turns)
	return turns, prompts
}

// Redoable returns the turns of the latest undo, unless the conversation has moved on since.
func Redoable(events []event.Event) []string {
	var undos [][]string
	for _, e := range events {
		rewind, isRewind := e.Payload.(event.Rewind)
		compaction, _ := e.Payload.(event.CompactionEnd)
		switch {
		case isRewind && rewind.Redo:
			undos = undos[:max(len(undos)-1, 0)]
		case isRewind:
			undos = append(undos, rewind.Turns)
		case isPrompt(e) || compaction.Status == event.StatusCompleted:
			undos = nil
		}
	}
	if len(undos) == 0 {
		return nil
	}
	return undos[len(undos)-1]
}

func isPrompt(e event.Event) bool {
	message, ok := e.Payload.(event.UserMessage)
	return ok && message.Source == event.FromPrompt
}

// Seen lists the files as the model has seen them, oldest first, in the turns that stand.
// What it read in a turn that was taken back does not entitle it to overwrite a file.
func Seen(events []event.Event) (files []event.File) {
	undone := history.Undone(events)
	for _, e := range events {
		if result, ok := e.Payload.(event.ToolResult); ok && !undone[e.TurnID] {
			files = append(files, result.Files...)
		}
	}
	return files
}

// Effects are what some turns did outside the conversation.
type Effects struct {
	// Changes are in the order in which they were made.
	Changes []event.Change
	// Irreversible names what ran and left no record of its changes.
	Irreversible []string
}

// EffectsOf gathers the effects of the turns, their subagents' included.
func EffectsOf(events []event.Event, turns []string, store journal.Store) Effects {
	within, unread := withChildren(slices.DeleteFunc(slices.Clone(events), func(e event.Event) bool { return !slices.Contains(turns, e.TurnID) }), store)
	effects := Effects{Irreversible: unread}

	type key struct{ session, call string }
	calls, recorded := map[key]event.ToolCall{}, map[key]bool{}
	for _, e := range within {
		switch p := e.Payload.(type) {
		case event.ToolCall:
			calls[key{e.SessionID, p.ToolCallID}] = p
		case event.ToolResult:
			effects.Changes = append(effects.Changes, p.Changes...)
			recorded[key{e.SessionID, p.ToolCallID}] = p.Outcome != event.OutcomeUnknown
		}
	}
	var tools event.Toolset
	for _, e := range slices.Concat(events, within) { // the briefing may be an earlier turn's, or a subagent's
		if briefing, ok := e.Payload.(event.Briefing); ok {
			tools.Add(briefing)
		}
	}
	named := map[string]bool{"": true}
	for _, e := range within {
		if approval, _ := e.Payload.(event.Approval); approval.Allowed {
			id := key{e.SessionID, approval.ToolCallID}
			call := calls[id]
			if name := irreversible(call.Name, tools.Traits(call.Name), cmp.Or(approval.Arguments, call.Arguments), recorded[id]); !named[name] {
				named[name], effects.Irreversible = true, append(effects.Irreversible, name)
			}
		}
	}
	return effects
}

// withChildren adds the events of subagents, at any depth, and names those that cannot be read.
func withChildren(events []event.Event, store journal.Store) (all []event.Event, unread []string) {
	own := len(events)
	for i := 0; i < len(events); i++ { // it grows as children are found
		if pointer, ok := events[i].Payload.(event.Subagent); ok {
			child, err := store.Read(pointer.ChildID)
			if err != nil {
				unread = append(unread, "subagent: "+pointer.Title)
			}
			events = append(events, child.Events...)
		}
	}
	if len(events) > own {
		slices.SortStableFunc(events, func(a, b event.Event) int { return cmp.Compare(a.Time, b.Time) })
	}
	return events, unread
}

// irreversible names a call that ran, if an undo cannot take it back.
func irreversible(tool string, traits event.Traits, arguments string, recorded bool) string {
	subject := traits.Subject(arguments)
	name := strings.TrimSpace(tool + " " + subject)
	switch {
	case traits.Effect == event.EffectNone, traits.Effect == event.EffectRecorded && recorded:
		return ""
	case traits.Effect == event.EffectRecorded:
		return name + " (cut short by a crash)"
	case traits.Kind == event.ToolExecute:
		return cmp.Or(subject, tool)
	}
	return name
}

// LatestChanges lists the changes of the latest turn: those of which the model can have had no news since.
func LatestChanges(events []event.Event) (changes []event.Change) {
	for _, e := range events {
		switch p := e.Payload.(type) {
		case event.TurnStart:
			changes = nil
		case event.ToolResult:
			changes = append(changes, p.Changes...)
		}
	}
	return changes
}

// Package timeline reads from a session's events what an undo or a redo must act on.
package timeline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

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

// Effects are what some turns did outside the conversation.
type Effects struct {
	// Changes are in the order in which they were made.
	Changes []event.Change
	// Irreversible names what ran and left no record of its changes.
	Irreversible []string
}

// EffectsOf gathers the effects of the turns, their subagents' included.
func EffectsOf(events []event.Event, turns []string, store journal.Store) Effects {
	within := slices.DeleteFunc(slices.Clone(events), func(e event.Event) bool { return !slices.Contains(turns, e.TurnID) })
	var effects Effects
	for i := 0; i < len(within); i++ { // it grows as children are found
		if pointer, ok := within[i].Payload.(event.Subagent); ok {
			child, err := store.Read(pointer.ChildID)
			if err != nil {
				effects.Irreversible = append(effects.Irreversible, "subagent: "+pointer.Title)
			}
			within = append(within, child.Events...)
		}
	}
	if slices.ContainsFunc(within, func(e event.Event) bool { return e.SessionID != within[0].SessionID }) {
		slices.SortStableFunc(within, func(a, b event.Event) int { return cmp.Compare(a.Time, b.Time) })
	}

	calls := map[[2]string]event.ToolCall{}
	for _, e := range within {
		switch p := e.Payload.(type) {
		case event.ToolCall:
			calls[[2]string{e.SessionID, p.ToolCallID}] = p
		case event.Approval:
			if call := calls[[2]string{e.SessionID, p.ToolCallID}]; p.Allowed && call.Name == "bash" {
				effects.Irreversible = append(effects.Irreversible, gjson.Get(cmp.Or(p.Arguments, call.Arguments), "command").Str)
			} else if p.Allowed && strings.HasPrefix(call.Name, "mcp__") {
				effects.Irreversible = append(effects.Irreversible, call.Name)
			}
		case event.ToolResult:
			effects.Changes = append(effects.Changes, p.Changes...)
		}
	}
	return effects
}

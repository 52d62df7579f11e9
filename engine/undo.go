package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/timeline"
	"sluice/tools/builtin"
)

// rewind is /undo and /rewind N. Like redo, it works from the journal alone, and so after a restart too.
func (t *Turn) rewind() (string, error) {
	count := 1
	if t.arguments != "" {
		var err error
		if count, err = strconv.Atoi(t.arguments); err != nil || count < 1 {
			return "Say how many turns to take back, as in `/rewind 2`.", nil
		}
	}
	events, err := t.s.stored()
	if err != nil {
		return "", err
	}
	turns, prompts := timeline.Last(events, count, t.id)
	switch {
	case prompts == 0:
		return "There is nothing to undo.", nil
	case prompts < count:
		return fmt.Sprintf("Nothing was changed: only %s can be taken back.", plural(prompts, "turn")), nil
	}
	effects := timeline.EffectsOf(events, turns, t.s.family.engine.store)
	// Once begun, this is carried through: a cancel must not leave it half done.
	restored := t.s.files.Revert(context.WithoutCancel(t.ctx), effects.Changes)
	report := fmt.Sprintf("Took back %s.\n%s%s", plural(prompts, "turn"), describeRestored(restored), describeIrreversible(effects.Irreversible))
	return report, t.s.markRewind(event.Rewind{Turns: turns})
}

func (t *Turn) redo() (string, error) {
	if t.arguments != "" {
		return "Nothing was changed: `/redo` takes no number, and brings back one undo at a time.", nil
	}
	events, err := t.s.stored()
	if err != nil {
		return "", err
	}
	turns := timeline.Redoable(events)
	if len(turns) == 0 {
		return "There is nothing to redo.", nil
	}
	effects := timeline.EffectsOf(events, turns, t.s.family.engine.store)
	restored := t.s.files.Reapply(context.WithoutCancel(t.ctx), effects.Changes)
	return "Brought back what was undone.\n" + describeRestored(restored), t.s.markRewind(event.Rewind{Turns: turns, Redo: true})
}

// stored reads the whole session back. A session keeps in memory only what the model can still see.
func (s *Session) stored() ([]event.Event, error) {
	if !s.started() {
		return nil, nil
	}
	return s.readJournal()
}

func (s *Session) readJournal() ([]event.Event, error) {
	if err := s.journal.Flush(); err != nil {
		return nil, fmt.Errorf("the session could not be saved: %w", err)
	}
	contents, err := s.family.engine.store.Read(s.id)
	return contents.Events, err
}

// markRewind emits a rewind, and folds the history again from the journal.
func (s *Session) markRewind(rewind event.Rewind) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The lock is held through the reading, so that no event falls between the two histories.
	events, err := s.readJournal()
	if err != nil {
		return err
	}
	todos := s.history.Todos()
	events = append(events, event.Event{Payload: rewind})
	s.history = history.From(events)
	s.recallFiles(events)
	rewind.Used, rewind.Window = s.history.Tokens(), s.facts.assumed[s.facts.author]
	s.publish(rewind)
	if now := s.history.Todos(); !slices.Equal(now, todos) {
		s.publish(event.Todos{Items: now})
	}
	return nil
}

// recallFiles tells the file tools what the model has seen, in the turns that stand.
// What it read in a turn that was taken back gives it no leave to overwrite a file.
func (s *Session) recallFiles(events []event.Event) {
	s.files.Forget()
	undone := history.Undone(events)
	for _, e := range events {
		if result, ok := e.Payload.(event.ToolResult); ok && !undone[e.TurnID] {
			s.files.Remember(result.Files)
		}
	}
}

func describeRestored(restored builtin.Restored) string {
	var text strings.Builder
	for _, path := range restored.Done {
		verb := "Restored"
		if restored.Removed[path] {
			verb = "Removed"
		}
		fmt.Fprintf(&text, "- %s %s\n", verb, code(path))
	}
	for _, kept := range restored.Kept {
		fmt.Fprintf(&text, "- Left %s alone: %s\n", code(kept.Path), kept.Why)
	}
	return text.String()
}

func describeIrreversible(calls []string) string {
	var text strings.Builder
	if len(calls) > 0 {
		text.WriteString("\nThese ran, and their effects are not undone:\n")
	}
	for _, call := range calls {
		fmt.Fprintf(&text, "- %s\n", code(call))
	}
	return text.String()
}

// Package timeline reads from a stored session what its turns did: which of them
// stand, and what they changed, in the order in which it happened.
//
// It reads the journal a piece at a time, and holds at most one turn's changes.
//
//	line, err := timeline.Read(store, id)
//	for entry, err := range line.Entries(line.Standing()) {
//		for _, change := range entry.Changes {
//			change, err = record.ContentsOf(store).Load(change) // now Old and New are set
package timeline

import (
	"slices"

	"sluice/engine/event"
	"sluice/engine/journal"
)

// A Timeline is the outline of a session.
type Timeline struct {
	store journal.Store
	id    string
	// Turns are oldest first.
	Turns []Turn
	undos []event.Rewind // those that can be redone, the latest last
}

// A Turn is one of the session's own.
type Turn struct {
	ID string
	// Prompted is false for the turn of a slash command, or of a blocked prompt.
	Prompted bool
	Undone   bool
	// Remark is what sluice last said to the user in it.
	Remark string
}

// Read outlines a stored session.
func Read(store journal.Store, id string) (*Timeline, error) {
	t := &Timeline{store: store, id: id}
	return t, store.Scan(id, func(e event.Event) bool {
		t.observe(e)
		return true
	})
}

func (t *Timeline) observe(e event.Event) {
	if e.TurnID == "" {
		return
	}
	if len(t.Turns) == 0 || t.Turns[len(t.Turns)-1].ID != e.TurnID {
		t.Turns = append(t.Turns, Turn{ID: e.TurnID})
	}
	turn := &t.Turns[len(t.Turns)-1]
	switch p := e.Payload.(type) {
	case event.UserMessage:
		if p.Source == event.FromPrompt {
			turn.Prompted, t.undos = true, nil
		}
	case event.CompactionEnd:
		if p.Status == event.StatusCompleted {
			t.undos = nil
		}
	case event.Remark:
		turn.Remark = p.Text
	case event.Rewind:
		t.rewind(p)
	}
}

func (t *Timeline) rewind(rewind event.Rewind) {
	if rewind.Redo {
		t.undos = t.undos[:max(len(t.undos)-1, 0)]
	} else {
		t.undos = append(t.undos, rewind)
	}
	moved := setOf(rewind.Turns)
	for i, turn := range t.Turns {
		if moved[turn.ID] {
			t.Turns[i].Undone = !rewind.Redo
		}
	}
}

func setOf(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// Standing returns the ids of the turns that have not been taken back.
func (t *Timeline) Standing() (ids []string) {
	for _, turn := range t.Turns {
		if !turn.Undone {
			ids = append(ids, turn.ID)
		}
	}
	return ids
}

// Last returns the turns to take back so as to undo the last count prompts that
// still stand, and how many prompts that is. Turns of slash commands since then
// go too, because a compaction among them would speak of what was undone.
func (t *Timeline) Last(count int, except string) (ids []string, prompts int) {
	for _, turn := range slices.Backward(t.Turns) {
		if turn.Undone || turn.ID == except {
			continue
		}
		if ids = append(ids, turn.ID); turn.Prompted {
			if prompts++; prompts == count {
				break
			}
		}
	}
	slices.Reverse(ids)
	return ids, prompts
}

// Redoable returns the latest undo, unless the conversation has moved on since. It then has no turns.
func (t *Timeline) Redoable() event.Rewind {
	if len(t.undos) == 0 {
		return event.Rewind{}
	}
	return t.undos[len(t.undos)-1]
}

package engine

import "sluice/engine/event"

// note keeps something for the model's next step, in this turn or a later one.
func (t *Turn) note(text string) { t.session.inbox.addNote(note{t.id, text}) }

// takeNotes gives the model each note that has been waiting, unless its turn has been taken back.
func (t *Turn) takeNotes() {
	t.noteOverrides()
	undone, told := t.ledger.Facts().Undone, map[string]bool{}
	for _, n := range t.session.inbox.takeNotes() {
		if !undone[n.turn] && !told[n.text] {
			told[n.text] = true
			t.ledger.Note(n.text)
		}
	}
}

// noteOverrides tells the model which of its edits the user has rejected or changed.
// The disk is looked at before every step, and the editor's buffers before a turn's first.
func (t *Turn) noteOverrides() {
	s := t.session
	if !s.profile.interactive {
		return
	}
	if text := s.files.Overrides(t.ctx, s.buffersChecked != t.id); text != "" {
		t.note(text)
	}
	s.buffersChecked = t.id
}

// noteInstructions passes on those of any folder in which the model has touched a file for the first time.
func (t *Turn) noteInstructions(files []event.File) {
	for _, file := range files {
		for _, text := range t.scope.Instructions(file.Path) {
			if !t.ledger.Noted(text) {
				t.note(text)
			}
		}
	}
}

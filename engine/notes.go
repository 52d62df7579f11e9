package engine

import (
	"fmt"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/ondemand"
	"sluice/engine/internal/slash"
	"sluice/tools"
	"sluice/tools/sandbox"
)

// note keeps something for the model's next step, in this turn or a later one.
func (t *Turn) note(text string) { t.session.inbox.addNote(note{t.id, text}) }

// takeNotes gives the model each note that has been waiting, unless its turn has been taken back.
func (t *Turn) takeNotes() {
	t.noteSurroundings()
	t.noteSandbox()
	t.noteOverrides()
	undone, told := t.ledger.Facts().Undone, map[string]bool{}
	for _, n := range t.session.inbox.takeNotes() {
		if !undone[n.turn] && !told[n.text] {
			told[n.text] = true
			t.ledger.Note(n.text)
		}
	}
}

// sandboxNote is true of every kind of sandbox, and stays true when the mode changes.
const sandboxNote = "In auto mode, commands run unasked in a sandbox. They can write only in the workspace and in temporary and cache folders. " +
	"Credentials, denied files and git's hooks and config are off limits, and the network is restricted: a new host may ask the user. " +
	"Always try a command there first; its result says what the sandbox refused."

// noteSandbox tells the model of the sandbox when it first works in auto, and again if a summary has dropped that.
func (t *Turn) noteSandbox() {
	if t.scope.Latest().State.Mode == event.ModeAuto && sandbox.Available() == nil && !t.ledger.Noted(sandboxNote) {
		t.note(sandboxNote)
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

// reportCutShort tells the user and the model of an undo or a redo that a crash stopped half way.
func (s *Session) reportCutShort(stored []event.Event) {
	if typed, turn := slash.CutShort(stored); typed != "" {
		s.scope.Warn(typed+" was cut short by a crash", "Only some of its files may have been changed. Send it again to finish it.")
		s.inbox.addNote(note{turn, "The user's " + typed + " was cut short by a crash, so some files may not be as this conversation left them. Read a file again before you rely on it."})
	}
}

// introduceServers comes before a prompt, so that the last thing the model reads is the user's words and not a server's.
func (t *Turn) introduceServers() {
	if len(t.scope.MCP.Status()) > 0 {
		t.noteServers(t.session.toolset(t.ctx, t.scope.Latest()))
	}
}

// noteServers tells the model of each server whose tools it has: when that is new or has changed, and again if
// a summary has dropped it. In the system prompt, a late server would cost the provider's cache.
func (t *Turn) noteServers(set []tools.Tool) {
	for _, server := range t.scope.MCP.Status() {
		if !slices.ContainsFunc(set, func(tool tools.Tool) bool { return strings.HasPrefix(tool.Name, server.Prefix) }) {
			continue
		}
		var notes []string
		if names := ondemand.Announce(set, server.Prefix); names != "" {
			notes = append(notes, fmt.Sprintf("The MCP server %q is connected. %s", server.Name, names))
		}
		if server.Instructions != "" { // in a fence, so that its words cannot pass for sluice's own
			notes = append(notes, fmt.Sprintf("The MCP server %q gives this advice on its own tools (%s*):\n%s", server.Name, server.Prefix, snippet.Block("", server.Instructions)))
		}
		for _, text := range notes {
			if !t.ledger.Noted(text) {
				t.ledger.Note(text)
			}
		}
	}
}

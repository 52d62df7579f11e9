package timeline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
	"sluice/engine/journal"
)

// play makes a turn of each letter: a prompt, a compaction, a status, an undo or a redo.
func play(letters string) *Timeline {
	line := new(Timeline)
	for i, letter := range letters {
		turn := fmt.Sprint("t", i+1)
		line.observe(event.Event{TurnID: turn, Payload: event.TurnStart{}})
		var payload event.Payload = event.UserMessage{Source: event.FromCommand}
		switch letter {
		case 'p':
			payload = event.UserMessage{Source: event.FromPrompt}
		case 'c':
			payload = event.CompactionEnd{Status: event.StatusCompleted}
		case 'u':
			turns, _ := line.Last(1, turn)
			payload = event.Rewind{Turns: turns}
		case 'r':
			payload = event.Rewind{Turns: line.Redoable().Turns, Redo: true}
		}
		line.observe(event.Event{TurnID: turn, Payload: payload})
	}
	return line
}

func TestLast(t *testing.T) {
	for _, c := range []struct {
		letters string
		count   int
		turns   string
		prompts int
	}{
		{"", 1, "", 0},
		{"pp", 1, "t2", 1},
		{"pp", 3, "t1 t2", 2},
		{"ppcs", 1, "t2 t3 t4", 1},
		{"pcp", 1, "t3", 1},
		{"ppu", 1, "t1 t3", 1},
		{"ppur", 1, "t2 t3 t4", 1},
		{"ppup", 2, "t1 t3 t4", 2},
	} {
		turns, prompts := play(c.letters).Last(c.count, "")
		if got := strings.Join(turns, " "); got != c.turns || prompts != c.prompts {
			t.Errorf("%d of %q: got %q with %d prompts, want %q with %d", c.count, c.letters, got, prompts, c.turns, c.prompts)
		}
	}
}

func TestRedoable(t *testing.T) {
	for letters, want := range map[string]string{
		"p": "", "pu": "t1", "pus": "t1", "pur": "", "pup": "", "ppuc": "", "ppuu": "t1 t3", "ppuur": "t2", "ppuurr": "", "pr": "",
	} {
		if got := strings.Join(play(letters).Redoable().Turns, " "); got != want {
			t.Errorf("%q: got %q, want %q", letters, got, want)
		}
	}
}

// ran is a call that was allowed and has the result, if any.
func ran(id, tool, arguments string, results ...event.ToolResult) []event.Payload {
	payloads := []event.Payload{event.ToolCall{ToolCallID: id, Name: tool, Arguments: arguments}, event.Approval{ToolCallID: id, Allowed: true}}
	for _, result := range results {
		result.ToolCallID = id
		payloads = append(payloads, result)
	}
	return payloads
}

func at(time int64, session, turn string, payloads ...event.Payload) (events []event.Event) {
	for i, payload := range payloads {
		events = append(events, event.Event{SessionID: session, Seq: 10*time + int64(i), TurnID: turn, Time: time, Payload: payload})
	}
	return events
}

func TestEntries(t *testing.T) {
	changed := func(path string, order int64) event.ToolResult {
		return event.ToolResult{Outcome: event.OutcomeOK, Changes: []event.Change{{Path: path}}, Record: event.Record{Order: order}}
	}
	store, root := journal.Store{Dir: t.TempDir()}, journal.NewID()
	save := func(id string, events ...[]event.Event) {
		writer := store.Create(id, false)
		for _, e := range slices.Concat(events...) {
			writer.Append(e)
		}
		if err := errors.Join(writer.Flush(), writer.Close()); err != nil {
			t.Fatal(err)
		}
	}
	child, sibling, done := journal.ChildID(root), journal.ChildID(root), event.ToolResult{Outcome: event.OutcomeOK}
	save(root,
		at(1, root, "t1", ran("c0", "write", "{}", changed("of an earlier turn", 0))...),
		at(2, root, "t2", ran("c1", "write", "{}", changed("unnumbered", 0))...),
		at(3, root, "t2", event.Subagent{ChildID: child}, event.Subagent{ChildID: sibling}, event.Subagent{ChildID: journal.ChildID(root), Title: "lost"}),
		at(6, root, "t2", event.FilesChanged{Changes: []event.Change{{Path: "third"}}, Record: event.Record{Order: 3}}),
		at(7, root, "t2", append(ran("c3", "bash", `{"command":"make"}`, done), ran("c4", "bash", `{"command":"recorded"}`, event.ToolResult{Record: event.Record{Complete: true}})...)...),
		at(8, root, "t2", event.ToolCall{ToolCallID: "c5", Name: "bash", Arguments: `{"command":"denied"}`}, event.Approval{ToolCallID: "c5"}),
		at(9, root, "t2", event.ToolCall{ToolCallID: "c6", Name: "bash"}, event.Approval{ToolCallID: "c6", Allowed: true, Arguments: `{"command":"a hook's"}`}, event.ToolResult{ToolCallID: "c6"}),
		at(10, root, "t2", append(ran("c7", "mcp__db__drop", "{}", done), ran("c8", "read", "{}")...)...),
		at(11, root, "t2", ran("c9", "write", `{"file_path":"a.go"}`, event.ToolResult{Outcome: event.OutcomeUnknown})...),
	)
	save(child, at(4, child, "t1", ran("c1", "edit", "{}", changed("second", 2))...), at(5, child, "t1", ran("c2", "apply_patch", "{}")...))
	save(sibling, at(4, sibling, "t1", ran("c1", "edit", "{}", changed("first", 1))...))

	line, err := Read(store, root)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for entry, err := range line.Entries([]string{"t2"}) {
		if err != nil || entry.Turn != "t2" {
			t.Fatal(entry, err)
		}
		for _, change := range entry.Changes {
			got = append(got, entry.Call.Name+": "+change.Path)
		}
		if entry.Irreversible != "" {
			got = append(got, entry.Irreversible)
		}
	}
	want := []string{
		"write: unnumbered", "subagent: lost", "edit: first", "edit: second", "apply_patch (cut short by a crash)", ": third",
		"make", "a hook's", "mcp__db__drop", "write a.go (cut short by a crash)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

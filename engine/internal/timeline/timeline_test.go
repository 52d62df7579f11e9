package timeline

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"sluice/engine/event"
	"sluice/engine/journal"
)

// play makes a turn of each letter: a prompt, a compaction, a status, an undo or a redo.
func play(letters string) (events []event.Event) {
	for i, letter := range letters {
		turn := fmt.Sprint("t", i+1)
		events = append(events, event.Event{TurnID: turn, Payload: event.TurnStart{}})
		var payload event.Payload = event.UserMessage{Source: event.FromCommand}
		switch letter {
		case 'p':
			payload = event.UserMessage{Source: event.FromPrompt}
		case 'c':
			payload = event.CompactionEnd{Status: event.StatusCompleted}
		case 'u':
			turns, _ := Last(events, 1, turn)
			payload = event.Rewind{Turns: turns}
		case 'r':
			payload = event.Rewind{Turns: Redoable(events), Redo: true}
		}
		events = append(events, event.Event{TurnID: turn, Payload: payload})
	}
	return events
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
		turns, prompts := Last(play(c.letters), c.count, "")
		if got := strings.Join(turns, " "); got != c.turns || prompts != c.prompts {
			t.Errorf("%d of %q: got %q with %d prompts, want %q with %d", c.count, c.letters, got, prompts, c.turns, c.prompts)
		}
	}
}

func TestRedoable(t *testing.T) {
	for letters, want := range map[string]string{
		"p": "", "pu": "t1", "pus": "t1", "pur": "", "pup": "", "ppuc": "", "ppuu": "t1 t3", "ppuur": "t2", "ppuurr": "", "pr": "",
	} {
		if got := strings.Join(Redoable(play(letters)), " "); got != want {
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

func TestEffectsOf(t *testing.T) {
	changed := func(path string) event.ToolResult {
		return event.ToolResult{Outcome: event.OutcomeOK, Changes: []event.Change{{Path: path}}}
	}
	store, root := journal.Store{Dir: t.TempDir()}, journal.NewID()
	child := journal.ChildID(root)
	writer := store.Create(child, false)
	for _, events := range [][]event.Event{
		at(3, child, "", event.Meta{Cwd: "/p", Parent: root}),
		at(4, child, "t1", ran("c1", "edit", "{}", changed("second"))...),
		at(5, child, "t1", ran("c2", "apply_patch", "{}")...),
	} {
		for _, e := range events {
			writer.Append(e)
		}
	}
	if err := errors.Join(writer.Flush(), writer.Close()); err != nil {
		t.Fatal(err)
	}

	events := at(1, root, "t1", ran("c0", "write", "{}", changed("of an earlier turn"))...)
	for _, more := range [][]event.Event{
		at(2, root, "t2", ran("c1", "write", "{}", changed("first"))...),
		at(3, root, "t2", event.Subagent{ChildID: child}, event.Subagent{ChildID: journal.ChildID(root), Title: "lost"}),
		at(6, root, "t2", ran("c2", "edit", "{}", changed("third"))...),
		at(7, root, "t2", append(ran("c3", "bash", `{"command":"make"}`), ran("c4", "bash", `{"command":"make"}`)...)...),
		at(8, root, "t2", event.ToolCall{ToolCallID: "c5", Name: "bash", Arguments: `{"command":"denied"}`}, event.Approval{ToolCallID: "c5"}),
		at(9, root, "t2", event.ToolCall{ToolCallID: "c6", Name: "bash"}, event.Approval{ToolCallID: "c6", Allowed: true, Arguments: `{"command":"a hook's"}`}),
		at(10, root, "t2", append(ran("c7", "mcp__db__drop", "{}"), ran("c8", "read", "{}")...)...),
		at(11, root, "t2", ran("c9", "write", `{"file_path":"a.go"}`, event.ToolResult{Outcome: event.OutcomeUnknown})...),
	} {
		events = append(events, more...)
	}
	want := Effects{
		Changes:      []event.Change{{Path: "first"}, {Path: "second"}, {Path: "third"}},
		Irreversible: []string{"subagent: lost", "apply_patch (cut short by a crash)", "make", "a hook's", "mcp__db__drop", "write a.go (cut short by a crash)"},
	}
	if got := EffectsOf(events, []string{"t2"}, store); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

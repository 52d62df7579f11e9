package terminal

import (
	"io"
	"strings"
	"testing"

	"sluice/engine/event"
)

func TestCRLFEndsALineAndALoneCRIsMarked(t *testing.T) {
	var shown strings.Builder
	v := newView(io.Discard, &shown)
	v.showChanges([]event.Change{{Path: "a", Before: "1", After: "2", Old: "same\r\nold\r\n", New: "same\r\nne\rw\r\n"}})
	v.work(plain, "split\r")
	v.work(plain, "\n")
	if want := "   same\n  -old\n  +ne\uFFFDw\nsplit\n"; shown.String() != want {
		t.Errorf("got %q, want %q", shown.String(), want)
	}
}

func TestChangesAreShownOnceWhetherOrNotTheAskHadThem(t *testing.T) {
	changes := []event.Change{{Path: "a", Before: "1", After: "2", Old: "old\n", New: "new\n"}}
	for name, previewed := range map[string][]event.Change{"edit": changes, "bash": nil} {
		var shown strings.Builder
		v, ask := newView(io.Discard, &shown), event.AskOpened{ToolCallID: "c", Name: name, Changes: previewed}
		v.show(event.Event{Payload: event.ToolCall{ToolCallID: "c", Name: name}})
		v.show(event.Event{Payload: ask})
		v.showAsk(ask)
		v.show(event.Event{Payload: event.ToolResult{ToolCallID: "c", Outcome: event.OutcomeOK, Changes: changes}})
		if strings.Count(shown.String(), "+new") != 1 {
			t.Errorf("%s showed %q", name, shown.String())
		}
	}
}

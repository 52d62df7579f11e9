package mapping_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
	"sluice/mapping"
)

func TestNothingLargeIsDrawnBelowAnOpenAsk(t *testing.T) {
	text := strings.Repeat("a long text\n", 400)
	for _, call := range growing {
		for _, askAt := range []int{0, 20, -1} { // before the next call, amid it, and after it
			ed := newEditor(t, mapping.Client{})
			ed.emit(event.Meta{Cwd: project}, event.ToolCall{ToolCallID: "first", Name: "bash", Arguments: `{"command":"ls"}`})
			payloads := streamed("next", call.tool, call.arguments(text), 100)
			if askAt < 0 {
				askAt = len(payloads)
			}
			ed.emit(payloads[:askAt]...)
			ed.emit(event.AskOpened{ToolCallID: "first"})
			for i, payload := range append(payloads[askAt:], event.RequestEnd{}) {
				ed.live(event.Event{SessionID: "s", Time: int64(i) * 200, Payload: payload})
				if card := ed.cards["s next"].Fields; height(card["title"], card["content"]) > 5 {
					t.Fatalf("%s, asked at %d: the next card is %s %s", call.what, askAt, card["title"], card["content"])
				}
			}
		}
	}
}

func TestWordsWaitForTheAsksAboveThem(t *testing.T) {
	call := func(id string) event.Payload {
		return event.ToolCall{ToolCallID: id, Name: "bash", Arguments: `{"command":"ls"}`}
	}
	words := event.Streaming{Kind: event.TextDelta, MessageID: "words", Delta: "A long explanation."}
	for name, ending := range map[string][]event.Payload{
		"answered":  {event.AskClosed{}, event.ToolUpdated{ToolCallID: "second"}},
		"cancelled": {event.TurnEnd{}},
	} {
		ed := newEditor(t, mapping.Client{InlineAsks: true})
		wantDrawn := func(want ...string) {
			t.Helper()
			var drawn []string
			for _, entry := range ed.timeline {
				drawn = append(drawn, entry.Name[strings.LastIndex(entry.Name, " ")+1:])
			}
			if !slices.Equal(drawn, want) {
				t.Errorf("%s: the thread has %q, want %q", name, drawn, want)
			}
		}
		ed.emit(call("first"), call("second"), words, event.AskOpened{ToolCallID: "first"}, words, call("third"))
		ed.emit(event.AskClosed{}, event.ToolResult{ToolCallID: "first"}, event.AskOpened{ToolCallID: "second"})
		wantDrawn("first", "second")
		ed.emit(ending...)
		wantDrawn("first", "second", "words", "third")
	}
}

func height(title, content []byte) int { return strings.Count(string(title)+string(content), `\n`) }

func TestManyAsksInOneReplyCostLinearBytes(t *testing.T) {
	const calls = 40
	ed, arguments := newEditor(t, mapping.Client{}), growing[0].arguments(prose(5000))
	ed.emit(event.Meta{Cwd: project})
	for i := range calls {
		ed.emit(streamed(fmt.Sprint(i), "write", arguments, 24)...)
	}
	for i := range calls {
		id, changes := fmt.Sprint(i), []event.Change{{Path: "a.txt", New: event.Bytes(prose(5000))}}
		ed.emit(event.AskOpened{ToolCallID: id, Changes: changes}, event.AskClosed{}, event.ToolResult{ToolCallID: id, Outcome: event.OutcomeOK, Changes: changes})
	}
	if times := float64(ed.bytes) / float64(calls*len(arguments)); times > 12 {
		t.Errorf("the calls cost %.1f times their arguments", times)
	}
}

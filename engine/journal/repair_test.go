package journal

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
)

// checkClosed checks that seq rises and that all that begins ends, once, within its turn.
func checkClosed(t *testing.T, events []event.Event) {
	t.Helper()
	open, turn := map[string]bool{}, ""
	set := func(what string, to bool) {
		t.Helper()
		if open[what] == to {
			t.Fatalf("%s is already open=%t in %+v", what, to, events)
		}
		if open[what] = to; !to {
			delete(open, what)
		}
	}
	for i, e := range events {
		switch payload := e.Payload.(type) {
		case event.TurnStart:
			set("turn", true)
			turn = e.TurnID
		case event.TurnEnd:
			set("turn", false)
		case event.StepStart:
			set(fmt.Sprint("step ", payload.Step), true)
		case event.StepEnd:
			set(fmt.Sprint("step ", payload.Step), false)
			if len(open) != 1 {
				t.Fatalf("a step ends with %v open", open)
			}
		case event.RequestBegin:
			set("request", true)
		case event.RequestEnd:
			set("request", false)
		case event.CompactionBegin:
			set("compaction "+payload.CompactionID, true)
		case event.CompactionEnd:
			set("compaction "+payload.CompactionID, false)
		case event.ToolCall:
			set("ask "+payload.ToolCallID, true)
		case event.Approval:
			set("ask "+payload.ToolCallID, false)
			set("call "+payload.ToolCallID, true)
		case event.ToolResult:
			set("call "+payload.ToolCallID, false)
		}
		if e.TurnID != turn || i > 0 && e.Seq <= events[i-1].Seq {
			t.Fatalf("%+v is out of its place", e)
		}
		if !open["turn"] {
			turn = ""
		}
	}
	if len(open) > 0 {
		t.Fatalf("%v are left open", open)
	}
}

// A crash can come after any event, those of a repair among them.
func TestRepairAfterEveryEvent(t *testing.T) {
	events := everyType(t)
	checkClosed(t, events)
	for n := range len(events) + 1 {
		repairs := Repair(events[:n])
		repaired := slices.Concat(events[:n], repairs)
		checkClosed(t, repaired)
		for done := range len(repairs) + 1 {
			sameEvents(t, Repair(repaired[:n+done]), repairs[done:])
		}
	}
}

func TestRepairOfCallsInMidStream(t *testing.T) {
	events := stream(testID, event.TurnStart{}, event.StepStart{Step: 3}, event.RequestBegin{},
		event.ToolCall{ToolCallID: "ran"}, event.ToolCall{ToolCallID: "done"}, event.ToolCall{ToolCallID: "asking"},
		event.Approval{ToolCallID: "ran", Allowed: true}, event.Approval{ToolCallID: "done", Allowed: true},
		event.ToolResult{ToolCallID: "done"})
	var want []event.Event
	for i, payload := range []event.Payload{
		event.RequestEnd{Status: event.StatusCancelled},
		event.ToolResult{ToolCallID: "ran", Outcome: event.OutcomeUnknown, Text: unknownOutcome, Advice: []string{unknownAdvice}},
		event.Approval{ToolCallID: "asking", By: event.ByCrash},
		event.ToolResult{ToolCallID: "asking", Outcome: event.OutcomeUnknown, Text: unknownOutcome, Advice: []string{unknownAdvice}},
		event.StepEnd{Step: 3},
		event.TurnEnd{Reason: event.Interrupted},
	} {
		want = append(want, event.Event{SessionID: testID, Seq: 91 + int64(i), TurnID: "t1", Time: events[8].Time, Payload: payload})
	}
	sameEvents(t, Repair(events), want)
	// Damage that took the turn's start changes nothing.
	sameEvents(t, Repair(events[1:]), want)
	if !strings.Contains(unknownOutcome, "outcome is unknown") || !strings.Contains(unknownOutcome, "not run again") {
		t.Errorf("the model is told %q", unknownOutcome)
	}
}

// What damage left open in an earlier turn cannot be closed by appending.
func TestRepairLeavesEarlierTurnsAlone(t *testing.T) {
	events := session(testID, 2, "")
	sameEvents(t, Repair(slices.Delete(events, 9, 12)), nil)
}

func TestRepairKeepsSteeringAndEndsTheWait(t *testing.T) {
	words := func(text string) []event.Part { return []event.Part{{Kind: event.PartText, Text: text}} }
	events := stream(testID, event.TurnStart{},
		event.SteeringQueued{Content: words("twice")}, event.UserMessage{Source: event.FromSteering, Content: words("twice")},
		event.SteeringQueued{Content: words("twice")}, event.SteeringQueued{Content: words("secret"), Unchecked: true}, event.Waiting{Title: "bash"})
	repairs := Repair(events)
	var got []string
	for i, e := range repairs {
		if got = append(got, string(e.Payload.Type())); e.Payload.Type() == (event.UserMessage{}).Type() {
			message := e.Payload.(event.UserMessage)
			got[i] = string(message.Source) + ": " + message.Content[0].Text
		}
		sameEvents(t, Repair(slices.Concat(events, repairs[:i+1])), repairs[i+1:])
	}
	if want := []string{"session.waiting", "steering: twice", "blocked: secret", "turn.end"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

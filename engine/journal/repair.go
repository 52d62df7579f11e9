package journal

import (
	"slices"

	"sluice/engine/event"
)

// unknownOutcome is what the model is told of a call that a crash left open.
const unknownOutcome = "The agent stopped before this call's result was stored, so its outcome is unknown: " +
	"it may have run fully, in part or not at all. It was not run again. Check its effects before you repeat it."

// Repair returns the events that close what a crash left open at the end of
// events: the request, the compaction, each call, the step and the turn.
// It returns none if nothing is open. The caller appends them.
func Repair(events []event.Event) []event.Event {
	var open unfinished
	var last event.Event
	for _, e := range events {
		open.observe(e)
		last.SessionID, last.Seq, last.Time = e.SessionID, max(last.Seq, e.Seq), e.Time
	}
	var repairs []event.Event
	for _, payload := range open.closers() {
		last.Seq, last.TurnID, last.Payload = last.Seq+1, open.turnID, payload
		repairs = append(repairs, last)
	}
	return repairs
}

// unfinished is what has begun and not ended in the latest turn.
type unfinished struct {
	turnID     string
	turn       bool
	step       *event.StepStart
	request    bool
	compaction *event.CompactionBegin
	calls      []openCall
}

type openCall struct {
	id      string
	decided bool
}

func (u *unfinished) observe(e event.Event) {
	// Any event of a turn shows it to be open, even if damage took its start.
	if e.TurnID != "" && e.TurnID != u.turnID {
		*u = unfinished{turnID: e.TurnID, turn: true}
	}
	switch payload := e.Payload.(type) {
	case event.TurnStart:
		*u = unfinished{turnID: e.TurnID, turn: true}
	case event.TurnEnd:
		*u = unfinished{}
	case event.StepStart:
		u.step = &payload
	case event.StepEnd:
		u.step, u.request = nil, false
	case event.RequestBegin:
		u.request = true
	case event.RequestEnd:
		u.request = false
	case event.CompactionBegin:
		u.compaction = &payload
	case event.CompactionEnd:
		u.compaction = nil
	case event.ToolCall:
		u.calls = append(u.calls, openCall{id: payload.ToolCallID})
	case event.Approval:
		if i := u.call(payload.ToolCallID); i >= 0 {
			u.calls[i].decided = true
		}
	case event.ToolResult:
		if i := u.call(payload.ToolCallID); i >= 0 {
			u.calls = slices.Delete(u.calls, i, i+1)
		}
	}
}

func (u *unfinished) call(id string) int {
	return slices.IndexFunc(u.calls, func(c openCall) bool { return c.id == id })
}

func (u *unfinished) closers() (payloads []event.Payload) {
	if u.request {
		payloads = append(payloads, event.RequestEnd{Status: event.StatusCancelled})
	}
	if u.compaction != nil {
		payloads = append(payloads, event.CompactionEnd{CompactionID: u.compaction.CompactionID, Status: event.StatusCancelled})
	}
	for _, call := range u.calls {
		if !call.decided {
			payloads = append(payloads, event.Approval{ToolCallID: call.id, By: event.ByCrash})
		}
		payloads = append(payloads, event.ToolResult{ToolCallID: call.id, Outcome: event.OutcomeUnknown, Text: unknownOutcome})
	}
	if u.step != nil {
		payloads = append(payloads, event.StepEnd{Step: u.step.Step})
	}
	if u.turn {
		payloads = append(payloads, event.TurnEnd{Reason: event.Interrupted})
	}
	return payloads
}

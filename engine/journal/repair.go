package journal

import (
	"fmt"
	"slices"

	"sluice/engine/event"
)

// unknownOutcome is what the model is told of a call that a crash left open.
const unknownOutcome = "The agent stopped before this call's result was stored, so its outcome is unknown: " +
	"it may have run fully, in part or not at all. It was not run again." + unknownAdvice

const unknownAdvice = " Check its effects before you repeat it."

// Repair returns the events that close what a crash left open at the end of
// events: the request, the compaction, each call, the step and the turn.
// Steering that never got its step becomes a message, as it does after a cancel.
// It returns none if nothing is open. The caller appends them.
func Repair(events []event.Event) []event.Event {
	var open unfinished
	var last event.Event
	var steering undelivered
	for _, e := range events {
		open.observe(e)
		steering.observe(e)
		last.SessionID, last.Seq, last.Time = e.SessionID, max(last.Seq, e.Seq), e.Time
	}
	if open.turn == nil {
		return nil
	}
	var repairs []event.Event
	ends := []event.Payload{open.waiting, open.request, open.compaction}
	for _, payload := range slices.Concat(ends, open.calls, []event.Payload{open.step}, steering.messages(open.turnID), []event.Payload{open.turn}) {
		if payload != nil {
			last.Seq, last.TurnID, last.Payload = last.Seq+1, open.turnID, payload
			repairs = append(repairs, last)
		}
	}
	return repairs
}

// unfinished holds the event that would end each thing that is open in the latest turn.
type unfinished struct {
	turnID                                   string
	turn, step, request, compaction, waiting event.Payload
	calls                                    []event.Payload // the approvals and results that they lack
}

func (u *unfinished) observe(e event.Event) {
	// Any event of a turn shows it to be open, even if damage took its start.
	if _, starts := e.Payload.(event.TurnStart); starts || e.TurnID != "" && e.TurnID != u.turnID {
		*u = unfinished{turnID: e.TurnID, turn: event.TurnEnd{Reason: event.Interrupted}}
	}
	switch p := e.Payload.(type) {
	case event.TurnEnd:
		*u = unfinished{}
	case event.StepStart:
		u.step = event.StepEnd(p)
	case event.StepEnd:
		u.step, u.request = nil, nil
	case event.RequestBegin:
		u.request = event.RequestEnd{Status: event.StatusCancelled}
	case event.RequestEnd:
		u.request = nil
	case event.Waiting:
		if u.waiting = nil; !p.Ended {
			u.waiting = event.Waiting{Ended: true}
		}
	case event.CompactionBegin:
		u.compaction = event.CompactionEnd{CompactionID: p.CompactionID, Status: event.StatusCancelled}
	case event.CompactionEnd:
		u.compaction = nil
	case event.ToolCall:
		u.calls = append(u.calls,
			event.Approval{ToolCallID: p.ToolCallID, By: event.ByCrash},
			event.ToolResult{ToolCallID: p.ToolCallID, Outcome: event.OutcomeUnknown, Text: unknownOutcome, Advice: []string{unknownAdvice}})
	case event.Approval:
		u.settle(p.ToolCallID, false)
	case event.ToolResult:
		u.settle(p.ToolCallID, true)
	}
}

// settle notes that a call has its approval and, if it has ended, its result.
func (u *unfinished) settle(id string, ended bool) {
	u.calls = slices.DeleteFunc(u.calls, func(lacking event.Payload) bool {
		if result, ok := lacking.(event.ToolResult); ok {
			return ended && result.ToolCallID == id
		}
		return lacking.(event.Approval).ToolCallID == id
	})
}

// undelivered holds the events of the steering that has yet to become a message.
type undelivered []event.Event

func (u *undelivered) observe(e event.Event) {
	switch p := e.Payload.(type) {
	case event.SteeringQueued:
		*u = append(*u, e)
	case event.UserMessage:
		same := func(queued event.Event) bool {
			return slices.Equal(queued.Payload.(event.SteeringQueued).Content, p.Content)
		}
		if i := slices.IndexFunc(*u, same); i >= 0 && (p.Source == event.FromSteering || p.Source == event.FromBlocked) {
			*u = slices.Delete(*u, i, i+1)
		}
	}
}

// messages withholds from the model what hooks had yet to pass.
func (u *undelivered) messages(turnID string) (messages []event.Payload) {
	for _, e := range *u {
		queued := e.Payload.(event.SteeringQueued)
		message := event.UserMessage{MessageID: fmt.Sprint(turnID, ".s", e.Seq), Source: event.FromSteering, Content: queued.Content}
		if queued.Unchecked {
			message.Source = event.FromBlocked
		}
		messages = append(messages, message)
	}
	return messages
}

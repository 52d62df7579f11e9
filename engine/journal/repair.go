package journal

import (
	"fmt"
	"slices"

	"sluice/engine/event"
	"sluice/engine/internal/nested"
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
	var tools event.Toolset
	for _, e := range events {
		if briefing, ok := e.Payload.(event.Briefing); ok {
			tools.Add(briefing)
		}
		open.observe(e, &tools)
		steering.observe(e)
		last.SessionID, last.Seq, last.Time = e.SessionID, max(last.Seq, e.Seq), e.Time
	}
	if open.turn == nil {
		return nil
	}
	var repairs []event.Event
	ends := []event.Payload{open.waiting, open.request, open.compaction}
	for _, payload := range slices.Concat(ends, open.callEnds(), []event.Payload{open.step}, steering.messages(open.turnID), []event.Payload{open.turn}) {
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
	// account is of the calls that the call named parent has made. Such calls run one at a time.
	parent  string
	account *nested.Account
}

func (u *unfinished) observe(e event.Event, tools *event.Toolset) {
	// Any event of a turn shows it to be open, even if damage took its start.
	if _, starts := e.Payload.(event.TurnStart); starts || e.TurnID != "" && e.TurnID != u.turnID {
		*u = unfinished{turnID: e.TurnID, turn: event.TurnEnd{Reason: event.Interrupted}}
	}
	if u.account != nil {
		u.account.Observe(e.Payload)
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
		u.begin(p, tools.Traits(p.Name))
	case event.Approval:
		u.settle(p.ToolCallID, false)
	case event.ToolResult:
		u.settle(p.ToolCallID, true)
	}
}

// begin notes a call. A nested one is to end before its parent.
func (u *unfinished) begin(call event.ToolCall, traits event.Traits) {
	at := len(u.calls)
	if call.ParentID != "" {
		if call.ParentID != u.parent {
			u.parent, u.account = call.ParentID, new(nested.Account)
		}
		u.account.Add(call, traits)
		at = max(u.parentsResult(), 0)
	}
	u.calls = slices.Insert[[]event.Payload, event.Payload](u.calls, at,
		event.Approval{ToolCallID: call.ToolCallID, By: event.ByCrash},
		event.ToolResult{ToolCallID: call.ToolCallID, ParentID: call.ParentID, Outcome: event.OutcomeUnknown, Text: unknownOutcome, Advice: []string{unknownAdvice}})
}

// callEnds returns what the calls lack. The model is told which of a script's own calls ran.
func (u *unfinished) callEnds() []event.Payload {
	if i := u.parentsResult(); i >= 0 && u.account != nil {
		result, account := u.calls[i].(event.ToolResult), "\n"+u.account.String()
		result.Text, result.Advice = result.Text+account, append(result.Advice, account)
		u.calls[i] = result
	}
	return u.calls
}

// parentsResult is its index among what the calls lack, or -1.
func (u *unfinished) parentsResult() int {
	return slices.IndexFunc(u.calls, func(lacking event.Payload) bool {
		result, ok := lacking.(event.ToolResult)
		return ok && result.ToolCallID == u.parent
	})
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

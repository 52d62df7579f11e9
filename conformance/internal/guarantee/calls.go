package guarantee

import (
	"slices"

	"sluice/engine/event"
)

type call struct {
	approval      *event.Approval
	started, done bool
}

// calls checks rule 2, and that only committed calls run (5).
func (c *checker) calls(s *session) {
	calls := map[string]*call{}
	var waiting []string
	find := func(e event.Event, id string) *call {
		if calls[id] == nil {
			c.require(false, 5, e, "%s was never committed", id)
			calls[id] = &call{}
		}
		c.require(!calls[id].done, 2, e, "%s has had its result", id)
		return calls[id]
	}
	for _, e := range s.events {
		switch p := e.Payload.(type) {
		case event.ToolCall:
			c.require(calls[p.ToolCallID] == nil, 2, e, "%s is committed twice", p.ToolCallID)
			calls[p.ToolCallID], waiting = &call{}, append(waiting, p.ToolCallID)
		case event.Approval:
			call := find(e, p.ToolCallID)
			c.require(call.approval == nil, 2, e, "%s has had its approval", p.ToolCallID)
			call.approval = &p
		case event.ToolUpdated:
			call := find(e, p.ToolCallID)
			c.require(call.approval != nil && call.approval.Allowed, 2, e, "%s runs without leave", p.ToolCallID)
			c.require(call.started != (p.Kind == event.ToolStarted), 2, e, "%s must start once, before any output", p.ToolCallID)
			call.started = true
		case event.ToolResult:
			c.result(e, p, find(e, p.ToolCallID))
			waiting = slices.DeleteFunc(waiting, func(id string) bool { return id == p.ToolCallID })
		case event.RequestBegin, event.StepEnd, event.TurnEnd:
			c.require(len(waiting) == 0, 2, e, "%v have no result", waiting)
			waiting = nil
		}
	}
}

func (c *checker) result(e event.Event, result event.ToolResult, call *call) {
	call.done = true
	if c.require(call.approval != nil, 2, e, "%s has no approval", result.ToolCallID); call.approval == nil || call.approval.Allowed {
		return
	}
	want, special := map[event.Decider]event.Outcome{
		event.ByCheck: event.OutcomeError, event.ByCancel: event.OutcomeCancelled, event.ByCrash: event.OutcomeUnknown,
	}[call.approval.By]
	if !special {
		want = event.OutcomeDenied
	}
	// A crash may fall between a refusal and its result.
	fits := result.Outcome == want || result.Outcome == event.OutcomeUnknown
	c.require(fits && result.Text != "", 2, e, "%s was refused by %s, but its result is %s %q", result.ToolCallID, call.approval.By, result.Outcome, result.Text)
}

// oneAskAtATime holds for a session and its subagents together.
func (c *checker) oneAskAtATime() {
	open := ""
	for _, e := range c.Events {
		switch p := e.Payload.(type) {
		case event.AskOpened:
			c.require(open == "", 2, e, "the ask %s is still open", open)
			open = p.AskID
		case event.AskClosed:
			c.require(open == p.AskID, 2, e, "the ask %s is not open", p.AskID)
			open = ""
		}
	}
}

// resultOrder checks rule 4.
func (c *checker) resultOrder(s *session) {
	called := map[string]int{} // by the provider's id; -1 if that is not unique
	completed := map[string]int{}
	for i, e := range s.events {
		switch p := e.Payload.(type) {
		case event.ToolCall:
			if _, again := called[p.ProviderID]; again {
				i = -1
			}
			called[p.ProviderID] = i
		case event.ToolResult:
			completed[p.ToolCallID] = i
		}
	}
	for _, results := range c.Told {
		latest := -1
		for _, id := range results {
			if i, ours := called[id]; ours && i >= 0 {
				c.require(i > latest, 4, s.events[i], "the model got this call's result after a later call's")
				latest = i
			}
		}
	}
	latest := -1
	for _, id := range c.Shown {
		if i, ours := completed[id]; ours && !s.child {
			c.require(i > latest, 4, s.events[i], "the editor got this result after a later one")
			latest = i
		}
	}
}

package guarantee

import (
	"slices"

	"sluice/engine/event"
)

type call struct {
	approval      *event.Approval
	parent        string
	started, done bool
}

// calls checks rules 2 and 9, and that only committed calls run (5).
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
			calls[p.ToolCallID], waiting = &call{parent: p.ParentID}, append(waiting, p.ToolCallID)
			if parent := calls[p.ParentID]; p.ParentID != "" {
				running := parent != nil && parent.approval != nil && parent.approval.Allowed && (parent.started || c.Stored) && !parent.done
				c.require(running && parent.parent == "", 9, e, "%s is made by %s, which is not a running call of the model's", p.ToolCallID, p.ParentID)
			}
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
			outlives := func(id string) bool { return calls[id].parent == p.ToolCallID }
			c.require(!slices.ContainsFunc(waiting, outlives), 9, e, "a call that %s made has no result", p.ToolCallID)
			waiting = slices.DeleteFunc(waiting, func(id string) bool { return id == p.ToolCallID })
		case event.RequestBegin, event.StepEnd, event.TurnEnd:
			c.require(len(waiting) == 0, 2, e, "%v have no result", waiting)
			waiting = nil
		}
	}
}

func (c *checker) result(e event.Event, result event.ToolResult, call *call) {
	call.done = true
	c.require(result.ParentID == call.parent, 9, e, "%s was made by %q, but its result says %q", result.ToolCallID, call.parent, result.ParentID)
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

// resultOrder checks rule 4, and that the model gets no nested call (9).
func (c *checker) resultOrder(s *session) {
	called := map[string]int{} // by the provider's id; -1 if that is not unique
	completed, nested := map[string]int{}, map[string]int{}
	for i, e := range s.events {
		switch p := e.Payload.(type) {
		case event.ToolCall:
			if p.ParentID != "" {
				nested[p.ToolCallID] = i
				continue
			}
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
			if i, ours := nested[id]; ours {
				c.require(false, 9, s.events[i], "the model got this nested call's result")
			}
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

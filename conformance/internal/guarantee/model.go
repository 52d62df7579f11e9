package guarantee

import (
	"cmp"
	"strings"

	"sluice/engine/event"
)

type segment struct {
	sort  string // text, reasoning or tool_input
	text  strings.Builder
	ended bool
}

// segments checks rule 1, and that a request leaves nothing uncommitted unless it says why (5).
func (c *checker) segments(s *session) {
	var open map[string]*segment // nil outside a request
	used := map[string]bool{}
	matches := func(e event.Event, id, sort, text string) {
		g := open[id]
		c.require(g != nil && g.ended && g.sort == sort, 1, e, "%s is complete, but no such segment has ended", id)
		if g != nil {
			c.require(g.text.String() == text, 1, e, "%s is %.200q, but its deltas are %.200q", id, text, g.text.String())
		}
	}
	for _, e := range s.events {
		switch p := e.Payload.(type) {
		case event.RequestBegin:
			open = map[string]*segment{}
		case event.Streaming:
			c.require(open != nil, 3, e, "it is outside any request")
			if p.Kind == event.ToolCallWhole {
				matches(e, p.ToolCallID, "tool_input", p.Arguments)
			} else if open != nil {
				c.piece(e, p, open, used)
			}
		case event.AssistantMessage:
			matches(e, p.MessageID, map[bool]string{false: "text", true: "reasoning"}[p.Reasoning], p.Text)
			delete(open, p.MessageID)
		case event.ToolCall:
			if open != nil && p.ParentID == "" { // else it is a slash command's, or a script's
				matches(e, p.ToolCallID, "tool_input", cmp.Or(p.Written, event.WrittenCall{Arguments: p.Arguments}).Arguments)
				delete(open, p.ToolCallID)
			}
		case event.RequestEnd:
			for id, g := range open {
				// A failed attempt stands in for the complete forms. A call that was cut short has none.
				excused := p.Status == event.StatusFailed || g.sort == "tool_input" && p.Finish != event.FinishStop
				c.require(excused, 5, e, "%s was never committed, yet the request did not fail", id)
			}
			open = nil
		}
	}
}

func (c *checker) piece(e event.Event, p event.Streaming, open map[string]*segment, used map[string]bool) {
	id, at := p.MessageID+p.ToolCallID, strings.LastIndexByte(string(p.Kind), '_')
	sort, phase, g := string(p.Kind[:max(at, 0)]), p.Kind[at+1:], open[id]
	switch {
	case phase == "start":
		c.require(id != "" && !used[id], 1, e, "%q is not a new id", id)
		open[id], used[id] = &segment{sort: sort}, true
	case g == nil || g.ended || g.sort != sort:
		c.require(false, 1, e, "%s for %s, which is not open", p.Kind, id)
	default:
		g.text.WriteString(p.Delta)
		g.ended = phase == "end"
	}
}

// requests checks rule 3, and that a failed request is reported and retried as promised (5).
func (c *checker) requests(s *session) {
	var requesting, unreported, retryDue bool
	for i, e := range s.events {
		switch p := e.Payload.(type) {
		case event.RequestBegin:
			c.require(!requesting, 3, e, "the last request has not ended")
			c.require(!unreported, 5, e, "the last request's failure was not reported")
			requesting, unreported, retryDue = true, false, false
		case event.Usage:
			_, ends := s.payload(i + 1).(event.RequestEnd)
			c.require(ends || p.Summary, 3, e, "the request's end does not follow at once")
		case event.RequestEnd:
			_, counted := s.payload(i - 1).(event.Usage)
			c.require(requesting, 3, e, "no request has begun")
			c.require(counted == (p.Status == event.StatusCompleted), 3, e, "usage must precede a completed request's end, and no other")
			requesting, unreported = false, p.Status == event.StatusFailed
		case event.AttemptFailed:
			c.require(unreported, 5, e, "no request has failed")
			unreported, retryDue = false, p.Retry
		case event.TurnEnd:
			stopped := p.Reason == event.Cancelled || p.Reason == event.Interrupted
			c.require(!requesting, 3, e, "a request has not ended")
			c.require(!unreported || stopped, 5, e, "a request's failure was not reported")
			c.require(!retryDue || stopped || p.Reason == event.Failed, 5, e, "the promised retry never came")
			requesting, unreported, retryDue = false, false, false
		}
	}
}

// turnEnds checks rule 6, and the classes that follow from it.
func (c *checker) turnEnds(s *session) {
	var (
		requesting, called bool
		classes            map[event.Class]bool // in the latest request; nil before a turn's first
		settled            bool                 // the model has answered, and no input has come since
	)
	for _, e := range s.events {
		switch p := e.Payload.(type) {
		case event.TurnStart:
			classes, settled = nil, false
		case event.UserMessage:
			settled = settled && p.Source == event.FromBlocked
		case event.RequestBegin:
			c.require(!settled, 6, e, "the model had answered, and has no new input")
			requesting, called, classes = true, false, map[event.Class]bool{}
		case event.ToolCall:
			called = called || requesting && p.ParentID == ""
		case event.AssistantMessage:
			if c.require(requesting, 5, e, "it is outside any request"); requesting {
				classes[p.Class] = true
			}
		case event.RequestEnd:
			requesting, settled = false, p.Status == event.StatusCompleted && !called
			if p.Status != event.StatusCancelled { // a crash may have cut it anywhere
				c.require(!classes[event.Final] || settled, 6, e, "a message is final, but the request failed or made a call")
				c.require(!classes[event.Working] || called, 6, e, "a message is working, but the request made no call")
			}
		case event.TurnEnd:
			c.require(p.Reason != event.EndTurn || classes == nil || settled, 6, e, "the model has yet to answer a result or a message")
		}
	}
}

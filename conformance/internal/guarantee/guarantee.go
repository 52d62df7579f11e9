// Package guarantee checks a session's events against the stream's nine guarantees:
//
//  1. Each segment is start, deltas, end, then its complete form, which equals the deltas joined.
//  2. Each committed call has one approval, before any output, and then one result.
//  3. Usage ends a model stream, and the request's end follows at once.
//  4. The editor gets results in completion order, and the model in call order.
//  5. Only commits run. A request that leaves a delta uncommitted has failed, and says so.
//  6. A turn ends when a completed request committed no call and no input waits.
//  7. A turn's start precedes its input, and its end is its last event.
//  8. The journal's order is the stream's.
//  9. A nested call lies within its parent's run, and the model is not told of it.
//
// That a turn's updates precede its response is for the fake editor to check, on the wire.
package guarantee

import (
	"fmt"
	"slices"

	"sluice/engine/event"
)

// Evidence is what is known of one session, from its opening to its closing.
type Evidence struct {
	// Events is the stream, subagents' events included.
	Events []event.Event
	// Stored says that Events is a journal, which has no live events.
	Stored bool
	// Journal, if set, reads a session's journal.
	Journal func(sessionID string) ([]event.Event, error)
	// Told has, for each request that the model got, the ids of its results.
	Told [][]string
	// Shown has the ids of the cards that the editor saw end, in that order.
	Shown []string
}

// A Violation is a broken guarantee.
type Violation struct {
	Rule    int
	Message string
}

func (v Violation) String() string { return fmt.Sprintf("guarantee %d: %s", v.Rule, v.Message) }

// Check returns the guarantees that the evidence shows to be broken.
func Check(evidence Evidence) []Violation {
	c := &checker{Evidence: evidence}
	c.sequence()
	c.oneAskAtATime()
	for _, s := range split(evidence.Events) {
		if !c.Stored {
			c.segments(s)
		}
		c.calls(s)
		c.requests(s)
		c.resultOrder(s)
		c.turnEnds(s)
		c.turns(s)
		c.journal(s)
	}
	return c.violations
}

type checker struct {
	Evidence
	violations []Violation
}

// require records that e breaks a rule, unless holds.
func (c *checker) require(holds bool, rule int, e event.Event, format string, args ...any) {
	if !holds {
		where := fmt.Sprintf("%s, seq %d, %s: ", e.SessionID, e.Seq, e.Payload.Type())
		c.violations = append(c.violations, Violation{rule, where + fmt.Sprintf(format, args...)})
	}
}

// A session is one session's own events. A subagent's have its ancestor's seq and turn id.
type session struct {
	id     string
	child  bool
	events []event.Event
}

func (s *session) last() event.Event { return s.events[len(s.events)-1] }

// payload returns that of the ith event, or nil if there is none.
func (s *session) payload(i int) event.Payload {
	if i < 0 || i >= len(s.events) {
		return nil
	}
	return s.events[i].Payload
}

func split(events []event.Event) (sessions []*session) {
	for _, e := range events {
		id, child := e.SessionID, len(e.Origin) > 0
		if child {
			id, e.Origin = e.Origin[len(e.Origin)-1], nil
		}
		i := slices.IndexFunc(sessions, func(s *session) bool { return s.id == id })
		if i < 0 {
			i, sessions = len(sessions), append(sessions, &session{id: id, child: child})
		}
		sessions[i].events = append(sessions[i].events, e)
	}
	return sessions
}

func is[P event.Payload](e event.Event) bool {
	_, ok := e.Payload.(P)
	return ok
}

package guarantee

import (
	"encoding/json"
	"fmt"
	"slices"

	"sluice/engine/event"
)

// turns checks rule 7.
func (c *checker) turns(s *session) {
	running, id := false, ""
	used := map[string]bool{}
	for _, e := range s.events {
		switch e.Payload.(type) {
		case event.TurnStart:
			c.require(!running, 7, e, "the turn %s has not ended", id)
			c.require(e.TurnID != "" && !used[e.TurnID], 7, e, "%q is not a new turn id", e.TurnID)
			running, id, used[e.TurnID] = true, e.TurnID, true
		case event.Meta, event.State, event.Commands, event.Notice, event.SettingChange, event.SteeringQueued, event.Unknown: // these may come between turns
		default:
			c.require(running, 7, e, "it is outside any turn")
		}
		c.require(s.child || e.TurnID == id, 7, e, "it names the turn %q during %q", e.TurnID, id)
		if is[event.TurnEnd](e) {
			running, id = false, ""
		}
	}
	c.require(!running, 7, s.last(), "the turn %s never ended", id)
}

// sequence checks the first half of rule 8: the stream has one order.
func (c *checker) sequence() {
	var latest int64
	for _, e := range c.Events {
		c.require(e.Seq > latest, 8, e, "it follows seq %d", latest)
		latest = e.Seq
	}
}

// journal checks the second half: the durable events are on disk, in that order, with none between them.
func (c *checker) journal(s *session) {
	durable := slices.DeleteFunc(slices.Clone(s.events), func(e event.Event) bool { return !e.Durable() })
	isNew := s.child || s.events[0].Seq == 1
	// A session is on disk only once it has a title, which comes with the model's first prompt.
	if c.Journal == nil || len(durable) == 0 || isNew && !slices.ContainsFunc(durable, is[event.Title]) {
		return
	}
	stored, err := c.Journal(s.id)
	if c.require(err == nil, 8, durable[0], "the journal of %s: %v", s.id, err); err != nil {
		return
	}
	for !isNew && len(stored) > 0 && stored[0].Seq < s.events[0].Seq {
		stored = stored[1:]
	}
	for i, e := range durable {
		got := "nothing"
		if i < len(stored) {
			got = s.record(stored[i])
		}
		if got != s.record(e) {
			c.require(false, 8, e, "the stream has %.300s where the journal of %s has %.300s", s.record(e), s.id, got)
			return
		}
	}
}

// record gives what the stream and the journal must agree on.
func (s *session) record(e event.Event) string {
	if s.child {
		e = event.Event{Payload: e.Payload}
	}
	text, err := json.Marshal(e)
	if err != nil {
		return fmt.Sprint(e)
	}
	return string(text)
}

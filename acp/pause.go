package acp

import (
	"time"

	"sluice/coalesce"
	"sluice/engine/event"
)

// pauseAfter is how long the model may be silent in mid-call before the preview catches up.
const pauseAfter = 200 * time.Millisecond

// A pauseTimer makes up for the mapper's having no clock. The mapper holds some lines of a
// preview for the next delta, so when the model pauses, it is given an empty one.
type pauseTimer struct {
	timer *time.Timer
	last  event.Event // the latest delta of a call, or the zero event once the call is over
}

// pause is what the timer puts on the queue. It goes no further than the forwarder.
type pause struct{}

func (pause) Type() event.Type { return "pause" }

// follow takes each event from the queue, and returns what to forward in its place, if anything.
func (p *pauseTimer) follow(e event.Event, queue *coalesce.Queue) (_ event.Event, ok bool) {
	switch payload := e.Payload.(type) {
	case pause:
		e, p.last = p.last, event.Event{}
		return e, e.Payload != nil
	case event.RequestEnd:
		p.last = event.Event{}
	case event.Streaming:
		if payload.Kind != event.ToolInputDelta {
			break
		}
		payload.Delta = ""
		p.last = event.Event{SessionID: e.SessionID, TurnID: e.TurnID, Origin: e.Origin, Time: e.Time + pauseAfter.Milliseconds(), Payload: payload}
		if p.timer == nil {
			p.timer = time.AfterFunc(pauseAfter, func() { queue.Push(event.Event{Payload: pause{}}) })
		}
		p.timer.Reset(pauseAfter)
	}
	return e, true
}

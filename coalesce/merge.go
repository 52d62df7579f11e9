package coalesce

import (
	"cmp"
	"slices"
	"strings"

	"sluice/engine/event"
)

// A piece is the part of a longer text that one event carries.
type piece struct {
	of           stream
	text, status string
}

// A stream names that longer text within a turn.
type stream struct{ kind, messageID, toolCallID string }

// pieceOf reports false for a barrier.
func pieceOf(payload event.Payload) (piece, bool) {
	switch p := payload.(type) {
	case event.Streaming:
		isDelta := p.Kind == event.TextDelta || p.Kind == event.ReasoningDelta || p.Kind == event.ToolInputDelta
		return piece{stream{string(p.Kind), p.MessageID, p.ToolCallID}, p.Delta, ""}, isDelta
	case event.ToolUpdated:
		return piece{stream{string(p.Kind), "", p.ToolCallID}, p.Output, p.Status}, p.Kind == event.ToolProgress
	}
	return piece{}, false
}

// neighbours reports whether two events have one coalesce key.
func neighbours(a, b *event.Event) bool {
	first, ok := pieceOf(a.Payload)
	if !ok {
		return false
	}
	second, ok := pieceOf(b.Payload)
	return ok && first.of == second.of &&
		a.SessionID == b.SessionID && a.TurnID == b.TurnID && slices.Equal(a.Origin, b.Origin)
}

// A run gathers the pieces that merge into one event. The event gets its payload
// only when the run ends: joining strings piece by piece would be quadratic.
type run struct {
	open   bool
	text   strings.Builder
	status string
}

// add merges next into head, which takes its place in the sequence.
func (r *run) add(head, next *event.Event) {
	if !r.open {
		r.open = true
		r.gather(head.Payload)
	}
	r.gather(next.Payload)
	head.Seq, head.Time = next.Seq, next.Time
}

func (r *run) gather(payload event.Payload) {
	p, _ := pieceOf(payload)
	r.text.WriteString(p.text)
	r.status = cmp.Or(p.status, r.status)
}

// end gives head what was gathered, if anything was.
func (r *run) end(head *event.Event) {
	if !r.open {
		return
	}
	switch p := head.Payload.(type) {
	case event.Streaming:
		p.Delta = r.text.String()
		head.Payload = p
	case event.ToolUpdated:
		p.Output, p.Status = r.text.String(), r.status
		head.Payload = p
	}
	*r = run{}
}

package feed

import (
	"cmp"
	"slices"
	"strings"

	"sluice/engine/event"
)

const (
	// maxOutput is how many bytes of a running call's output a snapshot has, from the end.
	maxOutput = 64 << 10
	// maxNotices is how many of the latest notices it has.
	maxNotices = 20
)

// A liveState is what a session's history does not tell, folded from its events.
type liveState struct {
	holder  Holder
	problem string
	seq     int64
	turnID  string // empty between turns

	state, commands []event.Event // the latest of each, if any
	notices, asks   []event.Event
	pieces          []*piece
	children        []*child
}

// A piece is a live event of a message or call that has no durable form yet.
type piece struct {
	event.Event
	key  key
	text []byte // of this delta or output, and of all that followed it
}

// A key names a piece. Ids are unique only within their own session.
type key struct{ origin, id, kind string }

// A child is a running subagent, with the durable events of it and of its own subagents.
type child struct {
	event.Subagent
	events []event.Event
}

// taskState is the payload of task_state.
type taskState struct {
	// Seq is that of the last event that the snapshot takes in.
	Seq      int64          `json:"seq"`
	Activity event.Activity `json:"activity"`
	TurnID   string         `json:"turnId,omitempty"`
	Holder   Holder         `json:"holder"`
	Problem  string         `json:"problem,omitempty"`
	// Live are the events up to Seq that are not in the history and still matter, in order.
	Live []event.Event `json:"live"`
}

func (p *liveState) apply(e event.Event) {
	p.seq = max(p.seq, e.Seq)
	p.trackPieces(e)
	switch payload := e.Payload.(type) {
	case event.AskOpened:
		p.asks = append(p.asks, e)
	case event.AskClosed:
		p.asks = slices.DeleteFunc(p.asks, func(open event.Event) bool { return open.Payload.(event.AskOpened).AskID == payload.AskID })
	case event.Notice:
		p.notices = append(p.notices[max(len(p.notices)+1-maxNotices, 0):], e)
	}
	if len(e.Origin) == 0 {
		p.trackOwn(e)
	} else if (event.Event{Payload: e.Payload}).Durable() {
		// The child's own journal may not have it yet.
		for _, c := range p.children {
			if c.ChildID == e.Origin[0] {
				c.events = append(c.events, e)
			}
		}
	}
}

// trackOwn follows the session itself, as against its subagents.
func (p *liveState) trackOwn(e event.Event) {
	switch payload := e.Payload.(type) {
	case event.State:
		p.state = []event.Event{e}
	case event.Commands:
		p.commands = []event.Event{e}
	case event.Subagent:
		p.children = append(p.children, &child{Subagent: payload})
	case event.ToolResult:
		p.children = slices.DeleteFunc(p.children, func(c *child) bool { return c.ToolCallID == payload.ToolCallID })
	case event.TurnStart:
		p.turnID = e.TurnID
	case event.TurnEnd:
		p.turnID, p.pieces, p.children, p.problem = "", nil, nil, ""
		if payload.Failure != nil && payload.Failure.Code == "journal" {
			p.problem = payload.Failure.Message
		}
	}
}

// trackPieces keeps each live event until its durable form arrives, or never can.
func (p *liveState) trackPieces(e event.Event) {
	origin := strings.Join(e.Origin, " ")
	settle := func(id string) {
		p.pieces = slices.DeleteFunc(p.pieces, func(x *piece) bool { return x.key.origin == origin && x.key.id == id })
	}
	switch payload := e.Payload.(type) {
	case event.Streaming:
		x := p.piece(e, key{origin, payload.MessageID + payload.ToolCallID, string(payload.Kind)})
		x.text = append(x.text, payload.Delta...)
	case event.ToolUpdated:
		x := p.piece(e, key{origin, payload.ToolCallID, string(payload.Kind)})
		if x.text = append(x.text, payload.Output...); len(x.text) > 2*maxOutput {
			x.text = slices.Clone(x.text[len(x.text)-maxOutput:])
		}
		if payload.Status != "" {
			x.Payload = payload
		}
	case event.AssistantMessage:
		settle(payload.MessageID)
	case event.ToolCall:
		settle(payload.ToolCallID)
	case event.ToolResult:
		settle(payload.ToolCallID)
	case event.RequestEnd:
		p.pieces = slices.DeleteFunc(p.pieces, func(x *piece) bool {
			_, streamed := x.Payload.(event.Streaming)
			return streamed && x.key.origin == origin
		})
	}
}

// piece finds the piece with a key, or starts it with e.
func (p *liveState) piece(e event.Event, k key) *piece {
	for _, x := range slices.Backward(p.pieces) {
		if x.key == k {
			return x
		}
	}
	x := &piece{Event: e, key: k}
	p.pieces = append(p.pieces, x)
	return x
}

// joined is the piece as one event, with the seq of its first part.
func (x *piece) joined() event.Event {
	e := x.Event
	switch payload := e.Payload.(type) {
	case event.Streaming:
		payload.Delta = string(x.text)
		e.Payload = payload
	case event.ToolUpdated:
		payload.Output = strings.ToValidUTF8(string(x.text[max(len(x.text)-maxOutput, 0):]), "")
		e.Payload = payload
	}
	return e
}

func (p *liveState) snapshot() taskState {
	state := taskState{Seq: p.seq, Activity: event.Idle, Holder: p.holder, Problem: p.problem}
	// A turn that nobody holds was cut short by a crash.
	if p.turnID != "" && p.holder != Nobody {
		state.Activity, state.TurnID = event.Running, p.turnID
	}
	state.Live = append([]event.Event{}, slices.Concat(p.state, p.commands, p.notices)...)
	for _, c := range p.children {
		state.Live = append(state.Live, c.events...)
	}
	for _, x := range p.pieces {
		state.Live = append(state.Live, x.joined())
	}
	slices.SortFunc(state.Live, func(a, b event.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	return state
}

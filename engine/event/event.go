// Package event defines what can happen in a session.
//
// A session is one ordered stream of these events. The journal, the model's
// history and the editor's view are all functions of that stream. Durable
// events are stored; live ones only show work in progress. docs/events.md
// gives the wire form and the guarantees on order.
//
// Events are values and are never changed once emitted. Their strings are
// valid UTF-8, so an event read back from JSON equals the one written.
package event

// An Event is one thing that happened in a session.
type Event struct {
	SessionID string
	// Seq rises within a session. Live events use up numbers too, so a journal has gaps.
	Seq int64
	// TurnID is empty between turns.
	TurnID string
	// Origin is set on a subagent's event as its ancestors' streams carry it:
	// the chain of child session ids, outermost first.
	Origin []string
	// Time is in milliseconds since the Unix epoch.
	Time    int64
	Payload Payload
}

// A Payload is one of this package's payload structs, held by value.
type Payload interface{ Type() Type }

// A Type names a payload on the wire and in the journal.
type Type string

// Durable reports whether the event belongs in its session's journal.
// A subagent's events are stored in the subagent's own.
func (e Event) Durable() bool {
	if len(e.Origin) > 0 {
		return false
	}
	switch e.Payload.(type) {
	case Streaming, ToolUpdated, State, AskOpened, AskClosed, Notice, Commands:
		return false
	}
	return true
}

// Unknown stands for an event of a type that this release does not have.
type Unknown struct {
	Name Type
	// Ignorable is the writer's word that a session makes sense without the event.
	Ignorable bool
	// Raw is the payload's JSON.
	Raw string
}

// Type implements [Payload].
func (u Unknown) Type() Type { return u.Name }

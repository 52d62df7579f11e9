// Package ledger is the one door to a session's stream.
//
// A [Ledger] numbers each event and hands it, in one order, to the session's
// facts, its history, its journal and its subscriber. Its lock is private, so
// nothing else can change what follows from the events.
package ledger

import (
	"context"
	"fmt"
	"sync"
	"time"

	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/proof"
	"sluice/engine/journal"
)

// A Subscriber is given a ledger's events. Push is called under the ledger's lock.
type Subscriber interface {
	Push(event.Event)
	Wait(context.Context)
}

// Config says where a ledger's events go.
type Config struct {
	ID         string
	Store      journal.Store
	Journal    *journal.Writer
	Subscriber Subscriber
	// Redact hides providers' keys.
	Redact func(string) string
}

// A Ledger is one session's stream. It is safe for concurrent use.
type Ledger struct {
	config Config

	mu      sync.Mutex
	seq     int64
	ids     int // how many the running turn has used
	facts   Facts
	history *history.History
	work    proof.Work  // of the running turn
	unsaved string      // the failure to save that the user was last told of
	saving  *time.Timer // set while a save is due
}

// New returns a ledger that goes on from the stored events.
func New(config Config, stored []event.Event) *Ledger {
	l := &Ledger{config: config, history: history.From(stored)}
	for _, e := range stored {
		l.seq = max(l.seq, e.Seq)
		l.facts.apply(e)
	}
	return l
}

// ID returns the session's id.
func (l *Ledger) ID() string { return l.config.ID }

// Emit puts events on the stream, with nothing between them.
func (l *Ledger) Emit(payloads ...event.Payload) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.publish(nil, payloads...)
}

// Update emits what decide returns, before the facts that it saw can change.
// Decide must not call the ledger.
func (l *Ledger) Update(decide func(Facts) []event.Payload) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.publish(nil, decide(l.facts)...)
}

// publish is called with the lock held. Only a subagent's events have an origin.
func (l *Ledger) publish(origin []string, payloads ...event.Payload) {
	for _, payload := range payloads {
		l.seq++
		e := event.Event{SessionID: l.config.ID, Seq: l.seq, TurnID: l.facts.Turn, Origin: origin, Time: time.Now().UnixMilli(), Payload: payload}
		if origin == nil {
			e.Payload = redact(payload, l.config.Redact)
			l.facts.apply(e)
		}
		l.work.Apply(e)
		if e.Durable() {
			l.history.Apply(e)
			l.config.Journal.Append(e)
			l.saveSoon()
		}
		l.config.Subscriber.Push(e)
	}
}

// Facts returns what the session knows of itself now.
func (l *Ledger) Facts() Facts {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.facts
}

// Work returns what the running turn and its subagents have done so far.
func (l *Ledger) Work() proof.Work {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.work
}

// Read asks something of the history while it holds still. The question must
// neither change the history nor call the ledger.
func Read[T any](l *Ledger, question func(*history.History) T) T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return question(l.history)
}

// Tokens estimates the next request.
func (l *Ledger) Tokens() int { return Read(l, (*history.History).Tokens) }

// Pace waits while the subscriber is too far behind.
func (l *Ledger) Pace(ctx context.Context) { l.config.Subscriber.Wait(ctx) }

// BeginTurn opens the turn that later events belong to.
func (l *Ledger) BeginTurn(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.facts.Turn, l.ids, l.unsaved = id, 0, ""
	l.work = proof.Begin(l.history.Briefing(), l.facts.Errors)
	l.publish(nil, event.TurnStart{})
}

// EndTurn closes the running turn, and returns its end as the stream has it.
// The turn is synced first, so that its end can report a failure to save it.
func (l *Ledger) EndTurn(end event.TurnEnd) event.TurnEnd {
	if err := l.Sync(); err != nil && end.Reason != event.Cancelled && end.Reason != event.Failed {
		end = event.TurnEnd{Reason: event.Failed, Failure: &event.Failure{Code: "journal", Message: notSaved + ": " + err.Error()}}
	}
	l.mu.Lock()
	if state := l.facts.State; state.Activity == event.Running {
		state.Activity = event.Idle
		l.publish(nil, state)
	}
	end = redact(end, l.config.Redact).(event.TurnEnd)
	l.publish(nil, end)
	l.facts.Turn, l.work = "", proof.Work{}
	l.mu.Unlock()
	_ = l.Save()
	return end
}

// NewID names a message, call, ask or compaction. The turn's id is stored before
// any of them is shown, so none is used twice, even after a crash.
func (l *Ledger) NewID(kind string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ids++
	return fmt.Sprint(l.facts.Turn, ".", kind, l.ids)
}

// Relay returns the subscriber that puts a child's events on this stream. The
// child's lock is held meanwhile, so locks are only ever taken from child to parent.
func (l *Ledger) Relay() Subscriber { return relay{l} }

type relay struct{ parent *Ledger }

func (r relay) Wait(ctx context.Context) { r.parent.Pace(ctx) }

func (r relay) Push(e event.Event) {
	r.parent.mu.Lock()
	defer r.parent.mu.Unlock()
	r.parent.publish(append([]string{e.SessionID}, e.Origin...), e.Payload)
	if usage, ok := e.Payload.(event.Usage); ok { // each ancestor is relayed it once
		r.parent.publish(nil, event.SubagentUsage(usage))
	}
}

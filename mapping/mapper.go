// Package mapping turns a session's events into ACP updates.
//
// It is a pure function of the events: no I/O and no clock. The same code serves
// a live session, a replay from the journal and a transcript on standard input,
// and it leaves the editor in the same final state however deltas were merged
// on the way. docs/mapping.md lists what each event becomes.
//
// Most events map to one update. Tool calls are the exception, since ACP shows a
// call as a card whose fields are replaced, never appended to. So each open call
// has a card here too. Events change how it should look, and only the
// difference from what the editor has is sent.
package mapping

import (
	"sluice/acp/wire"
	"sluice/engine/event"
)

// Client says what an editor offers and how it draws. The zero Client is the protocol as written.
type Client struct {
	// These are the optional parts of ACP. Whatever the editor lacks is shown with ordinary cards.
	Terminal, Notices, Compaction, Subagents bool

	// MarkdownEditTitles says that it reads an edit's title as Markdown.
	MarkdownEditTitles bool
	// UnnamedDiffs says that it draws no path on a diff.
	UnnamedDiffs bool
	// PlainTitles says that it draws every title as it stands, a backslash included.
	PlainTitles bool
	// InlineAsks says that it draws an ask in the thread, where later words push it out of sight.
	InlineAsks bool
	// WholeAsks says that it draws all of an ask's content, so the title need not repeat the reason.
	WholeAsks bool
	// OnePartAsks says that of an ask it draws the first item if that is a diff, and otherwise the title.
	OnePartAsks bool
	// OneOptionPerKind says that it tells an ask's options apart by their kind alone.
	OneOptionPerKind bool
	// FoldedCards says that it hides a finished card's text, so a card cannot carry a notice.
	FoldedCards bool
}

// A Mapper maps the events of one session, those of its subagents included.
// It is not safe for concurrent use.
type Mapper struct {
	client Client
	cwd    string
	state  *event.State  // the latest; nil before the first
	tools  event.Toolset // of the session and its subagents
	root   *thread
	meter  meter
	// children are this turn's subagents at any depth, by session id.
	children map[string]*thread
	serial   int // counts cards, to order and name them
	out      []wire.Notification

	asking   bool                // an ask is open
	withheld []wire.Notification // until it is answered
	deferred []wire.Update       // words that would push one away, and cards that ended behind them
}

// New returns a Mapper for a session that is shown in the given client.
func New(client Client) *Mapper {
	m := &Mapper{client: client, children: map[string]*thread{}}
	m.root = newThread(m)
	return m
}

// Map returns the updates for a live event. The slice is valid until the next call.
func (m *Mapper) Map(e event.Event) []wire.Notification {
	m.begin(e)
	switch e.Payload.(type) {
	case event.Meta, event.State, event.Commands, event.Title, event.Rewind, event.Usage, event.SubagentUsage:
		if len(e.Origin) == 0 {
			m.describeSession(e.Payload)
		}
	default:
		m.threadOf(e.Origin).apply(e)
	}
	m.sendDeferred()
	if len(e.Origin) == 0 && m.meter.observe(e.Payload) {
		m.root.send(m.meter.update())
	}
	return m.out
}

// Replay is [Mapper.Map] for a stored event. It shows whole messages, the user's
// too, where a live session has deltas. The Mapper can go on live afterwards.
func (m *Mapper) Replay(e event.Event) []wire.Notification {
	m.begin(e)
	if len(e.Origin) > 0 {
		return nil
	}
	switch p := e.Payload.(type) {
	case event.UserMessage:
		m.root.sayUser(p)
	case event.AssistantMessage:
		m.root.sayWhole(p)
	case event.Meta:
		m.describeSession(p)
		if p.ForkOf != "" {
			m.root.send(wire.InfoUpdate{Mark: wire.HistoryMark{ForkOf: p.ForkOf}})
		}
	case event.Notice, event.AttemptFailed: // no longer news
	case event.TurnEnd:
		m.root.endTurn(p.Reason)
	case event.Subagent: // the child's work is in its own journal; its report follows here
	default:
		return m.Map(e)
	}
	return m.out
}

func (m *Mapper) begin(e event.Event) {
	clear(m.out)
	m.out, m.root.id = m.out[:0], e.SessionID
}

func (m *Mapper) send(sessionID string, update wire.Update) {
	m.out = append(m.out, wire.Notification{SessionID: sessionID, Update: update})
}

package mapping

import (
	"cmp"
	"maps"
	"slices"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// An editor follows the end of the thread, so whatever grows below an open ask
// pushes it out of sight. While one is open, later calls' cards are small, and
// the model's words and a hidden subagent's new cards wait.

// holdBack shrinks the cards of the calls that wait behind the one asked about.
func (m *Mapper) holdBack(asked *card) {
	m.asking = true
	for _, c := range m.openCards() {
		if c.order > asked.order && c.look.name != "" && c.look.status == wire.ToolPending && !c.small {
			c.small = true
			c.describe()
			c.flush()
		}
	}
}

// release follows the answer. A call that is whole stays small until its own turn
// comes, or a reply of many calls would send all their diffs again after each ask.
func (m *Mapper) release() {
	if !m.asking {
		return
	}
	m.asking, m.out, m.withheld = false, append(m.out, m.withheld...), nil
	for _, c := range m.openCards() {
		if c.small && !c.settled() {
			c.small = false
			c.describe()
		}
		c.flush()
	}
}

// defers reports whether words are waiting, and so whatever is new in the thread must wait behind them.
func (t *thread) defers() bool { return t == t.m.root && t.m.deferred != nil }

// mayAsk reports whether an ask is open, or may yet open on a card that the editor has.
func (m *Mapper) mayAsk() bool {
	for _, c := range m.root.open {
		if len(c.audience) > 0 && c.look.status == wire.ToolPending {
			return true
		}
	}
	return m.asking
}

// sendDeferred lets the words go once they can push no ask away.
func (m *Mapper) sendDeferred() {
	if m.deferred == nil || m.mayAsk() {
		return
	}
	for _, update := range m.deferred {
		m.root.send(update)
	}
	m.deferred = nil
	for _, c := range m.root.openCards() {
		c.flush()
	}
}

// enlarge gives a small card its whole title. Its content comes with its ask, its output or its result.
func (c *card) enlarge() {
	if c.small {
		c.small = false
		c.look.title = c.title()
	}
}

// home is the session in which the card is to be announced now, if any.
func (c *card) home() (sessionID string, ok bool) {
	if !c.thread.hidden {
		return c.thread.id, !c.thread.defers()
	}
	return c.thread.m.root.id, c.surfaces() && !c.thread.m.asking
}

// surfaces reports whether the card is shown even if its subagent is hidden, as commands and edits are.
func (c *card) surfaces() bool {
	return c.traits.Kind == event.ToolExecute || c.traits.Kind == event.ToolEdit || c.args().hasPreview()
}

// withhold keeps, for after the answer, a card that has ended before it could be announced.
func (c *card) withhold() {
	switch m := c.thread.m; {
	case len(c.audience) > 0:
	case c.thread.defers():
		m.deferred = append(m.deferred, c.announcement())
	case c.surfaces():
		m.withheld = append(m.withheld, wire.Notification{SessionID: m.root.id, Update: c.announcement()})
	}
}

// openCards returns those of every thread, oldest first.
func (m *Mapper) openCards() []*card {
	cards := slices.Collect(maps.Values(m.root.open))
	for _, child := range m.children {
		cards = slices.AppendSeq(cards, maps.Values(child.open))
	}
	slices.SortFunc(cards, func(a, b *card) int { return cmp.Compare(a.order, b.order) })
	return cards
}

package mapping

import (
	"encoding/json"
	"reflect"
	"slices"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// A card is something open in the editor's panel: a tool call, mostly, but also
// a question or a compaction.
type card struct {
	thread *thread
	key    string // in thread.open
	id     string // on the wire
	order  int

	// Events change look, and flush tells the editor how it differs from shown.
	look, shown look
	// audience is the sessions that the card has been announced in.
	audience []string
	// asked is set once a permission request has carried the card. Some editors
	// apply that to the card and some do not, so shown is then only a guess.
	asked bool
	// retitled is set if that request's title was not the card's.
	retitled bool
	// small keeps the card from pushing an ask out of sight.
	small bool

	terminal bool   // the card has a terminal, with the card's id
	child    string // the subagent's session that the card points to

	traits    event.Traits
	committed bool
	arguments string // the complete text, once there is one
	draft     draft
	output    output
	activity  []string // a hidden subagent's latest doings
	tally     tally
}

// A look is all that an editor keeps of a card.
type look struct {
	name, title string
	kind        wire.ToolKind
	status      wire.ToolStatus
	locations   []wire.Location
	content     []wire.ToolContent
	input       json.RawMessage
}

// newCard opens a card that the editor will hear of at its first flush.
func (t *thread) newCard(key string) *card {
	t.m.serial++
	c := &card{thread: t, key: key, id: t.qualify(key), order: t.m.serial}
	c.look.status = wire.ToolPending
	t.open[key] = c
	return c
}

// setContent replaces the content. A terminal or a subagent stays on the card.
func (c *card) setContent(items ...wire.ToolContent) { c.look.content = c.anchored(items) }

func (c *card) anchored(items []wire.ToolContent) []wire.ToolContent {
	switch {
	case c.terminal:
		return append(items, wire.TerminalRef(c.id))
	case c.child != "":
		return append(items, wire.SessionRef(c.child))
	}
	return items
}

// flush brings the editor up to date, and reports whether it was behind.
func (c *card) flush() bool { return c.flushWith(wire.TerminalMeta{}) }

func (c *card) flushWith(meta wire.TerminalMeta) bool {
	home, ok := c.home()
	announced := len(c.audience) == 0 && ok
	if announced {
		c.shown = c.look
		c.announce(home)
	}
	update := c.look.since(c.shown)
	update.Meta, c.shown = meta, c.look
	if reflect.ValueOf(update).IsZero() {
		return announced
	}
	update.ID = c.id
	for _, sessionID := range c.audience {
		c.thread.m.send(sessionID, update)
	}
	return true
}

// announce puts the card, as it is shown elsewhere, in a session that lacks it.
func (c *card) announce(sessionID string) {
	if slices.Contains(c.audience, sessionID) {
		return
	}
	c.audience = append(c.audience, sessionID)
	c.thread.m.send(sessionID, c.announcement())
}

func (c *card) announcement() wire.ToolCall {
	call := c.shown.since(look{})
	call.ID = c.id
	if c.terminal {
		call.Meta.Info = wire.TerminalInfo{ID: c.id, Cwd: c.thread.m.cwd}
	}
	return wire.ToolCall(call)
}

// close sends the card's last update.
func (c *card) close(status wire.ToolStatus, meta wire.TerminalMeta) {
	if c.asked { // forget what was shown, so that both lists go out again
		c.shown.locations, c.shown.content = []wire.Location{{}}, []wire.ToolContent{nil}
	}
	if c.retitled {
		c.shown.title = ""
	}
	c.enlarge()
	c.look.status = status
	c.flushWith(meta)
	c.withhold()
	delete(c.thread.open, c.key)
	c.thread.closed[c.key] = true
	// A subagent may still point here, and should not keep the arguments alive.
	*c = card{thread: c.thread, key: c.key}
}

func (c *card) isOpen() bool { return c != nil && c.thread.open[c.key] == c }

// since returns the update that turns old into l.
func (l look) since(old look) wire.ToolCallUpdate {
	return wire.ToolCallUpdate{
		Name:      changed(old.name, l.name),
		Title:     changed(old.title, l.title),
		Kind:      changed(old.kind, l.kind),
		Status:    changed(old.status, l.status),
		Locations: changedList(old.locations, l.locations),
		Content:   changedList(old.content, l.content),
		RawInput:  changedList(old.input, l.input),
	}
}

func changed[T ~string](old, now T) T {
	if old == now {
		return ""
	}
	return now
}

// changedList returns nil for no change, and so an empty list for one that was emptied.
func changedList[L ~[]T, T comparable](old, now L) L {
	switch {
	case len(old) == len(now) && (len(now) == 0 || &old[0] == &now[0] || slices.Equal(old, now)):
		return nil
	case now == nil:
		return L{}
	}
	return now
}

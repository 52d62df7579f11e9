package mapping

import (
	"cmp"
	"fmt"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// Permission returns the request that puts an [event.AskOpened] to the user.
// Call it right after [Mapper.Map] has announced the card that it refers to.
//
// The request is complete in itself, since some editors show nothing else. It is
// always on the root session, the one that every editor knows.
func (m *Mapper) Permission(e event.Event) wire.PermissionRequest {
	ask, _ := e.Payload.(event.AskOpened)
	request := wire.PermissionRequest{SessionID: e.SessionID, Options: []wire.PermissionOption{}}
	for _, option := range ask.Options {
		kind := string(option.Kind)
		request.Options = append(request.Options, wire.PermissionOption{OptionID: kind, Name: option.Label, Kind: kind})
	}
	if c := m.threadOf(e.Origin).askedAbout(ask); c != nil {
		request.ToolCall = c.question(ask).since(look{})
		request.ToolCall.ID = c.id
	}
	return request
}

// question is how a card looks in a permission request.
func (c *card) question(ask event.AskOpened) look {
	cwd, q := c.thread.m.cwd, c.look
	var resolved []wire.Location
	for _, path := range ask.Paths {
		resolved = appendLocation(resolved, cwd, path, 0)
	}
	if resolved != nil {
		q.locations = resolved
	}
	if c.key == askKey(ask.AskID) {
		return q // the ask's own card says it all
	}
	var subject []wire.ToolContent
	switch a := c.args(); {
	case len(ask.Changes) > 0:
		subject = diffs(cwd, ask.Changes)
	case a.Kind == event.ToolExecute && a.Args.Subject != "":
		subject = codeBlock("sh", a.label().subject)
	case a.hasPreview():
		subject = a.preview()
	default: // a title may be clipped, and an MCP tool's has no arguments
		subject = codeBlock("json", string(q.input))
	}
	q.content = c.anchored(append(plainText(ask.Reason), subject...))
	return q
}

// openAsk makes sure that the root session has the card that the request will name.
func (t *thread) openAsk(ask event.AskOpened, seq int64) {
	var c *card
	if ask.ToolCallID != "" {
		c = t.commit(ask.ToolCallID, ask.Name, ask.Arguments)
	}
	if c == nil {
		c = t.aside(askKey(ask.AskID), cmp.Or(oneLine(ask.Title), "Permission needed"))
		// Asks are not stored, so a resumed session may use an ask's id again.
		c.id = fmt.Sprintf("%s-%d", c.id, seq)
		c.setContent(append(plainText(ask.Reason), diffs(t.m.cwd, ask.Changes)...)...)
		c.flush()
	}
	c.asked = true
	c.announce(t.m.root.id)
	t.report(wire.WorkState{State: "requires_action"})
}

// closeAsk ends the card of an ask that has its own. A call's ends with its result.
func (t *thread) closeAsk(closed event.AskClosed) {
	if c := t.open[askKey(closed.AskID)]; c != nil {
		status := wire.ToolFailed
		if closed.Answer == event.AllowOnce || closed.Answer == event.AllowAlways {
			status = wire.ToolCompleted
		}
		c.close(status, wire.TerminalMeta{})
	}
	t.report(wire.WorkState{State: "running"})
}

func (t *thread) askedAbout(ask event.AskOpened) *card {
	return cmp.Or(t.open[askKey(ask.AskID)], t.open[ask.ToolCallID])
}

func askKey(askID string) string { return "ask-" + askID }

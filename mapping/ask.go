package mapping

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice/acp/wire"
	"sluice/engine/event"
	"sluice/engine/event/snippet"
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
		// Of several, such an editor takes the last. The first is the narrowest.
		if m.client.OneOptionPerKind && slices.ContainsFunc(request.Options, func(o wire.PermissionOption) bool { return o.Kind == kind }) {
			continue
		}
		request.Options = append(request.Options, wire.PermissionOption{OptionID: string(option.Answer()), Name: option.Label, Kind: kind})
	}
	if c := m.threadOf(e.Origin).askedAbout(ask); c != nil {
		request.ToolCall = c.question(ask).since(look{})
		request.ToolCall.ID = c.id
	}
	return request
}

// question is how a card looks in a permission request.
func (c *card) question(ask event.AskOpened) look {
	m, q := c.thread.m, c.look
	var resolved []wire.Location
	for _, path := range ask.Paths {
		resolved = appendLocation(resolved, m.cwd, path, 0)
	}
	if resolved != nil {
		q.locations = resolved
	}
	q.title = c.questionTitle(ask)
	files := c.fileChanges(ask.Changes)
	reason := plainText(ask.Reason)
	switch a := c.args(); {
	case m.client.OnePartAsks && len(files) > 0 && (len(files) > 1 || reason != nil || files[0].action < adds):
		q.content = []wire.ToolContent{oneDiff(m.cwd, ask.Reason, files)}
	case len(files) > 0:
		q.content = append(m.diffs(files, c.needsNames(files)), reason...)
	case a.hasPreview() || a.Args.Text != "":
		q.content = append(c.preview(), reason...)
	default:
		q.content = append(reason, codeBlock(c.details(q.title))...)
	}
	q.content = c.anchored(q.content)
	return q
}

// questionTitle says what will happen and why it is asked, as that is all that some editors draw.
func (c *card) questionTitle(ask event.AskOpened) string {
	const maxReason = 400
	m, a := c.thread.m, c.args()
	title, reason := c.look.title, flat(ask.Reason)
	if !m.client.OnePartAsks {
		reason = snippet.Ends(reason, maxReason)
	}
	if a.Kind == event.ToolExecute {
		switch {
		case reason == "":
			return title
		case oneLine(title) == title:
			return title + "  # " + reason
		}
		return "# " + reason + "\n" + title // after a long command it would be out of sight
	}

	var more []string
	if files := c.fileChanges(ask.Changes); a.Args.Patch == "" && len(files) > 0 && (c.needsNames(files) || files[0].action == deletes) {
		more = append(more, filesLabel(m.cwd, "Edit", files...).plain())
	}
	if _, details := c.details(title); m.client.OnePartAsks && details != "" && len(ask.Changes) == 0 && a.Args.Text == "" {
		title += " " + snippet.Code(flat(details))
	}
	if rest, ok := strings.CutPrefix(reason, a.label().subject+" "); ok {
		reason = "It " + rest
	}
	// A question of its own has a title that was written for it.
	if reason != "" && !m.client.WholeAsks && (c.key != askKey(ask.AskID) || m.client.OnePartAsks) {
		more = append(more, reason)
	}
	for _, text := range more {
		title += " — " + m.titleText(c.look.kind, text)
	}
	if m.client.OnePartAsks && a.Args.Text != "" { // prose, which needs its lines
		title += "\n\n" + snippet.Block("markdown", a.soFar(a.Args.Text))
	}
	return title
}

// details is what the user must see of a call besides the given title, and its language.
func (c *card) details(title string) (language, text string) {
	a := c.args()
	subject := a.label().subject
	switch {
	case a.Args.Text != "":
		return "", a.soFar(a.Args.Text)
	case a.Args.Script != "":
		return scriptLanguage, a.soFar(a.Args.Script)
	case a.Kind == event.ToolExecute && a.Args.Subject != "":
		if oneLine(title) == subject {
			return "", ""
		}
		return "sh", subject
	case a.Effect != event.EffectNone || subject == "" || a.Args.Subject == "":
		return "json", string(c.look.input)
	case oneLine(subject) != subject: // the title has only its start
		return "", subject
	}
	return "", ""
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
		c.setContent(append(t.m.diffs(c.fileChanges(ask.Changes), true), plainText(ask.Reason)...)...)
	}
	c.enlarge()
	c.flush()
	c.asked, c.retitled = true, c.retitled || c.questionTitle(ask) != c.look.title
	c.announce(t.m.root.id)
	// Such a card draws no text beside its terminal, and a long title has the reason far from the buttons or in part.
	if reason := flat(ask.Reason); c.terminal && reason != "" && !strings.HasSuffix(c.questionTitle(ask), reason) {
		c.flushWith(wire.TerminalMeta{Output: c.print(reason + "\n")})
	}
	t.m.holdBack(c)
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
	t.m.release()
	t.report(wire.WorkState{State: "running"})
}

func (t *thread) askedAbout(ask event.AskOpened) *card {
	return cmp.Or(t.open[askKey(ask.AskID)], t.open[ask.ToolCallID])
}

func askKey(askID string) string { return "ask-" + askID }

package mapping

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// maxActivity is how many lines of a hidden subagent's doings its launcher shows.
const maxActivity = 6

// threadOf follows an event's origin down from the root.
func (m *Mapper) threadOf(origin []string) *thread {
	t := m.root
	for _, id := range origin {
		t = t.child(id, "")
	}
	return t
}

// child returns a subagent's thread. If it is new, the editor is told of it first.
func (t *thread) child(id, title string) *thread {
	child := t.m.children[id]
	if child == nil {
		child = newThread(t.m)
		child.id, child.parent, child.order = id, t, len(t.m.children)
		child.hidden = !t.m.client.Subagents
		t.m.children[id] = child
		if !child.hidden {
			t.send(wire.SubagentUpdate{SessionID: id, Title: title, State: wire.WorkState{State: "running"}})
		}
	}
	return child
}

func (t *thread) launch(pointer event.Subagent) {
	child := t.child(pointer.ChildID, pointer.Title)
	child.launcher = t.open[pointer.ToolCallID]
	if c := child.launcher; c != nil && !child.hidden {
		c.child = child.id
		c.setContent()
		c.flush()
	}
}

// qualify makes an id of this session unique among all that the editor sees.
func (t *thread) qualify(id string) string {
	if t.parent == nil || id == "" {
		return id
	}
	return t.id + "/" + id
}

// report gives a subagent's state to a client that offers subagents.
func (t *thread) report(state wire.WorkState) {
	if t.parent != nil && !t.hidden && !t.ended {
		t.parent.send(wire.SubagentUpdate{SessionID: t.id, State: state})
	}
}

// note shows a line of Markdown about a hidden subagent's work, on the root's
// card that it runs under. For any other thread it does nothing.
func (t *thread) note(line string) {
	if !t.hidden {
		return
	}
	for t.parent.hidden {
		t = t.parent
	}
	if c := t.launcher; c.isOpen() {
		c.activity = append(c.activity[max(len(c.activity)-maxActivity+1, 0):], "- "+line)
		c.setContent(markdown(strings.Join(c.activity, "\n"))...)
		c.flush()
	}
}

// endChildren ends the subagents that outlived the root's turn, newest
// first so that a child goes before its parent, and forgets them all.
func (m *Mapper) endChildren() {
	newestFirst := func(a, b *thread) int { return cmp.Compare(b.order, a.order) }
	for _, child := range slices.SortedFunc(maps.Values(m.children), newestFirst) {
		child.endTurn(event.Cancelled)
	}
	clear(m.children)
}

// idle gives the stop reason only if ACP has a word for it.
func idle(reason event.Reason) wire.WorkState {
	switch reason {
	case event.EndTurn, event.MaxTokens, event.MaxSteps, event.Refusal, event.Cancelled, event.Failed:
		return wire.WorkState{State: "idle", StopReason: string(reason)}
	}
	return wire.WorkState{State: "idle"}
}

package mapping

import (
	"cmp"
	"maps"
	"slices"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// A thread is one session's conversation: the root's or a subagent's.
type thread struct {
	m  *Mapper
	id string
	// open holds the cards that have not ended, by their id in this session.
	open map[string]*card
	// closed names the turn's other cards, so that a late event cannot reopen one.
	closed map[string]bool
	// folded holds the nested calls that are under way without a card.
	folded map[string]foldedCall
	// compaction is the id of the one under way, if the client shows it itself.
	compaction string

	// The rest is for a subagent.
	parent   *thread
	launcher *card // the call that started it; nil if the transcript lacks it
	hidden   bool  // the client does not offer subagents
	ended    bool
	order    int
}

func newThread(m *Mapper) *thread {
	return &thread{m: m, open: map[string]*card{}, closed: map[string]bool{}, folded: map[string]foldedCall{}}
}

func (t *thread) apply(e event.Event) {
	if t.fold(e) {
		return
	}
	switch p := e.Payload.(type) {
	case event.Briefing:
		t.m.tools.Add(p)
	case event.Streaming:
		t.stream(p, e.Time)
	case event.Remark:
		t.say(wire.AgentChunk, p.MessageID, p.Text)
	case event.ToolCall:
		t.commit(p.ToolCallID, p.Name, p.Arguments)
	case event.AskOpened:
		t.openAsk(p, e.Seq)
	case event.AskClosed:
		t.closeAsk(p)
	case event.Approval:
		if p.Arguments != "" { // a hook replaced the model's
			t.commit(p.ToolCallID, "", p.Arguments)
		}
	case event.ToolUpdated:
		if c := t.running(p.ToolCallID); c != nil {
			c.progress(p, e.Time)
		}
	case event.ToolResult:
		if c := t.running(p.ToolCallID); c != nil {
			c.finish(p)
		}
	case event.Receipt:
		t.showReceipt(p, e.TurnID)
	case event.Todos:
		t.send(plan(p))
	case event.Notice:
		t.notify(p, e.Seq)
	case event.AttemptFailed:
		if p.Retry { // the last failure is the prompt's error
			t.notify(t.m.retryNotice(p), e.Seq)
		}
	case event.CompactionBegin:
		t.beginCompaction(p.CompactionID)
	case event.CompactionEnd:
		t.endCompaction(p)
	case event.Subagent:
		t.launch(p)
	case event.RequestEnd:
		t.dropDrafts()
	case event.TurnEnd:
		t.endTurn(p.Reason)
		// The prompt's error then asks for a login, and an editor may drop its text.
		if t.parent == nil && p.Failure != nil && p.Failure.Code == "authentication" {
			t.notify(event.Notice{Severity: event.Warning, Title: p.Failure.Message}, e.Seq)
		}
	}
}

func (t *thread) stream(p event.Streaming, now int64) {
	switch p.Kind {
	case event.TextDelta:
		t.sayLive(wire.AgentChunk, p.MessageID, p.Delta)
	case event.ReasoningDelta:
		t.sayLive(wire.ThoughtChunk, p.MessageID, p.Delta)
	case event.ToolInputStart:
		delete(t.closed, p.ToolCallID) // a start is never late, so the id is in use again
		t.draft(p, now)
	case event.ToolInputDelta, event.ToolInputEnd:
		t.draft(p, now)
	case event.ToolCallWhole:
		t.commit(p.ToolCallID, p.Name, p.Arguments)
	}
}

func (t *thread) send(update wire.Update) {
	if !t.hidden {
		t.m.send(t.id, update)
	}
}

// dropDrafts fails the calls that the model began and now never will commit.
func (t *thread) dropDrafts() {
	for _, c := range t.openCards() {
		if !c.committed {
			c.abandon("The model did not finish this call, so it did not run.")
		}
	}
}

// endTurn leaves nothing open in the editor, and nothing of the turn in memory.
func (t *thread) endTurn(reason event.Reason) {
	if t.parent == nil {
		t.m.release()
		t.m.endChildren()
	}
	t.dropDrafts()
	for _, c := range t.openCards() {
		c.abandon("The turn ended before this did.")
	}
	if t.compaction != "" {
		t.endCompaction(event.CompactionEnd{CompactionID: t.compaction, Status: event.StatusCancelled})
	}
	clear(t.closed)
	clear(t.folded)
	t.report(idle(reason))
	t.ended = true
}

// openCards returns them oldest first.
func (t *thread) openCards() []*card {
	return slices.SortedFunc(maps.Values(t.open), func(a, b *card) int { return cmp.Compare(a.order, b.order) })
}

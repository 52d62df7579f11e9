package mapping

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// aside opens a card for something that is not a tool call. Its title is plain text.
func (t *thread) aside(key, title string) *card {
	c := t.newCard(key)
	c.committed = true
	c.look.kind, c.look.title = wire.KindOther, t.m.titleText(wire.KindOther, title)
	return c
}

// notify uses a message only where a card would not be read, as it could pass for the model's words.
func (t *thread) notify(notice event.Notice, seq int64) {
	title := cmp.Or(oneLine(notice.Title), "Notice")
	switch {
	case t.hidden:
		t.note(escape(title))
	case t.m.client.Notices:
		severity := cmp.Or(notice.Severity, event.Info)
		t.send(wire.Notice{Severity: string(severity), Title: cmp.Or(notice.Title, title), Description: notice.Detail})
	case t.m.client.FoldedCards:
		t.m.serial++
		t.sayLive(wire.AgentChunk, fmt.Sprintf("notice-%d-%d", seq, t.m.serial), quoted(notice))
	default:
		c := t.aside(fmt.Sprintf("notice-%d-%d", seq, t.m.serial), title)
		c.setContent(plainText(notice.Detail)...)
		if title != notice.Title { // it was clipped
			c.setContent(append(plainText(notice.Title), c.look.content...)...)
		}
		c.close(wire.ToolCompleted, wire.TerminalMeta{})
	}
}

// quoted sets a notice apart from the reply around it. It is not escaped, since these editors show Markdown's source.
func quoted(notice event.Notice) string {
	var out strings.Builder
	for line := range strings.Lines("sluice: " + endLine(notice.Title) + notice.Detail) {
		out.WriteString("> " + flat(line) + "\n")
	}
	return "\n\n" + out.String() + "\n"
}

func (m *Mapper) retryNotice(failed event.AttemptFailed) event.Notice {
	title := "Retrying"
	if wait := (time.Duration(failed.RetryInMs) * time.Millisecond).Round(100 * time.Millisecond); wait > 0 {
		title += " in " + wait.String()
	}
	why := cmp.Or(failed.Message, failed.Code, "the request failed")
	notice := event.Notice{Severity: event.Warning, Title: oneLine(title + ": " + why)}
	notice.Detail = fmt.Sprintf("Attempt %d failed: %s", failed.Attempt, why)
	if m.client.FoldedCards && strings.HasSuffix(notice.Title, why) { // a quotation shows both
		notice.Detail = fmt.Sprintf("Attempt %d failed.", failed.Attempt)
	}
	if failed.Discarded != "" {
		notice.Detail += "\nThe unfinished reply above was discarded."
	}
	return notice
}

func (t *thread) beginCompaction(id string) {
	if t.m.client.Compaction {
		t.compaction = id
		t.send(wire.CompactionUpdate{ID: t.qualify(id), Status: "in_progress"})
		return
	}
	c := t.compactionCard(id)
	c.look.status = wire.ToolInProgress
	c.flush()
}

func (t *thread) endCompaction(end event.CompactionEnd) {
	completed := end.Status == event.StatusCompleted
	if !completed {
		end.Summary = "" // whatever had streamed is not in use
	}
	switch {
	case t.m.client.Compaction:
		t.compaction = ""
		t.send(wire.CompactionUpdate{ID: t.qualify(end.CompactionID), Status: string(end.Status), Summary: end.Summary, Error: end.Error})
	case completed:
		c := t.compactionCard(end.CompactionID)
		c.setContent(markdown(end.Summary)...)
		c.close(wire.ToolCompleted, wire.TerminalMeta{})
	default:
		t.compactionCard(end.CompactionID).abandon(cmp.Or(end.Error, "Stopped. Nothing was changed."))
	}
}

func (t *thread) compactionCard(id string) *card {
	key := "compaction-" + id
	if c := t.open[key]; c != nil {
		return c
	}
	c := t.aside(key, "Compact the conversation")
	c.look.kind = wire.KindThink
	return c
}

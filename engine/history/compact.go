package history

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/engine/llm"
)

// maxRetained bounds, in bytes, the results that outlive a compaction.
const maxRetained = 16 << 10

// A Cut divides the history for a compaction.
type Cut struct {
	// KeepFrom is the seq of the first message that stays word for word.
	KeepFrom int64
	// Old are the messages before that, which the summary must cover.
	Old []llm.Message
	// Frees estimates the tokens that would go, an earlier summary not counted.
	Frees int
}

// Cut finds where to compact during a turn, so that recent steps of at most
// keep tokens stay. A call is never parted from its result.
func (h *History) Cut(turn string, keep int) Cut {
	total := 0
	for _, entry := range h.entries {
		total += entry.size()
	}
	keep = min(keep, h.Estimate(total/2))

	at, kept := len(h.entries), 0
	for i := len(h.entries) - 1; i > 0; i-- {
		if !h.entries[i].pinned(turn) {
			kept += h.entries[i].size()
		}
		if h.Estimate(kept) > keep {
			break
		}
		if h.entries[i].Role != llm.Tool {
			at = i
		}
	}
	// A prompt shares its seq with the notes before it, and KeepFrom cannot part them.
	for at > 0 && at < len(h.entries) && h.entries[at-1].seq == h.entries[at].seq {
		at--
	}

	cut, freed := Cut{KeepFrom: math.MaxInt64}, 0
	if at < len(h.entries) {
		cut.KeepFrom = h.entries[at].seq
	} else if at > 0 {
		cut.KeepFrom = h.entries[at-1].seq + 1
	}
	for _, entry := range h.entries[:at] {
		cut.Old = append(cut.Old, entry.Message)
		if !entry.pinned(turn) && entry.seq != summarySeq {
			freed += entry.size()
		}
	}
	cut.Frees = h.Estimate(freed)
	return cut
}

// TokensAfter estimates the next request if the compaction were to end so.
func (h *History) TokensAfter(turn string, end event.CompactionEnd) int {
	after := *h
	after.compact(event.Event{TurnID: turn}, end)
	return after.Tokens()
}

// Floor estimates the tokens that no compaction during the turn can remove.
// It errs low: dense results must not make the instructions seem too large.
func (h *History) Floor(turn string) int {
	after := *h
	after.compact(event.Event{TurnID: turn}, event.CompactionEnd{KeepFrom: math.MaxInt64})
	return min(after.Tokens(), after.size()/4)
}

// summarySeq sorts a summary before everything that any later cut can keep.
const summarySeq = 0

// pinned reports whether the entry is the user's words in the running turn.
func (e *entry) pinned(turn string) bool { return e.prompt && e.turn == turn }

// compact replaces h's fields and changes nothing that they point to.
func (h *History) compact(e event.Event, end event.CompactionEnd) {
	summary := llm.Block{Kind: llm.Text, Text: Note(h.retell(end))}
	entries := []*entry{{Message: llm.Message{Role: llm.User, Blocks: []llm.Block{summary}}, seq: summarySeq}}
	h.open, h.callIDs = map[string]slot{}, map[string]bool{}
	sent := len(h.Images())
	for _, entry := range h.entries {
		if entry.seq < end.KeepFrom && !entry.pinned(e.TurnID) {
			continue
		}
		entries = append(entries, entry)
		for _, block := range entry.Blocks {
			h.callIDs[block.CallID] = true
		}
	}
	// The cached prefix is lost anyway, so the head can catch up.
	h.entries, h.opening, h.reply, h.results = entries, h.latest, nil, nil
	h.pending = slices.DeleteFunc(slices.Clone(h.pending), func(note string) bool { return strings.HasPrefix(note, noteProject) })
	h.toldPlanning = h.toldPlanning && !h.planning
	h.sendOnly(sent)
	h.meter = meter{density: h.meter.density}
}

// retell adds to a summary what must not depend on the summariser's care.
func (h *History) retell(end event.CompactionEnd) string {
	var text strings.Builder
	text.WriteString("The conversation so far was compacted into this summary. Earlier requests are done unless it says otherwise.\n\n" + end.Summary)
	if len(h.todos) > 0 {
		text.WriteString("\n\nYour todo list:")
		for _, todo := range h.todos {
			fmt.Fprintf(&text, "\n- [%s] %s", todo.Status, todo.Content)
		}
	}
	room := min(maxRetained, end.Window/2) // in bytes, so about an eighth of the window
	for _, result := range slices.Backward(h.retained) {
		traits, heading := h.tools.Traits(result.Name), "A result of %s:"
		if traits.Kind == event.ToolRead {
			heading = "A %s that you loaded:"
		}
		if !traits.Pinned {
			if len(result.Text) > room {
				continue
			}
			room -= len(result.Text)
		}
		fmt.Fprintf(&text, "\n\n"+heading+"\n%s", result.Name, result.Text)
	}
	return text.String()
}

// retain keeps a result for after a compaction, if its tool asks for that.
func (h *History) retain(tool, text string) {
	traits := h.tools.Traits(tool)
	if traits.Pinned {
		h.retained = slices.DeleteFunc(h.retained, func(b llm.Block) bool { return b.Name == tool })
	}
	if traits.Retained && !slices.ContainsFunc(h.retained, func(b llm.Block) bool { return b.Text == text }) {
		h.retained = append(h.retained, llm.Block{Name: tool, Text: text})
	}
}

package history

import (
	"path/filepath"
	"slices"

	"sluice/engine/event"
	"sluice/engine/llm"
)

// stubSize is about what a stub takes. A result under twice that is not worth one.
const stubSize = 200

// A Result is one that a prune could replace.
type Result struct {
	CallID, Text string
	// File is the name, within the prune's folder, by which its stub would point to it.
	File string
}

// Prunable lists the results before the latest keep tokens, and estimates what stubs in their place would free.
// It passes over those that outlive a compaction, and those that the model has yet to see.
func (h *History) Prunable(keep int) (results []Result, frees int) {
	since, seen := 0, false
	for _, entry := range slices.Backward(h.entries) {
		since += entry.size()
		if seen = seen || entry.Role == llm.Assistant; !seen || h.Estimate(since) <= keep {
			continue
		}
		for i, id := range slices.Backward(entry.calls) {
			block := entry.Blocks[i]
			if size := len(block.Text) + len(block.Images)*imageSize; id != "" && size > 2*stubSize && !h.tools.Traits(block.Name).Retained {
				results, frees = append(results, Result{id, block.Text, prunedFile(id)}), frees+size-stubSize
			}
		}
	}
	slices.Reverse(results)
	return results, h.Estimate(frees)
}

func prunedFile(callID string) string { return callID + ".txt" }

// TokensAfterPrune estimates the next request if the prune were made.
func (h *History) TokensAfterPrune(p event.Prune) int {
	after := *h
	after.entries = make([]*entry, len(h.entries))
	for i, e := range h.entries {
		after.entries[i] = &entry{Message: llm.Message{Blocks: slices.Clone(e.Blocks)}, calls: slices.Clone(e.calls)}
	}
	after.prune(p)
	return after.Tokens()
}

func (h *History) prune(p event.Prune) {
	sent := len(h.Images())
	h.dropImages(p.Images, imageAged)
	pruned := make(map[string]bool, len(p.Results))
	for _, id := range p.Results {
		pruned[id] = true
	}
	for _, entry := range h.entries {
		for i, id := range entry.calls {
			if !pruned[id] {
				continue
			}
			block := &entry.Blocks[i]
			stub := "[Cleared to save room; the whole is in " + filepath.Join(p.Dir, prunedFile(id)) + "]"
			if len(block.Images) > 0 {
				stub = joinParagraphs(stub, imageAged)
			}
			block.Text, block.Images, entry.calls[i] = stub, nil, ""
		}
	}
	h.sendOnly(sent)
}

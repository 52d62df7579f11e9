package recovery

import (
	"os"
	"path/filepath"
	"slices"

	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/ledger"
)

// A prune costs the provider's cache from its first change on, so each is made rarely and takes much.

// Anthropic takes smaller images past the twentieth, and Gemini no request over 20 MB.
const (
	maxImages     = 20
	maxImageBytes = 16 << 20
)

// pruneImages takes out the oldest images if there are too many, down to half the limits.
// Those of the last message that has any stay if they can.
func (r *Recovery) pruneImages(window int) {
	images := r.images()
	kept, size, total := 0, 0, 0
	for _, image := range images {
		total += image.Size
	}
	if len(images) <= maxImages && total <= maxImageBytes {
		return
	}
	for _, image := range slices.Backward(images) {
		share := 2
		if image.Latest {
			share = 1
		}
		if size += image.Size; kept >= maxImages/share || size > maxImageBytes/share {
			break
		}
		kept++
	}
	r.prune(event.Prune{Images: len(images) - kept, Window: window})
}

// pruneResults replaces old results with stubs, if that makes a summary needless for a good while.
// If it would not, the conversation is left as the provider has it cached, for the summary's request.
func (r *Recovery) pruneResults(window int) bool {
	var frees int
	results := ledger.Read(r.Ledger, func(h *history.History) (results []history.Result) {
		results, frees = h.Prunable(recent(window) / 2) // less than a summary keeps, as all that the model said stays too
		return results
	})
	if frees < window/10 || r.Ledger.Tokens()-frees > threshold(window)*2/3 {
		return false
	}
	prune, err := save(r.Scope.OutputDir(), results)
	if err != nil {
		r.Scope.Warn("Old results could not be saved, so they will be summarised", err.Error())
		return false
	}
	prune.Window = window
	r.prune(prune)
	return true
}

func (r *Recovery) prune(prune event.Prune) {
	prune.Used = ledger.Read(r.Ledger, func(h *history.History) int { return h.TokensAfterPrune(prune) })
	r.Ledger.Emit(prune)
}

// save puts the whole of each result where its stub will point.
func save(outputDir string, results []history.Result) (prune event.Prune, err error) {
	if err := os.MkdirAll(outputDir, 0o700); err != nil {
		return prune, err
	}
	if prune.Dir, err = os.MkdirTemp(outputDir, ""); err != nil { // subagents use the same call ids
		return prune, err
	}
	for _, result := range results {
		if err := os.WriteFile(filepath.Join(prune.Dir, result.File), []byte(result.Text), 0o600); err != nil {
			return prune, err
		}
		prune.Results = append(prune.Results, result.CallID)
	}
	return prune, nil
}

package shell

import (
	"fmt"
	"strings"
	"time"

	"sluice/tools/internal/runes"
)

// The editor is shown the first liveBudget bytes as they come, and after that
// the latest trickleSize bytes once in trickleEvery. Nobody can read a flood,
// and showing it all would stall the editor.
const (
	liveBudget   = 256 << 10
	trickleSize  = 4 << 10
	trickleEvery = time.Second
)

// A liveBuffer holds the output that the editor has yet to be shown.
type liveBuffer struct {
	spent   int    // of the budget
	head    []byte // within the budget
	skipped int64  // bytes dropped between head and tail
	tail    []byte
}

// add takes whole characters, and reports whether any can be shown at once.
func (f *liveBuffer) add(p []byte) bool {
	within := p
	if room := liveBudget - f.spent; len(p) > room {
		within = runes.Whole(p[:room])
	}
	f.spent = min(f.spent+len(p), liveBudget)
	f.head = append(f.head, within...)
	f.tail = append(f.tail, p[len(within):]...)
	if len(f.tail) > trickleSize {
		kept := runes.Tail(f.tail, trickleSize)
		f.skipped += int64(len(f.tail) - len(kept))
		f.tail = append(f.tail[:0], kept...)
	}
	return len(within) > 0
}

// next removes and returns what is to be shown, as valid UTF-8.
func (f *liveBuffer) next(withTail bool) string {
	text := f.head
	f.head = nil
	if withTail {
		if f.skipped > 0 {
			text = fmt.Appendf(text, "\n[... %d bytes not shown ...]\n", f.skipped)
		}
		text = append(text, f.tail...)
		f.skipped, f.tail = 0, f.tail[:0]
	}
	return strings.ToValidUTF8(string(text), "?")
}

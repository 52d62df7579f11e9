package shell

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// The editor is shown the first liveBudget bytes as they come, and after that
// the latest trickleSize bytes once in trickleEvery. Nobody can read a flood,
// and showing it all would stall the editor.
const (
	liveBudget   = 256 << 10
	trickleSize  = 4 << 10
	trickleEvery = time.Second
)

// A feed holds the output that the editor has yet to be shown.
type feed struct {
	spent   int    // of the budget
	head    []byte // within the budget
	skipped int64  // bytes dropped between head and tail
	tail    []byte
}

// add takes whole characters, and reports whether any can be shown at once.
func (f *feed) add(p []byte) bool {
	within := p
	if room := liveBudget - f.spent; len(p) > room {
		within = wholeCharacters(p[:room])
	}
	f.spent = min(f.spent+len(p), liveBudget)
	f.head = append(f.head, within...)
	f.tail = append(f.tail, p[len(within):]...)
	if cut := len(f.tail) - trickleSize; cut > 0 {
		for i := 1; i < utf8.UTFMax && !utf8.RuneStart(f.tail[cut]); i++ {
			cut++
		}
		f.skipped += int64(cut)
		f.tail = append(f.tail[:0], f.tail[cut:]...)
	}
	return len(within) > 0
}

// next removes and returns what is to be shown, as valid UTF-8.
func (f *feed) next(withTail bool) string {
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

// wholeCharacters returns p without an unfinished character at its end.
func wholeCharacters(p []byte) []byte {
	for i := len(p) - 1; i >= max(len(p)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return p[:i]
		}
	}
	return p
}

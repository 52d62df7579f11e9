package workspace

import (
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// buffers tells why a buffer differs from its file, which no editor says. Either the
// user has typed in it, or it is outdated: the file was changed beneath it, typing or no.
// Taking an outdated buffer for typing would undo that change. The other mistake
// costs less, as the buffer is then left alone and the editor warns on saving it.
type buffers struct {
	mu       sync.Mutex
	bases    map[string]base // by real path
	turn     int             // counts the user's turns
	commands []span
}

// A base is the saved text from which a buffer was last known to descend.
type base struct {
	text     string
	outdated bool
	turn     int // in which that was found
}

type span struct{ from, to time.Time }

// clockLag is how far the clock that stamps files may be behind the system's.
const clockLag = 20 * time.Millisecond

// outdated judges a buffer against the saved text, both as [plain] gives them.
func (b *buffers) outdated(file *File, buffer, saved string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	old, known := b.bases[file.Real]
	var outdated bool
	switch {
	case !file.Exists && (buffer == "" || buffer == old.text && !old.outdated): // at most what is left of a deleted file
		return false
	case !file.Exists: // typed, and never saved
		old.text, outdated = buffer, true
	case buffer == saved, known && old.text == saved:
	case !known:
		old.text, outdated = buffer, b.commandWrote(file.Real)
	case buffer == old.text:
		outdated = true
	default: // both have changed, and the buffer descends from the text that it is nearer to
		fromOld, fromSaved := distance(old.text, buffer), distance(saved, buffer)
		outdated = fromOld < fromSaved || fromOld == fromSaved && (old.outdated || b.commandWrote(file.Real))
	}
	if outdated {
		saved = old.text
	}
	if b.bases == nil {
		b.bases = map[string]base{}
	}
	b.bases[file.Real] = base{saved, outdated, b.turn}
	return outdated
}

// foundOutdated reports whether a buffer has been judged outdated in this turn.
func (b *buffers) foundOutdated(path string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.bases[path].outdated && b.bases[path].turn == b.turn
}

func (b *buffers) nextTurn() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.turn++
}

func (b *buffers) commandRan(from, to time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.commands = append(b.commands, span{from.Add(-clockLag), to})
}

func (b *buffers) commandWrote(path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(b.commands, func(s span) bool {
		return !info.ModTime().Before(s.from) && !info.ModTime().After(s.to)
	})
}

// distance counts the lines that one text has and the other lacks.
func distance(a, b string) (lines int) {
	surplus := map[string]int{}
	for line := range strings.SplitSeq(a, "\n") {
		surplus[line]++
	}
	for line := range strings.SplitSeq(b, "\n") {
		surplus[line]--
	}
	for _, n := range surplus {
		lines += max(n, -n)
	}
	return lines
}

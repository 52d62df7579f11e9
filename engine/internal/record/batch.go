package record

import (
	"slices"
	"unicode/utf8"

	"sluice/engine/event"
)

// Sizes in bytes of JSON. They keep every line, in the journal and to the editor, well under 4 MiB.
const (
	// maxChange is the most text that a change may have and stay in the journal.
	maxChange = 256 << 10
	// maxText is the most that all the changes of one call may have there.
	maxText = 512 << 10
	// maxEvent is the most that the changes of one event may take, with their paths and hashes.
	maxEvent = 1 << 20
	// fields is about what a change takes besides its path and its text.
	fields = 250
)

// A batch gathers the changes of one call or hook, in the form that the journal is to have.
type batch struct {
	changes []event.Change
	record  event.Record
	news    []string // for the model
	text    int      // how much its changes have
}

// fits reports whether a change's text may stay in it, and then counts that text.
func (b *batch) fits(change event.Change) bool {
	if len(change.Old)+len(change.New) > maxChange {
		return false
	}
	size := textSize(change)
	if size > maxChange || b.text+size > maxText {
		return false
	}
	b.text += size
	return true
}

func textSize(change event.Change) int { return jsonSize(change.Old) + jsonSize(change.New) }

// jsonSize is the most that text takes in JSON, as it is or decoded.
func jsonSize[T ~string](text T) int {
	size := len(text)
	if !utf8.ValidString(string(text)) {
		size *= 3
	}
	for _, c := range []byte(text) {
		switch {
		case c == '\n', c == '\r', c == '\t', c == '"', c == '\\':
			size++
		case c < ' ':
			size += len(`u0000`)
		}
	}
	return size
}

// split parts changes into those of each event. There is always one part.
func split(changes []event.Change) (parts [][]event.Change) {
	start, size := 0, 0
	for i, change := range changes {
		own := fields + jsonSize(change.Path) + textSize(change)
		if size += own; size > maxEvent && i > start {
			parts, start, size = append(parts, changes[start:i]), i, own
		}
	}
	return append(parts, changes[start:])
}

// Preview bounds changes that are only to be shown, as in an ask. What it leaves out is stored nowhere.
func Preview(changes []event.Change) []event.Change {
	var b batch
	changes = slices.Clone(changes)
	for i, change := range changes {
		if !b.fits(change) {
			changes[i] = withoutText(change)
		}
	}
	return changes
}

package workspace

import (
	"cmp"
	"strings"

	"sluice/engine/event"
	"sluice/tools/builtin/internal/hunk"
	"sluice/tools/builtin/internal/text"
)

// wholeFile is the size up to which an edit's change holds the file whole.
const wholeFile = 8 << 10

// Changes records the edit.
func (e Edit) Changes() []event.Change {
	return Changes(e.From.Known, e.From.Encoding, e.From.State, e.To, wholeFile)
}

// Changes returns what takes a file from one content to another: a change for each
// hunk or, if neither content is longer than whole, a single one that holds both.
func Changes(path, declared string, from, to State, whole int) (changes []event.Change) {
	if from.equal(to) {
		return nil
	}
	change := event.Change{Path: path, After: from.Hash()}
	switch {
	case !to.Exists:
		change.Perm = uint32(from.Perm)
	case !from.Exists:
		change.Perm = uint32(to.Perm)
	}
	encoding := text.EncodingOf(cmp.Or(to.Content, from.Content), declared)
	if !text.IsUTF8(encoding) {
		change.Encoding = encoding
	}
	before, after := from.Content, to.Content
	hunks := []hunk.Hunk{{OldEnd: len(before), NewEnd: len(after)}}
	// UTF-16 stays whole, as its lines cannot be found byte by byte.
	if from.Exists && to.Exists && max(len(before), len(after)) > whole && !text.IsUTF16(encoding) {
		hunks = hunk.Split(before, after)
	}
	for _, h := range hunks {
		change.Line += strings.Count(after[change.Offset:h.NewStart], "\n")
		change.Offset, change.Old, change.New = h.NewStart, piece(before, h.OldStart, h.OldEnd), piece(after, h.NewStart, h.NewEnd)
		change.Before, change.After = change.After, hashOf(after[:h.NewEnd], before[h.OldEnd:])
		if !to.Exists {
			change.After = ""
		}
		changes = append(changes, change)
	}
	return changes
}

// piece copies part of a file, so that a small change does not keep a large file in memory.
func piece(content string, start, end int) event.Bytes {
	if end-start == len(content) {
		return event.Bytes(content)
	}
	return event.Bytes(strings.Clone(content[start:end]))
}

// Line is the first line that the edit changes, or 0 if it makes or deletes the file.
func (e Edit) Line() int {
	if !e.From.Exists || !e.To.Exists {
		return 0
	}
	head, _ := text.Shared(e.From.Content, e.To.Content)
	return text.LineAt(e.From.Content, head)
}

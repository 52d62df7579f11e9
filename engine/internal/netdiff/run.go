package netdiff

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"sluice/engine/event"
)

// A hunk is a stretch of a file as it was and as it is, in whole lines.
type hunk struct {
	// offset and line count the bytes and the lines that now lie before it. Version 0.1.0 recorded no line.
	offset, line int
	old, new     string
}

func (h hunk) end() int { return h.offset + len(h.new) }

// A run is the sum of changes with nobody else's edit between them. Its hunks are in order, and apart.
type run []hunk

func (r run) size() (size int) {
	for _, h := range r {
		size += len(h.old) + len(h.new)
	}
	return size
}

// add makes one hunk of a change and the hunks that it touches.
func (r *run) add(change event.Change) {
	hunks, start, end := *r, change.Offset, change.Offset+len(change.Old)
	first, last := 0, 0
	for _, h := range hunks {
		if h.end() < start {
			first++
		}
		if h.offset <= end {
			last++
		}
	}
	touched, joined := hunks[first:last], hunk{offset: start, line: change.Line}
	var head, tail string
	if len(touched) > 0 {
		if h := touched[0]; h.offset < start {
			head, joined.offset, joined.line = h.new[:start-h.offset], h.offset, h.line
		}
		if h := touched[len(touched)-1]; h.end() > end {
			tail = h.new[end-h.offset:]
		}
	}
	var old strings.Builder
	between, done := head+string(change.Old)+tail, 0
	for _, h := range touched {
		old.WriteString(between[done : h.offset-joined.offset])
		old.WriteString(h.old)
		done = h.end() - joined.offset
	}
	joined.old, joined.new = old.String()+between[done:], head+string(change.New)+tail

	lines := strings.Count(string(change.New), "\n") - strings.Count(string(change.Old), "\n")
	for i := last; i < len(hunks); i++ {
		if hunks[i].offset += len(change.New) - len(change.Old); hunks[i].line > 0 {
			hunks[i].line += lines
		}
	}
	*r = slices.Replace(hunks, first, last, joined)
}

// join makes one run of a file's several, for showing. With offsets of no use, an
// edit is made again in an earlier hunk that has its text, and otherwise stands alone.
func (f *file) join() (joined run) {
	runs := f.runs
	if f.after == "" { // the last has all that was deleted
		runs = runs[len(runs)-1:]
	}
	for _, r := range runs {
		earlier := len(joined)
		for _, h := range r {
			if earlier > 0 {
				h = joined[:earlier].absorb(h)
			}
			joined = append(joined, h)
		}
	}
	return slices.DeleteFunc(joined, func(h hunk) bool { return h.old == h.new })
}

// absorb takes over those of a hunk's edits that it has a place for, and returns the rest.
func (r run) absorb(h hunk) hunk {
	var taken []udiff.Edit
	for _, edit := range udiff.Lines(h.old, h.new) {
		above := h.old[strings.LastIndexByte(h.old[:max(edit.Start-1, 0)], '\n')+1 : edit.Start]
		below := h.old[edit.End:]
		if i := strings.IndexByte(below, '\n'); i >= 0 {
			below = below[:i+1]
		}
		old := h.old[edit.Start:edit.End]
		if r.replace(above, old, edit.New, below) || old != "" && (r.replace(above, old, edit.New, "") || r.replace("", old, edit.New, below)) {
			taken = append(taken, edit)
		}
	}
	h.old, _ = udiff.Apply(h.old, taken) // they are the library's own edits of this text
	return h
}

// replace changes lines between the given neighbours, if they are in just one place.
func (r run) replace(above, old, fresh, below string) bool {
	wanted, count := "\n"+above+old+below, 0
	var found *hunk
	for i := range r {
		if n := strings.Count("\n"+r[i].new, wanted); n > 0 {
			found, count = &r[i], count+n
		}
	}
	if count != 1 || wanted == "\n" {
		return false
	}
	found.new = strings.Replace("\n"+found.new, wanted, "\n"+above+fresh+below, 1)[1:]
	return true
}

// Package hunk finds the places in which two texts differ.
package hunk

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"sluice/tools/builtin/internal/text"
)

// A Hunk is a stretch of the old text and the stretch of the new one that takes its place, in bytes.
type Hunk struct{ OldStart, OldEnd, NewStart, NewEnd int }

const (
	contextLines = 3
	// Each hunk costs a hash of the whole file, so a larger file gets fewer: as
	// many as hashBudget bytes allow, between these two.
	hashBudget         = 128 << 20
	minHunks, maxHunks = 8, 256
	// rounds bounds how often a stretch is compared again. One round finds about a hundred changed lines.
	rounds = 6
)

// Split returns the hunks in order. They are whole lines, with context, and do not overlap.
func Split(before, after string) []Hunk {
	var hunks []Hunk
	for _, h := range compare(before, after, withoutMargins(before, after), rounds) {
		h = withContext(before, h)
		if last := len(hunks) - 1; last >= 0 && h.OldStart <= hunks[last].OldEnd {
			hunks[last].OldEnd, hunks[last].NewEnd = h.OldEnd, h.NewEnd
		} else {
			hunks = append(hunks, h)
		}
	}
	return joinNearest(hunks, min(max(hashBudget/(len(after)+1), minHunks), maxHunks))
}

// withoutMargins is all but the whole lines with which both texts begin and end.
func withoutMargins(before, after string) Hunk {
	head, tail := text.Shared(before, after)
	head = strings.LastIndexByte(before[:head], '\n') + 1
	rest := before[len(before)-tail:]
	if !endsLine(before[:len(before)-tail]) || !endsLine(after[:len(after)-tail]) {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return Hunk{head, len(before) - len(rest), head, len(after) - len(rest)}
}

func endsLine(s string) bool { return s == "" || s[len(s)-1] == '\n' }

// compare narrows a hunk down to the lines that differ. The library searches
// from both ends and gives up on the middle, so that is compared again.
func compare(before, after string, within Hunk, rounds int) (hunks []Hunk) {
	if rounds == 0 || within.OldStart == within.OldEnd || within.NewStart == within.NewEnd {
		return []Hunk{within}
	}
	shift := within.NewStart - within.OldStart
	for _, edit := range udiff.Lines(before[within.OldStart:within.OldEnd], after[within.NewStart:within.NewEnd]) {
		start, end := within.OldStart+edit.Start, within.OldStart+edit.End
		h := Hunk{start, end, start + shift, start + shift + len(edit.New)}
		shift = h.NewEnd - h.OldEnd
		if h == within {
			return []Hunk{within}
		}
		hunks = append(hunks, compare(before, after, h, rounds-1)...)
	}
	return hunks
}

// withContext widens a hunk. Where that reaches another, the two are joined, so its new ends need hold only if it does not.
func withContext(before string, h Hunk) Hunk {
	start, rest := h.OldStart, before[h.OldEnd:]
	for range contextLines {
		start = strings.LastIndexByte(before[:max(start-1, 0)], '\n') + 1
		_, rest, _ = strings.Cut(rest, "\n")
	}
	end := len(before) - len(rest)
	return Hunk{start, end, h.NewStart - (h.OldStart - start), h.NewEnd + (end - h.OldEnd)}
}

// joinNearest closes the smallest gaps until there are at most limit hunks.
func joinNearest(hunks []Hunk, limit int) []Hunk {
	if len(hunks) <= limit {
		return hunks
	}
	gaps := make([]int, len(hunks)-1)
	for i := range gaps {
		gaps[i] = hunks[i+1].OldStart - hunks[i].OldEnd
	}
	widest := slices.Sorted(slices.Values(gaps))[len(gaps)-limit]
	joined := hunks[:1]
	for i, h := range hunks[1:] {
		if last := &joined[len(joined)-1]; gaps[i] <= widest {
			last.OldEnd, last.NewEnd = h.OldEnd, h.NewEnd
		} else {
			joined = append(joined, h)
		}
	}
	return joined
}

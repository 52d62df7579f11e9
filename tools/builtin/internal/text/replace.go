package text

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/tools"
)

// A Splice puts New in the place of the bytes from Start to End.
type Splice struct {
	Start, End int
	New        string
}

// Apply makes splices, which are in order and count their offsets in LF(s).
// New lines end like the line that they land on; all other lines keep their ends.
func Apply(s string, splices []Splice) string {
	var out strings.Builder
	at, seen := 0, 0 // one place, in s and in LF(s)
	advance := func(to int) {
		for ; seen < to; at, seen = at+1, seen+1 {
			if strings.HasPrefix(s[at:], "\r\n") {
				at++
			}
		}
	}
	lineEnd := -1 // the next "\n", or the last
	last := strings.LastIndexByte(s, '\n')
	for _, splice := range splices {
		from := at
		advance(splice.Start)
		out.WriteString(s[from:at])
		if lineEnd < at && at <= last {
			lineEnd = at + strings.IndexByte(s[at:], '\n')
		} else if at > last {
			lineEnd = last
		}
		if lineEnd > 0 && s[lineEnd-1] == '\r' {
			splice.New = strings.ReplaceAll(LF(splice.New), "\n", "\r\n")
		}
		out.WriteString(splice.New)
		advance(splice.End)
	}
	return out.String() + s[at:]
}

// Replace puts replacement in the place of old, which is not empty and must occur
// once unless all is set. An LF in old matches either line end. If old spells out
// a CRLF that s has, both are taken to the letter.
func Replace(s, old, replacement string, all bool) (result string, count int, err error) {
	view, literal := s, strings.Contains(old, "\r") && strings.Contains(s, old)
	if !literal {
		view = LF(s)
		if strings.Contains(old, "\r\n") {
			old, replacement = LF(old), LF(replacement)
		}
	}
	first := strings.Index(view, old)
	switch {
	case first < 0:
		return "", 0, ErrNotFound
	case !all && strings.Contains(view[first+1:], old):
		return "", 0, tools.Advise(errors.New("old_string occurs more than once"), "add surrounding lines, or set replace_all. Matches begin at:\n"+occurrences(view, old))
	}
	count = strings.Count(view, old)
	if size := len(s) + count*(len(replacement)-len(old)); size > MaxSize {
		return "", 0, ErrTooLarge
	}
	if literal || !strings.Contains(s, "\r\n") {
		return strings.ReplaceAll(s, old, replacement), count, nil
	}
	// What the two share is left alone, so that mixed line ends survive in it.
	head, tail := Shared(old, replacement)
	splices := make([]Splice, count)
	for i, at := 0, 0; i < count; i, at = i+1, at+len(old) {
		at += strings.Index(view[at:], old)
		splices[i] = Splice{at + head, at + len(old) - tail, replacement[head : len(replacement)-tail]}
	}
	return Apply(s, splices), count, nil
}

// CutsRun reports whether the first match of old begins or ends within a word, a number or a run of blanks.
func CutsRun(s, old string) bool {
	before, after, found := strings.Cut(LF(s), LF(old))
	return found && (oneRun(before, old) || oneRun(old, after))
}

func oneRun(left, right string) bool {
	word := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	return word(last) && word(first) || strings.ContainsRune(blanks, last) && strings.ContainsRune(blanks, first)
}

// ErrNotFound says that the text to replace is not there.
var ErrNotFound = errors.New("old_string was not found")

// MaxSize is the largest file that is held in memory, and so can be changed.
const MaxSize = 16 << 20

// ErrTooLarge refuses a file over [MaxSize].
var ErrTooLarge = errors.New("a file over 16 MiB is too large to change with this tool")

// Shared counts the bytes that a and b have in common at their start, and then at their end.
func Shared(a, b string) (head, tail int) {
	size := min(len(a), len(b))
	for head < size && a[head] == b[head] {
		head++
	}
	for head+tail < size && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// occurrences shows the first few lines of s on which part begins.
func occurrences(s, part string) string {
	const most = 8
	var out strings.Builder
	for at, shown := 0, 0; ; shown++ {
		next := strings.Index(s[at:], part)
		if next < 0 {
			return out.String()
		} else if shown == most {
			return out.String() + "and more"
		}
		at += next
		out.WriteString(Excerpt(s, LineAt(s, at), 1))
		rest, _, _ := strings.Cut(s[at:], "\n")
		at = min(at+len(rest)+1, len(s))
	}
}

// Nearest shows the lines of s that are most like want, as the end of an error
// message. It is empty if none are at all alike.
func Nearest(s, want string) string {
	var wanted [1 << 16]bool
	height := 0
	for line := range strings.Lines(want) {
		trigrams(line, func(hash uint16) { wanted[hash] = true })
		height++
	}
	// A window as high as want slides down s, scoring the trigrams that they share.
	window := make([]int, max(height, 1))
	var number, sum, best, bestEnd int
	for line := range strings.Lines(s) {
		var hits, misses int
		trigrams(line, func(hash uint16) {
			if wanted[hash] {
				hits++
			} else {
				misses++
			}
		})
		score := 100 * hits * hits / max(hits+misses, 1)
		sum += score - window[number%len(window)]
		window[number%len(window)] = score
		if number++; sum > best {
			best, bestEnd = sum, number
		}
	}
	if best == 0 {
		return ""
	}
	const around = 2
	return " The nearest lines are:\n" + Excerpt(s, max(bestEnd-height+1-around, 1), min(height+2*around, 60))
}

func trigrams(line string, yield func(hash uint16)) {
	line = strings.TrimSpace(line)
	for i := 2; i < len(line); i++ {
		yield(uint16(line[i-2])*1021 + uint16(line[i-1])*131 + uint16(line[i]))
	}
}

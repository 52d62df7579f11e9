package patch

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"sluice/engine/event/snippet"
	"sluice/tools"
	"sluice/tools/builtin/internal/text"
)

// Apply makes an update's changes to a file's text. Only removed and added lines
// differ afterwards, however loosely the context matched.
func Apply(s string, hunks []Hunk) (string, error) {
	// An open last line is closed for the work, and opened again after.
	open := s != "" && !strings.HasSuffix(s, "\n")
	if open {
		s += lastLineEnd(s)
	}
	file := newFile(text.LF(s))
	places, err := file.place(hunks)
	if err != nil {
		return "", err
	}
	var splices []text.Splice
	for i, hunk := range hunks {
		splices = append(splices, hunk.splices(file.starts[places[i].line:])...)
	}
	if s = text.Apply(s, splices); open {
		s = strings.TrimSuffix(s, lastLineEnd(s))
	}
	return s, nil
}

func lastLineEnd(s string) string {
	if i := strings.LastIndexByte(s, '\n'); i > 0 && s[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// splices gives one for each run of changed lines, given where the hunk's lines start.
func (h Hunk) splices(starts []int) (splices []text.Splice) {
	var added strings.Builder
	first, at := 0, 0 // the run's first line, and the line after it
	for _, line := range append(slices.Clip(h.Lines), " ") {
		switch line[0] {
		case '+':
			added.WriteString(line[1:] + "\n")
		case '-':
			at++
		default:
			if at > first || added.Len() > 0 {
				splices = append(splices, text.Splice{Start: starts[first], End: starts[at], New: added.String()})
			}
			added.Reset()
			first, at = at+1, at+1
		}
	}
	return splices
}

// old returns the lines that the hunk expects in the file.
func (h Hunk) old() (lines []string) {
	for _, line := range h.Lines {
		if line[0] != '+' {
			lines = append(lines, line[1:])
		}
	}
	return lines
}

// A file is text with LF line ends, to be searched at each level of looseness.
type file struct {
	view
	loose [levels]*view // made when first needed
}

// A view is text whose every line ends in "\n".
type view struct {
	text   string
	starts []int // of each line, and then of the end
}

func newFile(s string) *file { return &file{view: newView(s, 0)} }

func newView(s string, level int) view {
	var out strings.Builder
	starts := []int{0}
	for line := range strings.Lines(s) {
		out.WriteString(loosen(line[:len(line)-1], level))
		out.WriteByte('\n')
		starts = append(starts, out.Len())
	}
	return view{out.String(), starts}
}

const levels = 4

// loosen drops more of a line's detail at each level.
func loosen(line string, level int) string {
	switch level {
	case 0:
		return line
	case 1:
		return strings.TrimRightFunc(line, unicode.IsSpace)
	case 2:
		return strings.TrimSpace(line)
	}
	return strings.Map(plainRune, strings.TrimSpace(line))
}

func plainRune(r rune) rune {
	switch {
	case '‐' <= r && r <= '―', r == '−':
		return '-'
	case '‘' <= r && r <= '‛':
		return '\''
	case '“' <= r && r <= '‟':
		return '"'
	case unicode.IsSpace(r):
		return ' '
	}
	return r
}

// A place is the line, from 0, at which some lines were found, and how loosely.
type place struct{ line, level int }

// find looks for lines between two line numbers, as strictly as will find them.
func (f *file) find(lines []string, from, to int) (place, bool) {
	for level := range levels {
		if line, ok := f.findAt(level, lines, from, to); ok {
			return place{line, level}, true
		}
	}
	return place{}, false
}

func (f *file) findAt(level int, lines []string, from, to int) (int, bool) {
	if from < 0 || from+len(lines) > to {
		return 0, false
	}
	v := &f.view
	if level > 0 {
		if f.loose[level] == nil {
			f.loose[level] = new(newView(f.text, level))
		}
		v = f.loose[level]
	}
	want := newView(strings.Join(lines, "\n")+"\n", level).text
	span := v.text[v.starts[from]:v.starts[to]]
	if strings.HasPrefix(span, want) {
		return from, true
	}
	i := strings.Index(span, "\n"+want)
	line, _ := slices.BinarySearch(v.starts, v.starts[from]+i+1)
	return line, i >= 0
}

// place finds each hunk, onward from the one before.
func (f *file) place(hunks []Hunk) ([]place, error) {
	places := make([]place, len(hunks))
	from, end := 0, len(f.starts)-1
	for i, hunk := range hunks {
		var err error
		if places[i], err = f.placeOne(hunk, from); err != nil {
			return nil, fmt.Errorf("hunk %d: %w", i+1, err)
		}
		from = places[i].line + len(hunk.old())
	}
	// A hunk with nothing to tie it down must not fit twice ahead of the next.
	for i, hunk := range slices.Backward(hunks) {
		if old := hunk.old(); len(old) > 0 && len(hunk.Anchors) == 0 && !hunk.contextOnly() {
			if other, ok := f.findAt(places[i].level, old, places[i].line+1, end); ok {
				return nil, tools.Advise(fmt.Errorf("hunk %d fits at line %d and at line %d", i+1, places[i].line+1, other+1), "add context, or an anchor after @@")
			}
		}
		end = places[i].line
	}
	return places, nil
}

func (h Hunk) contextOnly() bool {
	return !slices.ContainsFunc(h.Lines, func(line string) bool { return line[0] != ' ' })
}

func (f *file) placeOne(hunk Hunk, from int) (place, error) {
	end := len(f.starts) - 1
	after := from // the line after the last anchor
	for _, anchor := range hunk.Anchors {
		if line, ok := f.findAnchor(anchor, after, end); ok {
			from, after = line, line+1 // the hunk may begin with its anchor
		} else if _, passed := f.findAnchor(anchor, 0, after); !passed {
			return place{}, tools.Advise(fmt.Errorf("the anchor %q was not found", snippet.Clip(anchor, 200)), "copy it from the file."+text.Nearest(f.text, anchor))
		}
	}
	old := hunk.old()
	switch {
	case len(old) == 0 && (hunk.AtEnd || len(hunk.Anchors) == 0):
		return place{line: end}, nil
	case len(old) == 0:
		return place{line: after}, nil
	case hunk.AtEnd:
		from = max(from, end-len(old))
	}
	if found, ok := f.find(old, from, end); ok {
		return found, nil
	}
	return place{}, tools.Advise(fmt.Errorf("its context and - lines were not found from line %d on", from+1),
		"hunks go in the file's order."+text.Nearest(f.text, strings.Join(old, "\n")))
}

// findAnchor also takes a part of a line, such as a function's name.
func (f *file) findAnchor(anchor string, from, to int) (int, bool) {
	if found, ok := f.find([]string{anchor}, from, to); ok {
		return found.line, true
	}
	span := f.text[f.starts[from]:f.starts[to]]
	before, _, ok := strings.Cut(span, strings.TrimSpace(anchor))
	return from + strings.Count(before, "\n"), ok
}

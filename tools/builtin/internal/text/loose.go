package text

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"sluice/tools"
)

const blanks = " \t"

// ReplaceLines is for an old that [Replace] did not find. It takes the one run of whole lines
// that differs from old only in blanks or in read's line numbers, and fits the replacement to
// the indentation there. Lines that the replacement repeats stay as the file has them.
func ReplaceLines(s, old, replacement string) (string, error) {
	view := LF(s)
	old, replacement = LF(old), LF(replacement)
	lines, from, to := strings.Split(view, "\n"), splitLines(old), splitLines(replacement)
	starts := findLines(lines, from)
	if bare, ok := withoutNumbers(from); ok && len(starts) == 0 {
		from = bare
		for i, line := range to {
			if _, rest, ok := cutNumber(line); ok {
				to[i] = rest
			}
		}
		starts = findLines(lines, from)
	}
	switch {
	case len(starts) == 0:
		return "", notFound(view, strings.Join(from, "\n"), strings.Join(to, "\n"))
	case len(starts) > 1:
		return "", tools.Advise(fmt.Errorf("%w as it is, and fits more than once if blanks are ignored", ErrNotFound),
			"copy it exactly, or add surrounding lines. Matches begin at:\n"+Excerpt(view, starts[0]+1, 1)+Excerpt(view, starts[1]+1, 1))
	}
	found := lines[starts[0] : starts[0]+len(from)]
	fitted, ok := reindent(from, to, found, indentUnit(lines))
	if !ok {
		return "", tools.Advise(fmt.Errorf("%w with that indentation", ErrNotFound),
			"indent both strings as the file does:\n"+Excerpt(view, starts[0]+1, min(len(found), 60)))
	}
	start := 0
	for _, line := range lines[:starts[0]] {
		start += len(line) + 1
	}
	before, after := strings.Join(found, "\n"), strings.Join(fitted, "\n")
	if start+len(before) < len(view) { // the last line has an end
		if strings.HasSuffix(old, "\n") {
			before += "\n"
		}
		if strings.HasSuffix(replacement, "\n") {
			after += "\n"
		}
	}
	switch {
	case before == after:
		return "", errors.New("old_string matches only if blanks are ignored, and then there is nothing to change")
	case len(s)+len(after)-len(before) > MaxSize:
		return "", ErrTooLarge
	}
	head, tail := Shared(before, after)
	return Apply(s, []Splice{{start + head, start + len(before) - tail, after[head : len(after)-tail]}}), nil
}

func splitLines(s string) []string { return strings.Split(strings.TrimSuffix(s, "\n"), "\n") }

// findLines returns the first two indexes at which want fits, with each run of blanks
// taken as one and those at a line's ends as none. Blank lines alone fit nowhere.
func findLines(lines, want []string) (starts []int) {
	whole, part := squeeze(lines), squeeze(want)
	if strings.Trim(part, "\n") == "" {
		return nil
	}
	for at := 0; len(starts) < 2; at++ {
		next := strings.Index(whole[at:], part)
		if next < 0 {
			break
		}
		at += next
		starts = append(starts, strings.Count(whole[:at], "\n"))
	}
	return starts
}

// squeeze joins lines without their spare blanks, with a line end on both sides of each.
func squeeze(lines []string) string {
	out := []byte{'\n'}
	for _, line := range lines {
		for _, b := range []byte(strings.Trim(line, blanks)) {
			if b != ' ' && b != '\t' {
				out = append(out, b)
			} else if out[len(out)-1] != ' ' {
				out = append(out, ' ')
			}
		}
		out = append(out, '\n')
	}
	return string(out)
}

// withoutNumbers strips consecutive line numbers, if every line has one. It refuses
// text whose own lines begin like that, as a replacement could be read in two ways.
func withoutNumbers(lines []string) (bare []string, ok bool) {
	first, _, _ := cutNumber(lines[0])
	for i, line := range lines {
		number, rest, ok := cutNumber(line)
		if _, _, again := cutNumber(rest); !ok || again || number != first+i {
			return nil, false
		}
		bare = append(bare, rest)
	}
	return bare, true
}

// cutNumber takes off the number that read, or another agent's like tool, puts before a line.
func cutNumber(line string) (number int, rest string, ok bool) {
	line = strings.TrimLeft(line, " ")
	rest = strings.TrimLeft(line, "0123456789")
	number, err := strconv.Atoi(line[:len(line)-len(rest)])
	for _, mark := range []string{"\t", "→"} {
		if rest, ok := strings.CutPrefix(rest, mark); ok && err == nil {
			return number, rest, true
		}
	}
	return 0, "", false
}

// notFound names the likeliest reason that old is not in s.
func notFound(s, old, replacement string) error {
	whole, part := squeeze(splitLines(s)), strings.Trim(squeeze(splitLines(old)), "\n")
	cause := "each of its lines is in the file, but not together in that order"
	switch lines := splitLines(old); {
	case part == "":
		cause = "it is only blanks"
	case strings.Contains(whole, part):
		cause = "its blanks differ from the file's"
	case strings.Contains(Looks(whole), Looks(part)):
		cause = "the file has other quotes, dashes, spaces or accents that look the same"
	case strings.Contains(strings.ToLower(whole), strings.ToLower(part)):
		cause = "it differs in letter case"
	case len(findLines(splitLines(s), splitLines(replacement))) == 1 && !strings.Contains(old, replacement):
		cause = "new_string is there, so the edit may have been made already"
	default:
		present := map[string]bool{}
		for line := range strings.Lines(whole) {
			present[line] = true
		}
		for i, line := range lines {
			// The first and last may be parts of lines.
			key, edge := squeeze([]string{line})[1:], i == 0 || i == len(lines)-1
			if key != "\n" && !present[key] && (!edge || !strings.Contains(whole, strings.TrimSuffix(key, "\n"))) {
				cause = fmt.Sprintf("its line %d is not in the file", i+1)
				break
			}
		}
	}
	return tools.Advise(fmt.Errorf("%w: %s", ErrNotFound, cause), "copy it from the file."+Nearest(s, old))
}

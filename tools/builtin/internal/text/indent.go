package text

import (
	"maps"
	"slices"
	"strings"
)

// reindent gives new lines the file's indentation, going by how the old ones differ from those that
// were found for them. unit is one level in the file. It fails where that leaves any doubt.
func reindent(old, replacement, found []string, unit string) (fitted []string, ok bool) {
	levels := map[string]string{} // the file's indentation, by old's
	kept := map[string][]string{} // the file's lines, by old's
	same := true
	for i, line := range old {
		kept[line] = append(kept[line], found[i])
		if from, to := indentOf(line), indentOf(found[i]); from != line {
			if known, seen := levels[from]; seen && known != to {
				return nil, false
			}
			levels[from], same = to, same && from == to
		}
	}
	known, step := maps.Clone(levels), indentUnit(slices.Concat(old, replacement))
	for _, line := range replacement {
		indent := indentOf(line)
		if lines := kept[line]; len(lines) > 0 {
			fitted, kept[line] = append(fitted, lines[0]), lines[1:]
			continue
		}
		if same || indent == line {
			fitted = append(fitted, line)
			continue
		}
		if _, seen := levels[indent]; !seen {
			if levels[indent], ok = deeper(known, indent, step, unit); !ok {
				return nil, false
			}
		}
		fitted = append(fitted, levels[indent]+line[len(indent):])
	}
	return fitted, same || keepsNesting(levels)
}

// deeper translates an indentation from the deepest known one that it begins with.
func deeper(known map[string]string, indent, step, unit string) (string, bool) {
	for n := len(indent); n >= 0; n-- {
		if base, ok := known[indent[:n]]; ok && step != "" && unit != "" {
			return base + strings.ReplaceAll(indent[n:], step, unit), true
		} else if ok {
			return base + indent[n:], true
		}
	}
	return "", false
}

// keepsNesting reports whether what was indented more is still indented more.
func keepsNesting(levels map[string]string) bool {
	width := func(indent string) int { return len(indent) + 7*strings.Count(indent, "\t") }
	byWidth := func(a, b string) int { return width(a) - width(b) }
	sorted := slices.SortedFunc(maps.Keys(levels), byWidth)
	for i := 1; i < len(sorted); i++ {
		if byWidth(sorted[i-1], sorted[i]) == 0 || byWidth(levels[sorted[i-1]], levels[sorted[i]]) >= 0 {
			return false
		}
	}
	return true
}

// indentUnit is the commonest step from one line's indentation to the next's, or "".
func indentUnit(lines []string) (unit string) {
	counts, last, begun := map[string]int{}, "", false
	for _, line := range lines {
		indent := indentOf(line)
		if indent == line {
			continue
		}
		// Other widths are alignment, as in a block comment.
		if step, ok := strings.CutPrefix(indent, last); begun && ok && slices.Contains([]string{"\t", "  ", "   ", "    ", "        "}, step) {
			if counts[step]++; counts[step] > counts[unit] {
				unit = step
			}
		}
		last, begun = indent, true
	}
	return unit
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, blanks))] }

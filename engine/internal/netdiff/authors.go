package netdiff

import (
	"cmp"
	"slices"

	"sluice/engine/event"
)

// authors knows who added and removed the lines of one file.
type authors struct {
	// lines follows the file line by line, which tells equal lines apart. It starts anew after somebody else's edit.
	lines []Line
	// latest has, by a line's mark and text, the last to have added or removed such a line.
	latest map[string]int
	// creator made the file, perhaps by moving that of source.
	creator, last int
	source        *authors
}

// add notes the lines of a change that has its text.
func (a *authors) add(change event.Change, by int) {
	if a.latest == nil {
		a.latest = map[string]int{}
	}
	if change.Before == "" {
		a.creator = by
	}
	old, fresh := change.Text()
	if isBinary(old) || isBinary(fresh) {
		return
	}
	var changed File
	hunk{line: change.Line, old: plainLines(old), new: plainLines(fresh)}.addTo(&changed)
	for _, lines := range changed.Hunks {
		start := lines[0].Number - 1
		a.lines = append(a.lines, make([]Line, max(start+len(lines)-len(a.lines), 0))...)
		var now []Line
		end := start
		for _, line := range lines {
			if line.Mark != " " {
				line.By, a.latest[line.Mark+line.Text] = by, by
			}
			switch line.Mark {
			case "+":
				now = append(now, line)
			case " ":
				now, end = append(now, a.lines[end]), end+1
			default:
				end++
			}
		}
		a.lines = slices.Replace(a.lines, start, end, now...)
	}
}

// of returns who added or removed a line of the net diff, and 0 for one that is unchanged.
func (a *authors) of(line Line) int {
	if line.Mark == " " {
		return 0
	}
	by := a.latest[line.Mark+line.Text]
	if i := line.Number - 1; line.Mark == "+" && i >= 0 && i < len(a.lines) && a.lines[i].Text == line.Text {
		by = cmp.Or(a.lines[i].By, by)
	}
	if a.source != nil && (by == 0 || by == a.creator) {
		by = cmp.Or(a.source.latest[line.Mark+line.Text], by)
	}
	return cmp.Or(by, a.last)
}

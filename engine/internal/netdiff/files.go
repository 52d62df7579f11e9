package netdiff

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"sluice/engine/event"
)

// Files gives the net change as data. A file whose lines would pass the limit is only counted.
func (d *Diff) Files(format Format) []File {
	files, room := []File{}, format.Limit
	for _, f := range d.net() {
		shown := f.compare(format)
		shown.Notes = append(f.describe(format, func(path string) string { return path }), shown.Notes...)
		size := 0
		for _, hunk := range shown.Hunks {
			for i, line := range hunk {
				hunk[i].By, size = f.authors.of(line), size+len(line.Text)+1
			}
		}
		if size > room {
			shown.Hunks, shown.Notes = nil, append(shown.Notes, "its lines are left out for size")
		} else {
			room -= size
		}
		shown.Path, shown.By = format.Name(f.path), f.authors.last
		files = append(files, shown)
	}
	return files
}

// describe says what happened to a file, apart from its lines.
func (f *file) describe(format Format, quote func(string) string) (notes []string) {
	noun := string(f.kind)
	switch {
	case f.kind == event.KindLink && f.after == "":
		noun += " to " + quote(f.oldTarget)
	case f.kind == event.KindLink:
		noun += " to " + quote(f.newTarget)
	case f.kind == "" && f.before == "" && f.perm&0o111 != 0:
		noun = "executable file"
	case f.kind == "":
		noun = "file"
	}
	switch {
	case f.movedFrom != "":
		notes = append(notes, "moved from "+quote(format.Name(f.movedFrom)))
	case f.before == "":
		return []string{"new " + noun}
	case f.after == "":
		return []string{"deleted " + noun}
	case f.kind == event.KindLink:
		notes = append(notes, fmt.Sprintf("%s, was to %s", noun, quote(f.oldTarget)))
	}
	if f.mode.Old != f.mode.New {
		notes = append(notes, event.Change{Chmod: f.mode}.Summary())
	}
	return notes
}

// compare returns a file's hunks and their counts, or a note of why it has none.
func (f *file) compare(format Format) (shown File) {
	none := func(why string) File { return File{Notes: []string{why}} }
	switch {
	case f.before == f.after:
		return shown
	case f.hidden != "":
		return none("not shown: " + f.hidden)
	case len(f.runs[0]) == 0:
		return shown
	case !format.Readable(f.path) || f.movedFrom != "" && !format.Readable(f.movedFrom):
		return none("not shown: a rule restricts reading it")
	}
	for _, h := range f.runs[0] {
		old, fresh := event.Change{Old: event.Bytes(h.old), New: event.Bytes(h.new), Encoding: f.encoding}.Text()
		if isBinary(old) || isBinary(fresh) {
			return none("binary")
		}
		h.old, h.new = plainLines(format.Redact(old)), plainLines(format.Redact(fresh))
		h.addTo(&shown)
	}
	if shown.Hunks == nil {
		return none("only line ends, its encoding or a key changed")
	}
	return shown
}

func isBinary(text string) bool { return strings.Contains(text, "\x00") || !utf8.ValidString(text) }

func plainLines(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
}

// addTo narrows the hunk down to the lines that differ and those around them.
func (h hunk) addTo(shown *File) {
	const rounds = 6
	unified, _ := udiff.ToUnifiedDiff("", "", h.old, lineEdits(h.old, h.new, rounds), udiff.DefaultContextLines) // the edits are of this text
	grown := 0
	for _, part := range unified.Hunks {
		var lines []Line
		number := h.line + max(part.FromLine, 1) + grown
		for _, each := range part.Lines {
			text, ended := strings.CutSuffix(each.Content, "\n")
			line := Line{Mark: " ", Text: text, Unended: !ended}
			if h.line > 0 || h.offset == 0 {
				line.Number = number
			}
			switch each.Kind {
			case udiff.Insert:
				line.Mark, shown.Added, grown, number = "+", shown.Added+1, grown+1, number+1
			case udiff.Delete:
				line.Mark, shown.Removed, grown = "-", shown.Removed+1, grown-1
			default:
				number++
			}
			lines = append(lines, line)
		}
		shown.Hunks = append(shown.Hunks, lines)
	}
}

// lineEdits compares two texts. The library searches from both ends and gives up on
// the middle after about a hundred changed lines, so that is compared again.
func lineEdits(old, fresh string, rounds int) (edits []udiff.Edit) {
	for _, edit := range udiff.Lines(old, fresh) {
		if rounds == 0 || edit.Start == edit.End || edit.New == "" || edit.End-edit.Start == len(old) && edit.New == fresh {
			edits = append(edits, edit)
			continue
		}
		for _, inner := range lineEdits(old[edit.Start:edit.End], edit.New, rounds-1) {
			edits = append(edits, udiff.Edit{Start: edit.Start + inner.Start, End: edit.Start + inner.End, New: inner.New})
		}
	}
	return edits
}

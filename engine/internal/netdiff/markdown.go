package netdiff

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
)

const (
	maxFiles = 200
	maxLine  = 400 // bytes
)

// A Format says how a diff is shown.
type Format struct {
	// Limit is about the most bytes of changed lines. One file of several gets a quarter.
	Limit int
	// Name gives a path as the reader knows it.
	Name func(path string) string
	// Readable reports whether a file's lines may be shown.
	Readable func(path string) bool
	// Redact takes keys out of text, before a cut could hide one from it.
	Redact func(string) string
}

// Markdown gives each file a line, and a fenced diff if it has one: that much every
// editor draws. It is empty if there is no net change.
func (d *Diff) Markdown(format Format) string {
	var out strings.Builder
	files, room := d.net(), format.Limit
	for i, f := range files {
		if i == maxFiles {
			fmt.Fprintf(&out, "Left out: %d more files.\n\n", len(files)-i)
			break
		}
		notes := f.describe(format)
		lines, note := f.lines(format)
		if note != "" {
			notes = append(notes, note)
		}
		share := room
		if len(files) > 1 {
			share = min(room, format.Limit/4)
		}
		shown := lines[:strings.LastIndexByte(lines[:min(len(lines), share)], '\n')+1]
		if room -= len(shown); len(shown) < len(lines) {
			notes = append(notes, fmt.Sprintf("%d lines of its diff are left out for size", strings.Count(lines[len(shown):], "\n")))
		}
		fmt.Fprintf(&out, "%s: %s\n\n", snippet.Code(printable(format.Name(f.path))), strings.Join(notes, ", "))
		if shown != "" {
			out.WriteString(snippet.Block("diff", shown) + "\n\n")
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// describe says what happened to a file, apart from its lines.
func (f *file) describe(format Format) (notes []string) {
	noun := string(f.kind)
	switch {
	case f.kind == event.KindLink && f.after == "":
		noun += " to " + snippet.Code(printable(f.oldTarget))
	case f.kind == event.KindLink:
		noun += " to " + snippet.Code(printable(f.newTarget))
	case f.kind == "" && f.before == "" && f.perm&0o111 != 0:
		noun = "executable file"
	case f.kind == "":
		noun = "file"
	}
	switch {
	case f.movedFrom != "":
		notes = append(notes, "moved from "+snippet.Code(printable(format.Name(f.movedFrom))))
	case f.before == "":
		return []string{"new " + noun}
	case f.after == "":
		return []string{"deleted " + noun}
	case f.kind == event.KindLink:
		notes = append(notes, noun+", was to "+snippet.Code(printable(f.oldTarget)))
	}
	if f.mode.Old != f.mode.New {
		notes = append(notes, event.Change{Chmod: f.mode}.Summary())
	}
	return notes
}

// lines returns a file's unified diff, and a count of it or the reason for having none.
func (f *file) lines(format Format) (lines, note string) {
	switch {
	case f.before == f.after:
		return "", ""
	case f.hidden != "":
		return "", "not shown: " + f.hidden
	case len(f.runs[0]) == 0:
		return "", ""
	case !format.Readable(f.path) || f.movedFrom != "" && !format.Readable(f.movedFrom):
		return "", "not shown: a rule restricts reading it"
	}
	var u unified
	for _, h := range f.runs[0] {
		old, fresh := event.Change{Old: event.Bytes(h.old), New: event.Bytes(h.new), Encoding: f.encoding}.Text()
		if isBinary(old) || isBinary(fresh) {
			return "", "binary"
		}
		h.old, h.new = plainLines(format.Redact(old)), plainLines(format.Redact(fresh))
		u.add(h)
	}
	if u.added+u.removed == 0 {
		return "", "only line ends, its encoding or a key changed"
	}
	return u.text.String(), fmt.Sprintf("+%d -%d", u.added, u.removed)
}

func isBinary(text string) bool { return strings.Contains(text, "\x00") || !utf8.ValidString(text) }

func plainLines(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
}

// printable replaces the characters that would command a terminal or reorder text.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return utf8.RuneError
		}
		return r
	}, text)
}

// unified gathers one file's diff.
type unified struct {
	text           strings.Builder
	added, removed int
}

func (u *unified) add(h hunk) {
	diff, _ := udiff.ToUnifiedDiff("", "", h.old, udiff.Lines(h.old, h.new), udiff.DefaultContextLines) // the edits are its own
	grown := 0
	for _, part := range diff.Hunks {
		if h.line == 0 && h.offset > 0 {
			u.text.WriteString("@@ … @@\n")
		} else {
			fmt.Fprintf(&u.text, "@@ line %d @@\n", h.line+max(part.FromLine, 1)+grown)
		}
		for _, line := range part.Lines {
			mark := " "
			switch line.Kind {
			case udiff.Insert:
				mark, u.added, grown = "+", u.added+1, grown+1
			case udiff.Delete:
				mark, u.removed, grown = "-", u.removed+1, grown-1
			}
			text, ended := strings.CutSuffix(line.Content, "\n")
			if u.text.WriteString(mark + printable(snippet.Shorten(text, maxLine)) + "\n"); !ended {
				u.text.WriteString("\\ No newline at end of file\n")
			}
		}
	}
}

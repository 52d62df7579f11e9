package netdiff

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/engine/event/snippet"
)

const (
	maxFiles = 200
	maxLine  = 400 // bytes
)

// A Format says how a diff is shown.
type Format struct {
	// Limit is about the most bytes of changed lines. In Markdown, one file of several gets a quarter.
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
		compared := f.compare(format)
		notes, lines := append(f.describe(format, code), compared.Notes...), unified(compared.Hunks)
		if lines != "" {
			notes = append(notes, fmt.Sprintf("+%d -%d", compared.Added, compared.Removed))
		}
		share := room
		if len(files) > 1 {
			share = min(room, format.Limit/4)
		}
		shown := lines[:strings.LastIndexByte(lines[:min(len(lines), share)], '\n')+1]
		if room -= len(shown); len(shown) < len(lines) {
			notes = append(notes, fmt.Sprintf("%d lines of its diff are left out for size", strings.Count(lines[len(shown):], "\n")))
		}
		fmt.Fprintf(&out, "%s: %s\n\n", code(format.Name(f.path)), strings.Join(notes, ", "))
		if shown != "" {
			out.WriteString(snippet.Block("diff", shown) + "\n\n")
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// unified gives hunks as the lines of a diff.
func unified(hunks [][]Line) string {
	var text strings.Builder
	for _, hunk := range hunks {
		if hunk[0].Number == 0 {
			text.WriteString("@@ … @@\n")
		} else {
			fmt.Fprintf(&text, "@@ line %d @@\n", hunk[0].Number)
		}
		for _, line := range hunk {
			if text.WriteString(line.Mark + printable(snippet.Shorten(line.Text, maxLine)) + "\n"); line.Unended {
				text.WriteString("\\ No newline at end of file\n")
			}
		}
	}
	return text.String()
}

func code(text string) string { return snippet.Code(printable(text)) }

// printable replaces the characters that would command a terminal or reorder text.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return utf8.RuneError
		}
		return r
	}, text)
}

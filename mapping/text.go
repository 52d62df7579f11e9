package mapping

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/acp/wire"
	"sluice/engine/event/snippet"
)

// A label says what a call does, as in: Search `TODO` in `src`. Any part may be empty.
type label struct{ words, subject, place string }

// title follows how Zed reads one: as a bare command for execute,
// as plain text for edit, and as Markdown for every other kind.
func (l label) title(kind wire.ToolKind) string {
	switch kind {
	case wire.KindExecute:
		return cmp.Or(l.subject, l.words)
	case wire.KindEdit:
		return l.plain()
	}
	return l.markdown()
}

func (l label) plain() string {
	asIs := func(s string) string { return s }
	return l.format(asIs, asIs)
}

func (l label) markdown() string { return l.format(escape, snippet.Code) }

func (l label) format(prose, code func(string) string) string {
	text := prose(oneLine(l.words))
	if subject := oneLine(l.subject); subject != "" {
		text += " " + code(subject)
	}
	if place := oneLine(l.place); place != "" {
		text += " in " + code(place)
	}
	return strings.TrimSpace(text)
}

// oneLine returns the start of s, with nothing that could move a terminal's cursor.
func oneLine(s string) string {
	const maxRunes = 160
	var line []rune
	for _, r := range strings.TrimSpace(s) {
		switch {
		case r == '\n' || r == '\r' || len(line) == maxRunes:
			return string(line) + "…"
		case r == '\t' || r == '\u2028' || r == '\u2029':
			r = ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			r = utf8.RuneError
		}
		line = append(line, r)
	}
	return string(line)
}

// escape keeps plain text from being read as Markdown's emphasis, links or HTML.
func escape(s string) string {
	var out strings.Builder
	for _, r := range s {
		if strings.ContainsRune("\\`*_[]<&~#", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// The next three make a card's content from text: one item, or none if the text is empty.

func markdown(text string) []wire.ToolContent {
	if text == "" {
		return nil
	}
	return []wire.ToolContent{wire.TextBlock(text)}
}

func plainText(text string) []wire.ToolContent {
	return markdown(strings.ReplaceAll(escape(text), "\n", "  \n")) // two spaces keep a line break
}

func codeBlock(language, text string) []wire.ToolContent {
	if text == "" {
		return nil
	}
	return markdown(snippet.Block(language, text))
}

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
type label struct {
	words, subject, place string
	more                  []label // further clauses
}

// title follows how editors read one: as a bare command for execute,
// as plain text for edit, and as Markdown for every other kind.
func (m *Mapper) title(kind wire.ToolKind, l label) string {
	switch kind {
	case wire.KindExecute:
		return cmp.Or(l.subject, l.words)
	case wire.KindEdit:
		return m.titleText(kind, l.plain())
	}
	return l.format(func(words string) string { return m.titleText(kind, words) }, snippet.Code)
}

// titleText makes plain text fit for the title of a card of that kind.
func (m *Mapper) titleText(kind wire.ToolKind, text string) string {
	if m.client.PlainTitles || kind == wire.KindEdit && !m.client.MarkdownEditTitles {
		return text
	}
	return escape(text)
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
	clauses := []string{strings.TrimSpace(text)}
	for _, clause := range l.more {
		clauses = append(clauses, clause.format(prose, code))
	}
	return strings.Join(clauses, "; ")
}

// oneLine returns the start of s, with nothing that could move a terminal's cursor.
func oneLine(s string) string {
	const maxRunes = 160
	var line []rune
	for _, r := range strings.TrimSpace(s) {
		if r == '\n' || r == '\r' || len(line) == maxRunes {
			return string(line) + "…"
		}
		line = append(line, harmless(r))
	}
	return string(line)
}

// flat is like oneLine, but keeps all of s.
func flat(s string) string { return strings.Map(harmless, strings.TrimSpace(s)) }

func harmless(r rune) rune {
	switch {
	case r == '\n' || r == '\r' || r == '\t' || r == '\u2028' || r == '\u2029':
		return ' '
	case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
		return utf8.RuneError
	}
	return r
}

func endLine(s string) string {
	if s == "" || strings.HasSuffix(s, "\n") {
		return s
	}
	return s + "\n"
}

// escape keeps plain text from being read as Markdown's emphasis, links or HTML,
// and -- or ... from being drawn as one character.
func escape(s string) string {
	var out strings.Builder
	for i, r := range s {
		if strings.ContainsRune("\\`*_[]<&~#", r) || strings.HasSuffix(s[:i], "-") && r == '-' || strings.HasSuffix(s[:i], "..") && r == '.' {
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

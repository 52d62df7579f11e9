// Package rule matches the patterns of permission rules, and writes the pattern
// that matches one thing only.
package rule

import "strings"

// Text is a pattern in which * stands for any text and \* for a star.
type Text struct {
	// pieces are the literal texts around the wildcards.
	pieces []string
}

// ParseText reads a pattern. As in a rule for commands, ":*" at the end means " *".
func ParseText(pattern string) Text {
	pattern = Trim(pattern)
	if head, ok := strings.CutSuffix(pattern, ":*"); ok {
		pattern = Trim(head) + " *"
	}
	var t Text
	var piece []byte
	for i := range len(pattern) {
		switch {
		case pattern[i] != '*':
			piece = append(piece, pattern[i])
		case i > 0 && pattern[i-1] == '\\':
			piece[len(piece)-1] = '*'
		default:
			t.pieces, piece = append(t.pieces, string(piece)), piece[:0]
		}
	}
	t.pieces = append(t.pieces, string(piece))
	return t
}

// QuoteText returns the pattern that matches text alone.
func QuoteText(text string) string { return strings.ReplaceAll(Trim(text), "*", `\*`) }

// Trim removes the space around a command or a pattern.
func Trim(text string) string { return strings.Trim(text, " \t\n") }

// Exact reports whether the pattern has no wildcard.
func (t Text) Exact() bool { return len(t.pieces) == 1 }

// Head is the text before the first wildcard.
func (t Text) Head() string { return t.pieces[0] }

// Match reports whether the pattern matches the whole of text. A final " *"
// also matches nothing, so "ls *" matches "ls" but not "lsof".
func (t Text) Match(text string) bool {
	if t.Exact() {
		return text == t.Head()
	}
	last := len(t.pieces) - 1
	if t.pieces[last] == "" && strings.HasSuffix(t.pieces[last-1], " ") {
		text += " "
	}
	text, ok := strings.CutPrefix(text, t.Head())
	for _, piece := range t.pieces[1:last] {
		if !ok {
			return false
		}
		_, text, ok = strings.Cut(text, piece)
	}
	return ok && strings.HasSuffix(text, t.pieces[last])
}

// MayMatch reports whether the pattern could match a text that starts with prefix.
func (t Text) MayMatch(prefix string) bool {
	return strings.HasPrefix(t.Head(), prefix) || !t.Exact() && strings.HasPrefix(prefix, t.Head())
}

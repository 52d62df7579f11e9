package tree

import (
	"strings"
	"unicode/utf8"
)

// A stray byte is one that is not UTF-8. The YAML parser refuses one even in a
// comment, and the JSON parser replaces it in silence, so each goes through them
// as the private-use character strayBase plus its value.
const strayBase = 0x10fe00

func isStray(r rune) bool { return r&^0x7f == strayBase+0x80 }

// HasStray reports whether a node's key or text was written with a stray byte.
func HasStray(text string) bool { return strings.ContainsFunc(text, isStray) }

func escapeStrays(text string) string {
	var out strings.Builder
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") {
			r = strayBase + rune(text[i])
		}
		out.WriteRune(r)
	}
	return out.String()
}

func restoreStrays(text string) string {
	var out strings.Builder
	for _, r := range text {
		if isStray(r) {
			out.WriteByte(byte(r - strayBase))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

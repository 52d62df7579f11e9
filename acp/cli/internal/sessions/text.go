package sessions

import (
	"fmt"
	"strings"
	"unicode"
)

// printable spells out the characters that would command a terminal or reorder
// its text. Tabs and line ends stay, except for those that end the text.
func printable(text string) string {
	return escape(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), func(r rune) bool { return r == '\n' || r == '\t' })
}

// oneLine is printable with each run of white space as one blank.
func oneLine(text string) string { return printable(strings.Join(strings.Fields(text), " ")) }

// printableJSON leaves the meaning of compact JSON as it is: the characters that
// it escapes can only be in strings, and JSON spells them the same way.
func printableJSON(line []byte) string { return escape(string(line), func(rune) bool { return false }) }

func escape(text string, spare func(rune) bool) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text { // a byte that is not UTF-8 comes as U+FFFD
		if (unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r)) && !spare(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// prefixLines starts each line of text with prefix, and ends it with a newline.
func prefixLines(prefix, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSuffix(line, "\n"); line == "" {
			out.WriteString(strings.TrimRight(prefix, " ") + "\n")
		} else {
			out.WriteString(prefix + line + "\n")
		}
	}
	return out.String()
}

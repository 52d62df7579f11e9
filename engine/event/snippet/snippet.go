// Package snippet puts text from elsewhere into a message: cut to a size, or
// quoted so that Markdown or a shell takes it as it is.
package snippet

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clip returns at most the first limit bytes of text, and splits no character.
func Clip(text string, limit int) string {
	if limit = max(limit, 0); len(text) <= limit {
		return text
	}
	for end := limit; end >= 0 && end > limit-utf8.UTFMax; end-- {
		if utf8.RuneStart(text[end]) {
			return text[:end]
		}
	}
	return text[:limit] // not UTF-8
}

// Shorten is [Clip] with an ellipsis, counted in the limit, where text is missing.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return Clip(text, limit-len("…")) + "…"
}

// Ends keeps about limit bytes of a longer text, half from each end, as valid UTF-8.
func Ends(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit/2] + " … " + text[len(text)-limit/2:]
	}
	return strings.ToValidUTF8(text, "")
}

// Code returns text as a code span on one line.
func Code(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\n", " "), "\r", " ")
	ticks := fence(text, 1)
	if strings.HasPrefix(text, "`") || strings.HasSuffix(text, "`") {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// Block returns text as a fenced code block, with no line end after it.
func Block(language, text string) string {
	ticks := fence(text, 3)
	return ticks + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + ticks
}

// Cd returns what to write before a command to run it in dir: nothing, for the folder that it is in.
func Cd(dir string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./-@+", r)
	}
	switch {
	case dir == "" || dir == ".":
		return ""
	case dir[0] == '-' || dir[0] == '+': // or it would be an option
		dir = "./" + dir
	}
	if strings.ContainsFunc(dir, special) {
		dir = "'" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
	}
	return "cd " + dir + " && "
}

// fence returns a run of backticks that nothing in text can close.
func fence(text string, atLeast int) string {
	for {
		start := strings.IndexByte(text, '`')
		if start < 0 {
			return strings.Repeat("`", atLeast)
		}
		rest := strings.TrimLeft(text[start:], "`")
		atLeast, text = max(atLeast, len(text)-start-len(rest)+1), rest
	}
}

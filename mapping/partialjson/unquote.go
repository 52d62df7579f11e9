package partialjson

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A stop is the reason why unquote returned.
type stop uint8

const (
	atQuote stop = iota // the string closed; the rest follows its quote
	atCut               // the input ran out; the rest is half a character, or empty
	atFault             // the string has a bad escape
)

// In place of a character's size, the decoders below may return one of these.
const (
	cut   = 0
	fault = -1
)

// unquote appends to out what it can decode of s, which begins inside a string.
// It lets through the raw control characters that models sometimes write.
func unquote(out *strings.Builder, s string) (rest string, why stop) {
	plain := 0 // s[plain:i] stands for itself and is not written yet
	for i := 0; i < len(s); {
		c := s[i]
		if c < utf8.RuneSelf && c != '"' && c != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if size > 1 {
			i += size
			continue
		}
		write(out, s[plain:i])
		switch {
		case c == '"':
			return s[i+1:], atQuote
		case c == '\\':
			r, size = unescape(s[i:])
		case !utf8.FullRuneInString(s[i:]):
			size = cut
		}
		switch size {
		case cut:
			return s[i:], atCut
		case fault:
			return s[i:], atFault
		}
		out.Grow(utf8.UTFMax)
		out.WriteRune(r)
		i += size
		plain = i
	}
	write(out, s[plain:])
	return "", atCut
}

// write doubles a full buffer. Left to itself a large one grows by a quarter,
// and each byte of a long field would be copied five times.
func write(out *strings.Builder, s string) {
	out.Grow(len(s))
	out.WriteString(s)
}

// unescape decodes the escape that s begins with.
func unescape(s string) (r rune, size int) {
	if len(s) < 2 {
		return 0, cut
	}
	switch c := s[1]; c {
	case '"', '\\', '/':
		return rune(c), 2
	case 'n':
		return '\n', 2
	case 't':
		return '\t', 2
	case 'r':
		return '\r', 2
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	}
	first, size := codeUnit(s)
	if !utf16.IsSurrogate(first) {
		return first, size
	}
	second, more := codeUnit(s[size:])
	if more == cut {
		return 0, cut
	}
	if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
		return pair, size + more
	}
	return utf8.RuneError, size // a surrogate without its partner
}

// codeUnit decodes the \uXXXX that s begins with.
func codeUnit(s string) (r rune, size int) {
	const prefix, length = `\u`, len(`\uXXXX`)
	if !strings.HasPrefix(prefix, s[:min(len(s), len(prefix))]) {
		return 0, fault
	}
	if len(s) < length {
		return 0, cut
	}
	unit, err := strconv.ParseUint(s[len(prefix):length], 16, 16)
	if err != nil {
		return 0, fault
	}
	return rune(unit), length
}

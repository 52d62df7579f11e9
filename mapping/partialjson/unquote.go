package partialjson

import (
	"encoding/binary"
	"math/bits"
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

// unquote appends to out what it can decode of in, which begins inside a string.
// It lets through the raw control characters that models sometimes write.
func unquote(out, in []byte) (decoded, rest []byte, why stop) {
	for {
		out, in = copyPlain(out, in)
		if len(in) == 0 {
			return out, nil, atCut
		}
		if in[0] == '"' {
			return out, in[1:], atQuote
		}
		r, size := character(in)
		switch size {
		case cut:
			return out, in, atCut
		case fault:
			return out, in, atFault
		}
		out, in = utf8.AppendRune(out, r), in[size:]
	}
}

// copyPlain moves bytes from in to out, up to the first quote, backslash or byte
// beyond ASCII. That is most of any text, so it takes eight bytes at a time.
func copyPlain(out, in []byte) (longer, rest []byte) {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for len(in) >= 8 {
		word := binary.LittleEndian.Uint64(in)
		out = binary.LittleEndian.AppendUint64(out, word)
		// XOR makes a matching byte 0, and subtracting 1 then sets its high bit.
		special := (word | ((word ^ '"'*ones) - ones) | ((word ^ '\\'*ones) - ones)) & highBits
		if special != 0 {
			n := bits.TrailingZeros64(special) / 8
			return out[:len(out)-8+n], in[n:]
		}
		in = in[8:]
	}
	for len(in) > 0 && in[0] < utf8.RuneSelf && in[0] != '"' && in[0] != '\\' {
		out, in = append(out, in[0]), in[1:]
	}
	return out, in
}

// character decodes the escape or the UTF-8 sequence that in begins with.
func character(in []byte) (r rune, size int) {
	if in[0] != '\\' {
		if r, size = utf8.DecodeRune(in); size == 1 && !utf8.FullRune(in) {
			return 0, cut
		}
		return r, size
	}
	if len(in) < 2 {
		return 0, cut
	}
	switch c := in[1]; c {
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
	return codePoint(in)
}

// codePoint decodes one \uXXXX, or two if they are a surrogate pair.
func codePoint(in []byte) (r rune, size int) {
	first, size := codeUnit(in)
	if !utf16.IsSurrogate(first) {
		return first, size
	}
	second, more := codeUnit(in[size:])
	if more == cut {
		return 0, cut
	}
	if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
		return pair, size + more
	}
	return utf8.RuneError, size // a surrogate without its partner
}

func codeUnit(in []byte) (r rune, size int) {
	const length = len(`\uXXXX`)
	if len(in) > 0 && in[0] != '\\' || len(in) > 1 && in[1] != 'u' {
		return 0, fault
	}
	if len(in) < length {
		return 0, cut
	}
	for _, c := range in[2:length] {
		switch letter := c | 0x20; {
		case '0' <= c && c <= '9':
			r = r<<4 | rune(c-'0')
		case 'a' <= letter && letter <= 'f':
			r = r<<4 | rune(letter-'a'+10)
		default:
			return 0, fault
		}
	}
	return r, length
}

package reply

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// Servers cut text between the bytes of a character, or between the two escapes
// of a surrogate pair. A JSON parser would spoil half a pair, so KeepHalves first
// turns it into the three bytes that UTF-8 would give it, were that allowed; a
// runeJoiner then puts both kinds of cut character together again.

const (
	escapeLen = len(`\ud83c`)
	halfLen   = 3
)

// KeepHalves rewrites, in place, each unpaired surrogate escape of JSON text in
// the form that [Block.Write] can join with its other half.
func KeepHalves(text []byte) []byte {
	if !bytes.Contains(text, []byte(`\u`)) {
		return text
	}
	out := text[:0]
	for i := 0; i < len(text); {
		size := 1
		if text[i] == '\\' {
			switch half := escapedHalf(text[i:]); {
			case half == 0:
				size = min(2, len(text)-i)
			case utf16.DecodeRune(half, escapedHalf(text[i+escapeLen:])) != utf8.RuneError:
				size = 2 * escapeLen
			default:
				out = append(out, 0xED, 0x80|byte(half>>6)&0x3F, 0x80|byte(half)&0x3F)
				i += escapeLen
				continue
			}
		}
		out = append(out, text[i:i+size]...)
		i += size
	}
	return out
}

// escapedHalf returns the surrogate whose escape begins text, or 0.
func escapedHalf(text []byte) rune {
	if len(text) < escapeLen || text[0] != '\\' || text[1] != 'u' {
		return 0
	}
	n, err := strconv.ParseUint(string(text[2:escapeLen]), 16, 16)
	if err != nil || !utf16.IsSurrogate(rune(n)) {
		return 0
	}
	return rune(n)
}

// keptHalf returns the surrogate whose three bytes begin text, or 0.
func keptHalf(text []byte) rune {
	if len(text) < halfLen || text[0] != 0xED || text[1]&0xE0 != 0xA0 || text[2]&0xC0 != 0x80 {
		return 0
	}
	return 0xD000 | rune(text[1]&0x3F)<<6 | rune(text[2]&0x3F)
}

// A runeJoiner makes valid UTF-8 of pieces of text.
type runeJoiner struct{ held []byte }

// join returns the whole characters so far, and holds back the start of a cut one.
func (j *runeJoiner) join(piece []byte) []byte {
	if len(j.held) == 0 && utf8.Valid(piece) {
		return piece
	}
	text := append(j.held, piece...)
	out := make([]byte, 0, len(text))
	for utf8.FullRune(text) {
		r, size := utf8.DecodeRune(text)
		if half := keptHalf(text); half != 0 {
			if len(text) == halfLen && half < 0xDC00 {
				break
			}
			size = halfLen
			if r = utf16.DecodeRune(half, keptHalf(text[halfLen:])); r != utf8.RuneError {
				size += halfLen
			}
		}
		out, text = utf8.AppendRune(out, r), text[size:]
	}
	j.held = bytes.Clone(text)
	return out
}

// rest gives up on a character that was never finished.
func (j *runeJoiner) rest() []byte {
	if len(j.held) == 0 {
		return nil
	}
	j.held = nil
	return []byte("\uFFFD")
}

// Package text shows a file's bytes as text, and changes that text without
// disturbing the way it is stored.
package text

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// BOM is the byte-order mark, in UTF-8.
const BOM = "\ufeff"

// SniffSize is how much of a file's start tells text from binary.
const SniffSize = 8 << 10

// An Encoding is a way of storing characters.
type Encoding uint8

// The encodings. UTF-16 is known by its byte-order mark.
const (
	UTF8 Encoding = iota
	UTF16LE
	UTF16BE
	// Legacy is any other, shown as Windows-1252. That gives each byte a
	// character of its own, so the bytes survive even if the guess is wrong.
	Legacy
)

// A Form is how a file stores its text. The zero Form is plain UTF-8.
type Form struct {
	Encoding Encoding
	BOM      bool
	// CRLF says that every line ends that way.
	CRLF bool
}

// Decode returns a file's text with its line ends as they are, or false for a
// binary file. [Form.Encode] gives the same bytes back; to that end, stray bytes
// in a file that is mostly UTF-8 stay in the text.
func Decode(raw string) (s string, form Form, ok bool) {
	form.Encoding = Sniff(raw)
	switch {
	case form.Encoding != UTF8:
		s = fromUTF16(raw, form.Encoding)
		if toUTF16(s, form.Encoding) != raw {
			return "", Form{}, false
		}
	case !strings.HasPrefix(raw, BOM) && isLegacy(raw):
		s, form.Encoding = fromLegacy(raw), Legacy
	default:
		s = raw
	}
	if Binary(s) {
		return "", Form{}, false
	}
	s, form.BOM = strings.CutPrefix(s, BOM)
	pairs := strings.Count(s, "\r\n")
	form.CRLF = pairs > 0 && pairs == strings.Count(s, "\n")
	return s, form, true
}

// Encode stores text in the form's encoding, with its line ends as they are.
func (f Form) Encode(s string) (string, error) {
	if f.BOM {
		s = BOM + s
	}
	switch f.Encoding {
	case UTF16LE, UTF16BE:
		return toUTF16(s, f.Encoding), nil
	case Legacy:
		return toLegacy(s)
	}
	return s, nil
}

// Adopt stores text from elsewhere in the form, line ends included.
func (f Form) Adopt(s string) (string, error) {
	if f.BOM {
		s = strings.TrimPrefix(s, BOM)
	}
	if f.CRLF {
		s = strings.ReplaceAll(LF(s), "\n", "\r\n")
	}
	return f.Encode(s)
}

// LF turns each CRLF into LF.
func LF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// Binary reports whether content that is not UTF-16 is something other than text.
func Binary(s string) bool {
	return strings.Contains(s[:min(len(s), SniffSize)], "\x00") || strings.HasPrefix(s, "%PDF-")
}

// Sniff tells UTF-16 by the start of a file, and takes the rest for UTF-8.
func Sniff(start string) Encoding {
	switch {
	case strings.HasPrefix(start, "\xff\xfe"):
		return UTF16LE
	case strings.HasPrefix(start, "\xfe\xff"):
		return UTF16BE
	}
	return UTF8
}

func fromUTF16(raw string, encoding Encoding) string {
	units := make([]uint16, len(raw)/2)
	for i := range units {
		low, high := raw[2*i], raw[2*i+1]
		if encoding == UTF16BE {
			low, high = high, low
		}
		units[i] = uint16(low) | uint16(high)<<8
	}
	return string(utf16.Decode(units))
}

func toUTF16(s string, encoding Encoding) string {
	var order binary.AppendByteOrder = binary.LittleEndian
	if encoding == UTF16BE {
		order = binary.BigEndian
	}
	raw := make([]byte, 0, 2*len(s))
	for _, unit := range utf16.Encode([]rune(s)) {
		raw = order.AppendUint16(raw, unit)
	}
	return string(raw)
}

// isLegacy reports whether bytes that are not UTF-8 outnumber the non-ASCII characters that are.
func isLegacy(raw string) bool {
	if utf8.ValidString(raw) {
		return false
	}
	balance := 0
	for i, r := range raw {
		if r == utf8.RuneError && !strings.HasPrefix(raw[i:], "\ufffd") {
			balance++
		} else if r >= utf8.RuneSelf {
			balance--
		}
	}
	return balance > 0
}

// windows1252 gives bytes 0x80 to 0x9f. The others stand for themselves.
var windows1252 = [...]rune{
	'€', 0x81, '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', 0x8d, 'Ž', 0x8f,
	0x90, '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', 0x9d, 'ž', 'Ÿ',
}

func fromLegacy(raw string) string {
	s := make([]byte, 0, len(raw))
	for _, b := range []byte(raw) {
		if 0x80 <= b && b < 0xa0 {
			s = utf8.AppendRune(s, windows1252[b-0x80])
		} else {
			s = utf8.AppendRune(s, rune(b))
		}
	}
	return string(s)
}

func toLegacy(s string) (string, error) {
	raw := make([]byte, 0, len(s))
	for _, r := range s {
		if r < 0x80 || 0xa0 <= r && r <= 0xff {
			raw = append(raw, byte(r))
		} else if i := slices.Index(windows1252[:], r); i >= 0 {
			raw = append(raw, byte(0x80+i))
		} else {
			return "", fmt.Errorf("the file is not UTF-8, and its encoding may not hold %q; use an escape, or convert the file first", r)
		}
	}
	return string(raw), nil
}

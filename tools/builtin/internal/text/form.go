// Package text shows a file's bytes as text, and changes that text without
// disturbing the way it is stored.
//
// A file is UTF-8 unless its byte-order mark or the user says otherwise; nothing
// is guessed. An encoding goes by its name in the WHATWG standard, and "" means
// that none is declared.
package text

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"sluice/tools"
)

// BOM is the byte-order mark, in UTF-8.
const BOM = "\ufeff"

// SniffSize is how much of a file's start tells text from binary.
const SniffSize = 8 << 10

// EncodingOf returns the encoding that a file's byte-order mark names, or else the declared one.
func EncodingOf(start, declared string) string {
	switch {
	case strings.HasPrefix(start, BOM):
		return "utf-8"
	case strings.HasPrefix(start, "\xff\xfe"):
		return "utf-16le"
	case strings.HasPrefix(start, "\xfe\xff"):
		return "utf-16be"
	}
	return declared
}

// IsUTF8 reports whether text in an encoding is stored as it is.
func IsUTF8(name string) bool { return name == "" || name == "utf-8" }

// IsUTF16 reports whether an encoding is one of the two in which a byte is not a line end.
func IsUTF16(name string) bool { return strings.HasPrefix(name, "utf-16") }

// codec leaves UTF-8 alone, so that its stray bytes survive.
func codec(name string) encoding.Encoding {
	if found, err := htmlindex.Get(name); err == nil && !IsUTF8(name) {
		return found
	}
	return encoding.Nop
}

// NewReader decodes a stream. Any byte-order mark comes through as [BOM].
func NewReader(r io.Reader, encoding string) io.Reader { return codec(encoding).NewDecoder().Reader(r) }

// A Form is how a file stores its text. The zero Form is plain UTF-8.
type Form struct {
	Encoding string
	BOM      bool
	// CRLF says that every line ends that way.
	CRLF bool
	// Opaque says that the file's bytes do not fit the encoding, so only its ASCII is known for sure.
	Opaque bool
}

// Decode returns a file's text with its line ends as they are, or false for a binary
// file. Unless the form is opaque, [Form.Encode] gives the same bytes back.
func Decode(raw, declared string) (s string, form Form, ok bool) {
	s, form.Encoding = raw, EncodingOf(raw, declared)
	if IsUTF8(form.Encoding) {
		form.Opaque = form.Encoding == "" && !utf8.ValidString(raw)
	} else {
		s, _ = codec(form.Encoding).NewDecoder().String(raw) // it replaces what it cannot decode
		again, err := form.Encode(s)
		form.Opaque = err != nil || again != raw
	}
	if Binary(s) || form.Opaque && IsUTF16(form.Encoding) {
		return "", Form{Encoding: declared}, false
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
	if IsUTF8(f.Encoding) {
		return s, nil
	}
	raw, done, err := transform.String(codec(f.Encoding).NewEncoder(), s)
	if err != nil {
		r, _ := utf8.DecodeRuneInString(s[done:])
		return "", tools.Advise(fmt.Errorf("its encoding, %s, cannot hold %q (%U)", f.Encoding, r, r), "use another character or an escape")
	}
	return raw, nil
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

// Binary reports whether decoded content is something other than text.
func Binary(s string) bool {
	return strings.Contains(s[:min(len(s), SniffSize)], "\x00") || strings.HasPrefix(s, "%PDF-")
}

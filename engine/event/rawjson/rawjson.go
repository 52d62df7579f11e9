// Package rawjson has what every reader and writer of JSON text in sluice
// needs: the limits on its shape, and quoting that leaves <, > and & alone.
package rawjson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"
)

// MaxDepth is how deeply JSON may nest, anywhere.
const MaxDepth = 256

var errTooDeep = fmt.Errorf("the JSON is nested more than %d levels deep", MaxDepth)

// maxValues bounds memory: a parser spends some hundred bytes on a value that may take two as text.
const maxValues = 500_000

var errTooMany = fmt.Errorf("the JSON has more than %d values", maxValues)

// Check refuses text from outside that nests too deeply or has too many values
// to be parsed safely. It does not check that text is JSON.
func Check[T ~string | ~[]byte](text T) error { return check(text, maxValues) }

// CheckDepth refuses text that nests too deeply for a recursive
// parser to be given it. It does not check that text is JSON.
func CheckDepth[T ~string | ~[]byte](text T) error { return check(text, len(text)) }

func check[T ~string | ~[]byte](text T, values int) error {
	if len(text) <= MaxDepth {
		return nil
	}
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case ',':
			values--
		case '{', '[':
			values--
			if depth++; depth > MaxDepth {
				return errTooDeep
			}
		case '}', ']':
			depth = max(depth-1, 0)
		}
	}
	if values < 0 {
		return errTooMany
	}
	return nil
}

// AppendString appends s as a JSON string. Bytes that are not UTF-8 become
// U+FFFD. U+2028 and U+2029 are escaped, since some readers end a line there.
func AppendString(out []byte, s string) []byte {
	out = append(out, '"')
	plain := 0 // s[plain:i] needs no escaping and is not appended yet
	for i := 0; i < len(s); {
		if c := s[i]; c >= ' ' && c < utf8.RuneSelf && c != '"' && c != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 || r == '\u2028' || r == '\u2029' {
			out = appendEscape(append(out, s[plain:i]...), r)
			plain = i + size
		}
		i += size
	}
	return append(append(out, s[plain:]...), '"')
}

func appendEscape(out []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	switch r {
	case '"', '\\':
		return append(out, '\\', byte(r))
	case '\n':
		return append(out, `\n`...)
	case '\r':
		return append(out, `\r`...)
	case '\t':
		return append(out, `\t`...)
	}
	return append(out, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}

// Marshal is [json.Marshal] without the escapes for HTML, so that raw JSON reads back byte for byte.
func Marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

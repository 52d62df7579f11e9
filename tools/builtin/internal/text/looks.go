package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Looks gives one spelling to text that a model would type alike: accents are
// composed, spaces, dashes and quotes are ASCII's, and invisible marks are gone.
func Looks(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return s
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r):
			return ' '
		case '‐' <= r && r <= '―' || r == '−':
			return '-'
		case r == '‘' || r == '’' || r == 'ʼ':
			return '\''
		case r == '“' || r == '”':
			return '"'
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		}
		return r
	}, norm.NFC.String(s))
}

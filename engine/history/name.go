package history

import (
	"cmp"
	"strings"
	"unicode"
)

// validName keeps a made-up tool name, which providers may refuse, from failing every later request.
func validName(name string) string {
	const maxName = 64
	name = strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, name)
	return cmp.Or(name[:min(len(name), maxName)], "unnamed")
}

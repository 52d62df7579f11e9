// Package runes cuts a stream's bytes between characters.
package runes

import "unicode/utf8"

// Whole returns p without an unfinished character at its end.
func Whole(p []byte) []byte {
	for i := len(p) - 1; i >= max(len(p)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return p[:i]
		}
	}
	return p
}

// Tail returns at most the last limit bytes of p, less what is left of a character that was cut.
func Tail(p []byte, limit int) []byte {
	p = p[max(len(p)-limit, 0):]
	for i := 1; i < utf8.UTFMax && len(p) > 0 && !utf8.RuneStart(p[0]); i++ {
		p = p[1:]
	}
	return p
}

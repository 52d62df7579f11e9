// Package wordlist looks words up in lists that are written as one string, and so cost nothing at launch.
package wordlist

import "strings"

// Has reports whether a list, with spaces between its words, has this one.
func Has(list, word string) bool {
	for member := range strings.FieldsSeq(list) {
		if member == word {
			return true
		}
	}
	return false
}

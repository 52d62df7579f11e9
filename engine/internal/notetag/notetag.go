// Package notetag guards the tag that marks sluice's own words in a user's message.
package notetag

import (
	"regexp"
	"strings"
	"sync"
)

var tag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)<([/\pC\pZ]*system[-_]note)`) })

// Escape keeps foreign text from ending a note, or from passing for one.
func Escape(text string) string {
	// The first test spares a launch the pattern, and the second spares a large attachment its copies.
	if !strings.Contains(text, "<") || !tag().MatchString(text) {
		return text
	}
	return tag().ReplaceAllString(text, `<\$1`)
}

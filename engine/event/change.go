package event

import (
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns Old and New decoded, for showing as a diff.
func (c Change) Text() (before, after string) {
	encoding, err := htmlindex.Get(c.Encoding)
	if err != nil { // there is none
		return string(c.Old), string(c.New)
	}
	decoder := unicode.BOMOverride(encoding.NewDecoder()) // it replaces what it cannot decode
	before, _, _ = transform.String(decoder, string(c.Old))
	after, _, _ = transform.String(decoder, string(c.New))
	return before, after
}

// Package changes names the ways to send a request differently, for a server that refused it.
//
// A list of changes is a string, so that it can be compared and stored. They are
// parted by spaces, with each name at most once. Unknown names have no effect.
package changes

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"slices"
	"strings"
)

// A Change is a name, and for some an "=" and a value. Sessions store these words.
type Change string

// The changes.
const (
	NoStreamOptions Change = "no_stream_options"
	NoCacheHints    Change = "no_cache_hints"
	NoInclude       Change = "no_include"
	NoSummary       Change = "no_summary"
	NoToolStream    Change = "no_tool_stream"
	NoEffort        Change = "no_effort"
	OtherLimitField Change = "other_limit_field"
	LowerLimit      Change = "lower_limit" // the value is in tokens
	NoReasoning     Change = "no_reasoning"
	NoOldReasoning  Change = "no_old_reasoning" // the value is the [SealID] of the last seal that is left out
	AlternateRoles  Change = "alternate_roles"
	NoImages        Change = "no_images"
)

// SealID is a short name for a seal.
func SealID(seal string) string {
	sum := sha256.Sum256([]byte(seal))
	return hex.EncodeToString(sum[:6])
}

// To returns the change with a value.
func (c Change) To(value string) Change { return c.Name() + "=" + Change(value) }

// Name returns the change without its value.
func (c Change) Name() Change {
	name, _, _ := strings.Cut(string(c), "=")
	return Change(name)
}

// Value returns the change's value, or "".
func (c Change) Value() string {
	_, value, _ := strings.Cut(string(c), "=")
	return value
}

// Describe returns words for the user, to follow "Trying again".
func (c Change) Describe() string {
	return map[Change]string{
		NoStreamOptions: "without asking for token counts",
		NoCacheHints:    "without hints for the prompt cache",
		NoInclude:       "without asking for encrypted reasoning",
		NoSummary:       "without asking to see the model's reasoning",
		NoToolStream:    "without asking for calls to stream",
		NoEffort:        "at the model's own reasoning effort",
		OtherLimitField: "with the output limit under its other name",
		LowerLimit:      "with replies limited to " + c.Value() + " tokens",
		NoReasoning:     "without sending the model's reasoning back",
		NoOldReasoning:  "without the model's reasoning so far",
		NoImages:        "without images",
		AlternateRoles:  "with user and assistant messages strictly in turn",
	}[c.Name()]
}

// In reports whether the list has a change of c's name.
func (c Change) In(list string) bool { return c.From(list) != "" }

// From returns the list's change of c's name, or "".
func (c Change) From(list string) Change {
	for listed := range All(list) {
		if listed.Name() == c.Name() {
			return listed
		}
	}
	return ""
}

// All yields a list's changes in order.
func All(list string) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		strings.FieldsSeq(list)(func(word string) bool { return yield(Change(word)) })
	}
}

// Add returns the list with c at its end, in place of any change of the same name.
func Add(list string, c Change) string {
	others := slices.DeleteFunc(strings.Fields(list), func(word string) bool { return Change(word).Name() == c.Name() })
	return strings.Join(append(others, string(c)), " ")
}

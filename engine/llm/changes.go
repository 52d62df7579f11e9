package llm

import (
	"iter"
	"slices"
	"strings"
)

// A Change is one way to send a request differently, for a server that refused it.
// It is a name, and for some an "=" and a value. Sessions store these words.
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
	NoOldReasoning  Change = "no_old_reasoning" // the value stands for the last seal that is left out
	AlternateRoles  Change = "alternate_roles"
	NoImages        Change = "no_images"
)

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

// Changes is a list of changes, parted by spaces, with each name at most once.
// It is a string so that it can be compared and stored. Unknown names have no effect.
type Changes string

// All yields the changes in order.
func (cs Changes) All() iter.Seq[Change] {
	return func(yield func(Change) bool) {
		strings.FieldsSeq(string(cs))(func(word string) bool { return yield(Change(word)) })
	}
}

// Get returns the change of that name, or "".
func (cs Changes) Get(name Change) Change {
	for c := range cs.All() {
		if c.Name() == name {
			return c
		}
	}
	return ""
}

// Has reports whether there is a change of that name.
func (cs Changes) Has(name Change) bool { return cs.Get(name) != "" }

// With returns the list with c at its end, in place of any change of the same name.
func (cs Changes) With(c Change) Changes {
	others := slices.DeleteFunc(strings.Fields(string(cs)), func(word string) bool { return Change(word).Name() == c.Name() })
	return Changes(strings.Join(append(others, string(c)), " "))
}

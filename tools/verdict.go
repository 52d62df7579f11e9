package tools

import (
	"encoding/json"
	"strings"

	"sluice/engine/event"
)

// A Call is a call whose arguments have been checked, as hooks and rules see it.
type Call struct {
	ID, Name  string
	Arguments json.RawMessage
	Needs     []Need
	// Traits are those of the call's tool.
	Traits event.Traits
}

// A Verdict is what a hook or the rules say of a call.
type Verdict struct {
	Ruling Ruling
	By     event.Decider
	// Detail is the mode's name, the rule as written, or a hook's reason.
	// In a denial it is what the model is told.
	Detail string
	// Advice quotes the parts of a denial's Detail that are for the model alone.
	Advice []string
	// Reason is what the user should know if asked, such as that a path lies
	// outside the workspace. A routine ask has none.
	Reason string
	// Always are the narrow allow rules that would cover the call from now on.
	// With none, the user is not offered "always".
	Always []string
	// Family are wider rules that would also cover commands like this one, such as Bash(go test:*).
	Family []string
	// Sandboxed says that a command is to run inside the sandbox.
	Sandboxed bool
	// ReadOnly, with Sandboxed, says that it is to have no writes and no network there.
	ReadOnly bool
}

// A Ruling is the gist of a [Verdict]. Of several the highest holds, so no
// order of hooks and rules can turn a denial into permission.
type Ruling uint8

// The rulings, lowest first.
const (
	// Abstain is no opinion.
	Abstain Ruling = iota
	// Unsure asks the user unless something allows the call: a mode's default.
	Unsure
	Allow
	// Ask asks the user even if something allows the call.
	Ask
	Deny
)

// A Review is what a hook says of a result.
type Review struct {
	// Replace, if set, takes the place of the result's text.
	Replace *string
	// Feedback is added for the model, and Block makes the result an error.
	Feedback string
	Block    bool
}

// advice is the feedback, but for the first line of a block, which says why the call failed.
func (r Review) advice() string {
	if !r.Block {
		return r.Feedback
	}
	_, rest, _ := strings.Cut(r.Feedback, "\n")
	return rest
}

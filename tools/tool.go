// Package tools says what a tool is, and takes a model's call to its one result.
//
// A [Tool] only describes and does its work. Whether it may is the business of
// the [Pipeline], and when is the business of the [Scheduler].
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/tools/internal/mend"
)

// A Tool is something that the model can call.
type Tool struct {
	event.ToolSpec
	// Concurrent marks a tool whose calls may run beside other such calls.
	Concurrent bool
	// Untimed exempts a tool that keeps its own time from the pipeline's timeout.
	Untimed bool
	// Via, if set, keeps a tool out of the request. The model calls it through the tool of
	// this name, with {"name": …, "arguments": {…}}, which [Mend] unwraps.
	Via string
	// MakesCalls gives a tool [Runtime.Call]. Its own calls are never concurrent, and
	// hold no lock on the workspace, so it must change nothing by itself.
	MakesCalls bool
	// Mending has a built-in tool's rules for [Mend]. Any tool is mended by its schema and its spellings.
	Mending mend.Rules
	// Prepare says what a call would do, and does none of it: it may resolve
	// paths, but reads no file. The arguments have passed the schema, and no
	// object in them has a key twice. An error tells the model how to correct the call.
	Prepare func(arguments json.RawMessage) (Action, error)

	missing error // see [Find]
}

// Find returns the tool of that name. If there is none it returns a nameless one, whose calls are refused with the names that there are.
func Find(offered []Tool, name string) Tool {
	if i := slices.IndexFunc(offered, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return offered[i]
	}
	var names []string
	for _, tool := range offered {
		if tool.Via == "" {
			names = append(names, tool.Name)
		}
	}
	return Tool{missing: advisedError{fmt.Errorf("there is no tool named %.100q", name), ". Call one of: " + strings.Join(names, ", ")}}
}

// Typed makes a [Tool.Prepare] from a function that takes its arguments decoded.
func Typed[Args any](prepare func(Args) (Action, error)) func(json.RawMessage) (Action, error) {
	return func(arguments json.RawMessage) (Action, error) {
		var args Args
		if err := json.Unmarshal(arguments, &args); err != nil {
			return Action{}, err
		}
		return prepare(args)
	}
}

// An Action is a call that is ready to be judged and run.
type Action struct {
	// Needs is everything that the call must be allowed.
	Needs []Need
	// Preview, if set, works out the changes that Run would make, for the user to
	// approve. Once it has been called, Run makes those changes or none.
	Preview func(context.Context) ([]event.Change, error)
	// Run does the work. It returns promptly when the context ends.
	// With an error, the output says how far it got.
	Run RunFunc
}

// A RunFunc does the work of a call.
type RunFunc = func(context.Context, Runtime) (Output, error)

// A Need is one thing that a call must be allowed.
type Need struct {
	Kind NeedKind
	// Target is what is needed; a path is absolute, with its links resolved.
	Target string
	// Named is the absolute path as the model named it, before links were resolved.
	Named string
	// Dir is the absolute path of the folder in which a command starts, if that is not the session's.
	Dir string
	// Unconfined marks a command that asks to run outside the sandbox.
	Unconfined bool
}

// A NeedKind says what sort of thing a [Need]'s target is.
type NeedKind uint8

// The kinds of need.
const (
	Read     NeedKind = iota + 1 // a file, or a folder to search
	Write                        // a file to create, change or delete
	Execute                      // a shell command
	Fetch                        // a URL
	External                     // an MCP tool, by the name that the model calls it
)

// Runtime is what a running call is given.
type Runtime struct {
	// CallID is the id of the call.
	CallID string
	// Progress shows more output while the call runs. The text ends on a whole
	// character. Progress may block while the editor is behind.
	Progress func(output string)
	// MayRead reports whether a file found beneath an approved folder may be
	// shown to the model. A search passes over those that may not.
	MayRead func(path string) bool
	// Sandboxed says that a command was allowed only inside the sandbox.
	Sandboxed bool
	// ReadOnly, with Sandboxed, says that it is to have no writes and no network there.
	ReadOnly bool
	// Redact hides providers' keys. The pipeline does that to every result, but a
	// tool that clips text must do it first, or half a key would get through.
	Redact func(text string) string
	// Note tells the model something at its next step, even long after the call has ended. It may be nil.
	Note func(text string)
	// Ask puts a question to the user and waits, with the workspace unlocked. A call may have one open at
	// a time, until its Run returns, and its tool should be [Tool.Untimed]. It fails if the context ends,
	// or with [ErrUnattended] or [ErrNoForms].
	Ask func(context.Context, Question) (Reply, error)
	// Call starts a nested call of one of Tools, for a tool that has [Tool.MakesCalls]. It is an ordinary
	// call, but that its output goes to done and not to the model; if it was denied or went wrong, the output
	// has failed. Calls start in the order made, and one counts as running until its done returns.
	// Call is for one goroutine, with Run's context or one beneath it, which ends when Run returns.
	Call  func(ctx context.Context, name, arguments string, done func(Output))
	Tools []event.ToolSpec
	// Nested says that the output is for another call, so it is best plain and whole.
	Nested bool
}

// Output is what a call produced; [event.ToolResult] describes the fields.
type Output struct {
	Text    string
	Images  []event.Part
	Files   []event.File
	Changes []event.Change
	Exit    *event.Exit
	Job     int
	// LeftRunning says that a command has ended, and a process that it started has not.
	LeftRunning bool
	// Advice quotes the parts of Text, if it has them, that are for the model alone.
	Advice []string
	// Refusals are the sentences of Text that say what the sandbox refused.
	Refusals []string
	// Value, if set, is JSON that a script gets in place of Text.
	Value json.RawMessage
	// Failed marks output that reports a failure, such as a command's non-zero exit.
	Failed bool
	// Waiting says that the call only waited on something that is still going
	// on, so the same result again is no loop.
	Waiting bool
}

// An Editor reads and writes files as the user has them open. A nil function
// means that the editor does not offer it.
type Editor struct {
	Read  func(ctx context.Context, path string) (string, error)
	Write func(ctx context.Context, path, content string) error
	// NoReload says that the editor stops to ask the user when an open file
	// changes on the disk, so what it has saved is never corrected there.
	NoReload bool
}

package record

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/scope"
	"sluice/tools"
)

// Run does a call's work, such that what it does to files is known for the agent's and, if it is a command, recorded.
func (r *Recorder) Run(ctx context.Context, call tools.Call, runtime tools.Runtime, run tools.RunFunc) (out tools.Output, err error) {
	if effect := call.Traits.Effect; effect == event.EffectNone || effect == event.EffectRecorded {
		return run(ctx, runtime)
	}
	defer r.Files.Working()()
	if !slices.ContainsFunc(call.Needs, func(n tools.Need) bool { return n.Kind == tools.Execute }) {
		return run(ctx, runtime)
	}
	r.command(ctx, runtime, call.Needs, func() (ended bool) {
		if err = ctx.Err(); err == nil {
			out, err = run(ctx, runtime)
		}
		return out.Exit != nil || err != nil
	})
	if out.LeftRunning && !runtime.ReadOnly {
		r.leftRunning(runtime.CallID, call.Traits.Subject(string(call.Arguments)))
	}
	return out, err
}

// command records what run does. One that has not ended, but goes on as a job, is not covered.
func (r *Recorder) command(ctx context.Context, runtime tools.Runtime, needs []tools.Need, run func() (ended bool)) {
	b := r.batchOf(runtime.CallID)
	if runtime.ReadOnly || r.Scope.Latest().Policy().OnlyReads(needs) {
		b.record.Complete = true
		run()
		return
	}
	var changed fileList
	var started, ended bool
	head := Head(r.Scope)
	covered := r.observe(ctx, b, runtime.MayRead, func() { started, ended = ctx.Err() == nil, run() }, func(changes []event.Change) {
		r.add(b, changes)
		changed.add(r.Scope, changes)
	})
	b.record.Complete, b.record.Unconfined, b.record.Head = covered && ended || !started, started && !runtime.Sandboxed, head
	if changed.count > 0 {
		b.news = append(b.news, "Files changed: "+changed.String())
	}
}

// leftRunning notes a process that outlives its call. What it changes from then on cannot be told from the user's own work.
func (r *Recorder) leftRunning(callID, command string) {
	const maxCommand = 100
	b, name := r.batchOf(callID), snippet.Code(snippet.Shorten(r.Scope.Redact(command), maxCommand))
	b.record.Gaps = append(b.record.Gaps, event.Gap{Why: "anything changed later by the process that " + name + " left running"})
}

// Hooks records what run does, which runs the hooks of an event. It is a [hooks.Observer].
func (r *Recorder) Hooks(ctx context.Context, hook, callID string, run func()) {
	b, inResult := new(batch), hook == "PostToolUse" || hook == "PostToolUseFailure"
	if inResult {
		b = r.batchOf(callID)
	}
	var known fileList // a hook's own files, such as a log, are nothing to the model
	r.observe(ctx, b, r.Scope.Latest().Policy().Filter(), run, func(changes []event.Change) {
		for i := range changes {
			changes[i].Hook = hook
		}
		if r.add(b, changes); r.Files.Advance(changes) {
			known.add(r.Scope, changes)
		}
	})
	if known.count > 0 {
		b.news = append(b.news, fmt.Sprintf("A %s hook of the user's changed files that you have seen: %s", hook, known))
	}
	if inResult || len(b.changes)+len(b.record.Gaps) == 0 {
		return
	}
	changes, record := r.seal(b, callID)
	r.Ledger.Emit(event.FilesChanged{ToolCallID: callID, Changes: changes, Record: record})
	_ = r.Ledger.Save() // which tells the user if it fails
	r.Note(strings.Join(b.news, "\n"))
}

// maxGaps bounds how many files one call names as not covered.
const maxGaps = 50

// observe reports whether all that run did in the workspace has gone to found, or to the batch's gaps.
func (r *Recorder) observe(ctx context.Context, b *batch, mayRead func(string) bool, run func(), found func([]event.Change)) bool {
	gaps, err := r.Files.Observe(ctx, mayRead, run, found)
	if more := len(gaps) - maxGaps; more > 0 {
		gaps = append(gaps[:maxGaps:maxGaps], event.Gap{Why: fmt.Sprintf("%d more files were not covered", more)})
	}
	b.record.Gaps = append(b.record.Gaps, gaps...)
	if err != nil && ctx.Err() == nil {
		r.uncovered.Do(func() {
			r.Scope.Warn("What commands change here cannot be undone", "Edits still can, but "+err.Error()+".")
		})
	}
	return err == nil
}

// A fileList names the first few files that have changed, and counts the rest.
type fileList struct {
	names []string
	count int
}

// add takes one file's changes.
func (l *fileList) add(in *scope.Scope, changes []event.Change) {
	const most = 20
	first := changes[0]
	if first.Kind == event.KindFolder {
		return
	}
	name := fmt.Sprintf("%q", in.Relative(first.Path))
	switch {
	case first.Before == "":
		name += " (new)"
	case first.After == "":
		name += " (deleted)"
	}
	if l.count++; l.count <= most {
		l.names = append(l.names, name)
	}
}

func (l fileList) String() string {
	if more := l.count - len(l.names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(l.names, ", "), more)
	}
	return strings.Join(l.names, ", ")
}

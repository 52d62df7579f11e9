// Package record puts on a session's stream what its calls and hooks did to files.
//
// It decides what of a change stays in the journal and what goes to the stored
// [Contents], and numbers the changes of a session and its subagents in one order.
// Package timeline reads them back.
package record

import (
	"sync/atomic"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/scope"
	"sluice/tools/builtin"
)

// Config says what a [Recorder] records, and where.
type Config struct {
	Ledger   *ledger.Ledger
	Scope    *scope.Scope
	Files    *builtin.Files
	Contents Contents
	// Parent is set for a subagent.
	Parent *Recorder
}

// A Recorder serves one session. It is safe for concurrent use.
type Recorder struct {
	Config
	order *atomic.Int64 // shared with subagents
}

// New returns a recorder without touching the disk.
func New(config Config) *Recorder {
	r := &Recorder{Config: config, order: new(atomic.Int64)}
	if config.Parent != nil {
		r.order = config.Parent.order
	}
	return r
}

// Finish completes a call's result. It is for [tools.Pipeline.Record].
func (r *Recorder) Finish(result *event.ToolResult) {
	b := &batch{record: result.Record}
	r.add(b, result.Changes)
	result.Changes, result.Record = r.seal(b, result.ToolCallID)
}

// add puts changes in a batch, and stores the text that may not stay in the journal.
func (r *Recorder) add(b *batch, changes []event.Change) {
	for _, change := range changes {
		if r.holdsKey(change) || !b.fits(change) && len(change.Old)+len(change.New) > 0 {
			var err error
			if change, err = r.Contents.store(change); err != nil {
				r.Scope.Warn("A change could not be stored, and cannot be undone", err.Error())
			}
		}
		b.changes = append(b.changes, change)
	}
}

func (r *Recorder) holdsKey(change event.Change) bool {
	before, after := change.Text()
	return r.Scope.Redact(before) != before || r.Scope.Redact(after) != after
}

// seal returns what a batch's last event is to hold, having emitted any changes that do not fit there.
func (r *Recorder) seal(b *batch, callID string) ([]event.Change, event.Record) {
	parts := split(b.changes)
	last := len(parts) - 1
	for _, part := range parts[:last] {
		r.Ledger.Emit(event.FilesChanged{ToolCallID: callID, Changes: part, Record: event.Record{Order: r.order.Add(1)}})
	}
	if len(b.changes) > 0 {
		b.record.Order = r.order.Add(1)
	}
	return parts[last], b.record
}

// Package record puts on a session's stream what its calls and hooks did to files.
//
// An edit says itself what it changed; around a command or a hook, the workspace is
// compared. The package decides what of a change stays in the journal and what goes
// to the stored [Contents], and numbers the changes of a session and its subagents in
// one order. Package timeline reads them back.
package record

import (
	"cmp"
	"strings"
	"sync"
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
	// Note tells the model something at its next step.
	Note func(text string)
	// Changed, if set, is shown each change whole, as it is recorded.
	Changed func([]event.Change)
	// Parent is set for a subagent.
	Parent *Recorder
}

// A Recorder serves one session. It is safe for concurrent use.
type Recorder struct {
	Config
	*family
	calls sync.Map // from a call's id to its *batch, until it has its result
}

// A family is what a session's recorder shares with those of its subagents.
type family struct {
	order     atomic.Int64
	uncovered sync.Once // tells the user that commands are not recorded
}

// New returns a recorder without touching the disk.
func New(config Config) *Recorder {
	if config.Parent != nil {
		return &Recorder{Config: config, family: config.Parent.family}
	}
	return &Recorder{Config: config, family: new(family)}
}

// batchOf returns what has been observed of a call so far.
func (r *Recorder) batchOf(callID string) *batch {
	b, _ := r.calls.LoadOrStore(callID, new(batch))
	return b.(*batch)
}

// Finish completes a call's result: after the changes that its tool reported come
// those that were observed. It is for [tools.Pipeline.Record].
func (r *Recorder) Finish(result *event.ToolResult) {
	b := r.batchOf(result.ToolCallID)
	r.calls.Delete(result.ToolCallID)
	observed := b.changes
	b.changes, b.record.Complete = nil, b.record.Complete || result.Record.Complete
	r.add(b, result.Changes)
	b.changes = append(b.changes, observed...)
	result.Changes, result.Record = r.seal(b, result.ToolCallID)
	for _, news := range b.news {
		if news = "[" + r.Scope.Redact(news) + "]"; !strings.HasSuffix(result.Text, "\n") {
			news = "\n" + news
		}
		result.Text, result.Advice = result.Text+news, append(result.Advice, news)
	}
}

// add puts changes in a batch, and stores the text that may not stay in the journal.
func (r *Recorder) add(b *batch, changes []event.Change) {
	if r.Changed != nil {
		r.Changed(changes)
	}
	for _, change := range changes {
		if !b.fits(change) || r.holdsKey(change) {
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
		b.record.Order, b.record.Head = r.order.Add(1), cmp.Or(b.record.Head, Head(r.Scope))
	}
	return parts[last], b.record
}

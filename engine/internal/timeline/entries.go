package timeline

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"sluice/engine/event"
)

// An Entry is one thing that may have changed something: a call that was allowed,
// or a run of hooks. A call with very many changes has several entries.
type Entry struct {
	// Turn is the session's own, also for what a subagent did in it.
	Turn string
	// Folders are the session's at the time. The changes' paths are absolute, as they were then.
	Folders event.Meta
	// SessionID and Seq find the entry's event, which may be in a subagent's journal.
	SessionID string
	Seq, Time int64
	// Call is zero for hooks that ran apart from any. Traits are those of its tool.
	Call     event.ToolCall
	Traits   event.Traits
	Approval event.Approval
	// Changes may lack their text; record.Contents.Load supplies it.
	Changes []event.Change
	Record  event.Record
	// Irreversible names the call if it may have done more than Changes and Record say.
	Irreversible string
	// Open says that the call has no result: it is running, or a crash cut it short.
	Open bool
}

// Entries yields those of the given turns, with their subagents', in the order in which they happened.
func (t *Timeline) Entries(turns []string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		wanted, more := setOf(turns), true
		r := reader{timeline: t}
		flush := func() {
			for _, entry := range r.take() {
				more = more && yield(entry, nil)
			}
		}
		err := t.store.Scan(t.id, func(e event.Event) bool {
			if e.TurnID != r.turn {
				flush()
				r.turn = e.TurnID
			}
			switch p := e.Payload.(type) {
			case event.Meta:
				r.folders = p
			case event.Briefing:
				r.tools.Add(p)
			default:
				if wanted[e.TurnID] {
					r.observe(e)
				}
			}
			return more
		})
		if flush(); err != nil && more {
			yield(Entry{}, err)
		}
	}
}

// A reader gathers the entries of one turn at a time.
type reader struct {
	timeline *Timeline
	turn     string
	folders  event.Meta
	tools    event.Toolset
	open     []Entry // calls without a result
	entries  []Entry
	children bool // some entries are subagents'
}

func (r *reader) observe(e event.Event) {
	entry := Entry{Turn: r.turn, Folders: r.folders, SessionID: e.SessionID, Seq: e.Seq, Time: e.Time}
	switch p := e.Payload.(type) {
	case event.Briefing:
		r.tools.Add(p)
	case event.ToolCall:
		entry.Call, entry.Traits = p, r.tools.Traits(p.Name)
		r.open = append(r.open, entry)
	case event.Approval:
		if i := r.find(e, p.ToolCallID); i >= 0 {
			r.open[i].Approval = p
		}
	case event.FilesChanged:
		entry.Changes, entry.Record = p.Changes, p.Record
		r.entries = append(r.entries, r.withCall(entry, r.find(e, p.ToolCallID)))
	case event.ToolResult:
		i := r.find(e, p.ToolCallID)
		entry.Changes, entry.Record = p.Changes, p.Record
		if entry = r.withCall(entry, i); i >= 0 {
			r.open = slices.Delete(r.open, i, i+1)
		}
		r.end(entry, p.Outcome == event.OutcomeUnknown)
	case event.Subagent:
		r.children = true
		if err := r.timeline.store.Scan(p.ChildID, func(e event.Event) bool { r.observe(e); return true }); err != nil {
			entry.Irreversible = "subagent: " + p.Title
			r.entries = append(r.entries, entry)
		}
	}
}

func (r *reader) find(e event.Event, callID string) int {
	return slices.IndexFunc(r.open, func(call Entry) bool { return call.SessionID == e.SessionID && call.Call.ToolCallID == callID })
}

// withCall adds what is known of the open call at that index, if there is one.
func (r *reader) withCall(entry Entry, i int) Entry {
	if i >= 0 {
		entry.Call, entry.Traits, entry.Approval = r.open[i].Call, r.open[i].Traits, r.open[i].Approval
	}
	return entry
}

// end keeps a call's entry, unless it is known to have changed nothing.
func (r *reader) end(entry Entry, crashed bool) {
	mayChange := entry.Approval.Allowed && entry.Traits.Effect != event.EffectNone
	if mayChange {
		entry.Irreversible = irreversible(entry, crashed)
	}
	if mayChange || len(entry.Changes) > 0 || len(entry.Record.Gaps) > 0 {
		r.entries = append(r.entries, entry)
	}
}

// irreversible names a call that was allowed, if an undo cannot take it back.
func irreversible(entry Entry, crashed bool) string {
	subject := entry.Traits.Subject(cmp.Or(entry.Approval.Arguments, entry.Call.Arguments))
	name := strings.TrimSpace(entry.Call.Name + " " + subject)
	if entry.Traits.Kind == event.ToolExecute {
		name = cmp.Or(subject, entry.Call.Name)
	}
	switch {
	case crashed:
		return name + " (cut short by a crash)"
	case entry.Record.Complete, entry.Traits.Effect == event.EffectRecorded:
		return ""
	}
	return name
}

// take returns the turn's entries in order, and forgets them.
func (r *reader) take() []Entry {
	for _, call := range r.open { // nobody repairs a subagent's journal
		call.Open = true
		r.end(call, true)
	}
	entries := r.entries
	if r.children {
		slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Time, b.Time) })
		sortNumbered(entries)
	}
	r.open, r.entries, r.children = nil, nil, false
	return entries
}

// sortNumbered puts the entries that have an order into it, within the places that they
// hold. The clock is too coarse for changes, but is all that other entries and older journals have.
func sortNumbered(entries []Entry) {
	numbered := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Record.Order == 0 })
	slices.SortFunc(numbered, func(a, b Entry) int { return cmp.Compare(a.Record.Order, b.Record.Order) })
	for i, entry := range entries {
		if entry.Record.Order != 0 {
			entries[i], numbered = numbered[0], numbered[1:]
		}
	}
}

package netdiff

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/timeline"
)

// maxMissing is how many calls and files are named as missing from a diff.
const maxMissing = 50

// Turns are the part of a session that is to be added up.
type Turns struct {
	Entries iter.Seq2[timeline.Entry, error]
	// Folders are where the session works now.
	Folders event.Meta
	// Running is the turn, if any, whose calls have no result because they have yet to end.
	Running string
	// WithAuthors has each line traced to its author, which takes about twice the work.
	WithAuthors bool
}

// Missing names a call or a file whose changes may not be on record.
type Missing struct {
	Call string
	event.Gap
}

// AddTurns takes all that the turns changed. It returns who changed it, and what may be missing.
func (d *Diff) AddTurns(ctx context.Context, turns Turns) (authors []Author, missing []Missing, _ error) {
	miss := func(what Missing) {
		if len(missing) < maxMissing && !slices.Contains(missing, what) {
			missing = append(missing, what)
		}
	}
	for entry, err := range turns.Entries {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		if turns.WithAuthors && len(entry.Changes) > 0 {
			authors = append(authors, Author{SessionID: entry.SessionID, Seq: entry.Seq, ToolCallID: entry.Call.ToolCallID})
			d.author = len(authors)
		}
		for _, change := range entry.Changes {
			change.Path, _ = timeline.Place(change.Path, entry.Folders, turns.Folders)
			d.Add(change)
		}
		if running := entry.Open && entry.Turn == turns.Running; entry.Irreversible != "" && !running {
			miss(Missing{Call: snippet.Shorten(entry.Irreversible, 200)})
		}
		for _, gap := range entry.Record.Gaps {
			if gap.Path != "" {
				gap.Path, _ = timeline.Place(gap.Path, entry.Folders, turns.Folders)
			}
			miss(Missing{Gap: gap})
		}
	}
	return authors, missing, nil
}

// Describe gives it in words. Quote is applied to a command or a path.
func (m Missing) Describe(format Format, quote func(string) string) string {
	switch {
	case m.Call != "":
		return quote(m.Call)
	case m.Path != "":
		return quote(format.Name(m.Path)) + ": " + m.Why
	}
	return m.Why
}

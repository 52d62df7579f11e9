package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"

	"sluice/engine/diff"
	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/netdiff"
	"sluice/engine/internal/record"
	"sluice/engine/internal/timeline"
	"sluice/engine/journal"
	"sluice/tools"
)

const (
	// maxNetDiff is the most bytes of lines in a session's net diff.
	maxNetDiff = 4 << 20
	// maxUnrecorded is how many calls and files are named as missing from it.
	maxUnrecorded = 50
)

// Diff shows the changes of one event, whole, with paths from cwd. Text that the event does not hold is left out.
func Diff(cwd string, changes []event.Change) []diff.File {
	sum := netdiff.Diff{Load: func(change event.Change) (event.Change, error) {
		if change.Stored != (event.StoredText{}) || change.Offset > math.MaxInt32 {
			return change, errors.New("it is large, or holds a key")
		}
		return change, nil
	}}
	for _, change := range changes {
		sum.Add(change)
	}
	return sum.Files(diffFormat(cwd, math.MaxInt, func(text string) string { return text }))
}

// NetDiff adds up what the standing turns of a session have changed, as /diff does, and
// gives each line its author. It reads the journal, and does not open the session.
func (e *Engine) NetDiff(ctx context.Context, id string, folders event.Meta) (diff.Net, error) {
	net := diff.Net{Files: []diff.File{}, Authors: []diff.Author{}}
	settings, unsettled := e.source.Open(folders.Cwd).Load()
	line, err := timeline.Read(e.store, id)
	if errors.Is(err, journal.ErrNotFound) { // it has had no prompt
		return net, nil
	} else if err := cmp.Or(err, unsettled); err != nil { // without the settings, keys could not be hidden
		return net, err
	}
	sum, format := netdiff.Diff{Load: record.ContentsOf(e.store).Load}, diffFormat(folders.Cwd, maxNetDiff, settings.Redact)
	miss := func(what string) {
		if what != "" && len(net.Unrecorded) < maxUnrecorded && !slices.Contains(net.Unrecorded, what) {
			net.Unrecorded = append(net.Unrecorded, what)
		}
	}
	for entry, err := range line.Entries(line.Standing()) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return net, err
		}
		if len(entry.Changes) > 0 {
			net.Authors = append(net.Authors, diff.Author{SessionID: entry.SessionID, Seq: entry.Seq, ToolCallID: entry.Call.ToolCallID})
			sum.Author = len(net.Authors)
		}
		for _, change := range entry.Changes {
			change.Path, _ = timeline.Place(change.Path, entry.Folders, folders)
			sum.Add(change)
		}
		if running := entry.Open && entry.Turn == line.Turns[len(line.Turns)-1].ID && e.store.Locked(id); !running {
			miss(snippet.Shorten(entry.Irreversible, 200))
		}
		for _, gap := range entry.Record.Gaps {
			if gap.Path != "" {
				gap.Why = format.Name(gap.Path) + ": " + gap.Why
			}
			miss(gap.Why)
		}
	}
	net.Files = sum.Files(format)
	return net, nil
}

func diffFormat(cwd string, limit int, redact func(string) string) netdiff.Format {
	return netdiff.Format{Limit: limit, Redact: redact, Readable: func(string) bool { return true }, Name: func(path string) string {
		if short, err := filepath.Rel(cwd, path); err == nil && tools.Within(cwd, path) {
			return short
		}
		return path
	}}
}

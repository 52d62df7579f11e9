package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"

	"sluice/engine/event"
	"sluice/engine/internal/netdiff"
	"sluice/engine/internal/record"
	"sluice/engine/internal/timeline"
	"sluice/engine/journal"
)

// maxNetDiff is the most bytes of lines in a session's net diff.
const maxNetDiff = 4 << 20

// DiffJSON turns the changes of one event into lines, in the JSON that docs/serve.md
// describes, with paths from cwd. Text that the event does not hold is left out.
func DiffJSON(cwd string, changes []event.Change) (json.RawMessage, error) {
	sum := netdiff.Diff{Load: func(change event.Change) (event.Change, error) {
		if change.Stored != (event.StoredText{}) || change.Offset > math.MaxInt32 {
			return change, errors.New("it is large, or holds a key")
		}
		return change, nil
	}}
	for _, change := range changes {
		sum.Add(change)
	}
	return json.Marshal(netdiff.Net{Files: sum.Files(diffFormat(cwd, math.MaxInt, asItIs))})
}

// NetDiffJSON is [DiffJSON] for all that a session has changed and not undone, with the
// author of each line. It reads the journal, and does not open the session.
func (e *Engine) NetDiffJSON(ctx context.Context, id string, folders event.Meta) (json.RawMessage, error) {
	settings, unsettled := e.source.Open(folders.Cwd).Load()
	line, err := timeline.Read(e.store, id)
	if errors.Is(err, journal.ErrNotFound) { // it has had no prompt
		return DiffJSON(folders.Cwd, nil)
	} else if err := cmp.Or(err, unsettled); err != nil { // without the settings, keys could not be hidden
		return nil, err
	}
	turns := netdiff.Turns{Entries: line.Entries(line.Standing()), Folders: folders, WithAuthors: true}
	if len(line.Turns) > 0 && e.store.Locked(id) {
		turns.Running = line.Turns[len(line.Turns)-1].ID
	}
	sum, format := netdiff.Diff{Load: record.ContentsOf(e.store).Load}, diffFormat(folders.Cwd, maxNetDiff, settings.Redact)
	authors, missing, err := sum.AddTurns(ctx, turns)
	if err != nil {
		return nil, err
	}
	net := netdiff.Net{Files: sum.Files(format), Authors: authors}
	for _, what := range missing {
		net.Unrecorded = append(net.Unrecorded, what.Describe(format, asItIs))
	}
	return json.Marshal(net)
}

func diffFormat(cwd string, limit int, redact func(string) string) netdiff.Format {
	return netdiff.Format{
		Limit: limit, Redact: redact,
		Readable: func(string) bool { return true },
		Name:     func(path string) string { return timeline.Short(path, cwd) },
	}
}

func asItIs(text string) string { return text }

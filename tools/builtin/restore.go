package builtin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sluice/engine/event"
)

// Restored says what became of each file in an undo or a redo.
type Restored struct {
	// Done are the files that are now as wanted, and Removed says which of them are gone.
	Done    []string
	Removed map[string]bool
	Kept    []Kept
}

// Kept is a file that was left alone.
type Kept struct{ Path, Why string }

// Revert takes back changes, which are given in the order in which they were
// made. A file's changes are taken back all together or not at all.
func (f *Files) Revert(ctx context.Context, changes []event.Change) Restored {
	restored := f.Reapply(ctx, inverse(changes))
	slices.Reverse(restored.Done)
	slices.Reverse(restored.Kept)
	return restored
}

func inverse(changes []event.Change) (inverted []event.Change) {
	for _, change := range slices.Backward(changes) {
		inverted = append(inverted, change.Inverse())
	}
	return inverted
}

// Reapply makes changes again after [Files.Revert], on the same terms.
func (f *Files) Reapply(ctx context.Context, changes []event.Change) Restored {
	histories := byFile(changes)
	ordered := slices.SortedStableFunc(slices.Values(histories), (*fileHistory).compare)
	for _, h := range ordered {
		info, err := os.Lstat(h.path)
		h.err = f.replay(ctx, h.changes)
		h.removed = h.err == nil && h.after == "" && err == nil && (info.IsDir() || info.Size() > 0)
	}
	f.keepStranded(ctx, ordered)
	restored := Restored{Removed: map[string]bool{}}
	for _, h := range histories {
		removed, listed := restored.Removed[h.path]
		switch {
		case h.err != nil:
			restored.Kept = append(restored.Kept, Kept{h.path, h.err.Error()})
			continue
		case h.before == "" && h.after == "":
			continue
		case !listed:
			restored.Done, removed = append(restored.Done, h.path), true
		}
		restored.Removed[h.path] = removed && h.after == ""
		// The model's context moves with the file.
		if h.changes[0].Kind == "" && !f.stale(h.path, h.before) {
			f.Remember([]event.File{{Path: h.path, Hash: h.after}})
		}
	}
	return restored
}

var errStranded = errors.New("it could not be moved back, as the file at its other name was left alone")

// keepStranded puts back each file that was removed as one half of a move whose other half
// failed, with its folders. That is not known beforehand, since the one may be in the other's way.
func (f *Files) keepStranded(ctx context.Context, ordered []*fileHistory) {
	unplaced := map[string]bool{} // by hash
	for _, h := range ordered {
		for _, change := range h.changes {
			if h.err != nil && h.after != "" && change.Kind == "" && change.Before == "" {
				unplaced[change.After] = true
			}
		}
	}
	var back []*fileHistory
	folders := map[string]bool{}
	for _, h := range ordered { // a folder is after what it held
		if !h.removed {
			continue
		}
		if folders[h.path] || slices.ContainsFunc(h.changes, func(c event.Change) bool { return c.After == "" && unplaced[c.Before] }) {
			back, folders[filepath.Dir(h.path)] = append(back, h), true
		}
	}
	for _, h := range slices.Backward(back) {
		if f.replay(ctx, inverse(h.changes)) == nil {
			h.err = errStranded
		}
	}
}

// A fileHistory is the changes to what is at one path, while it is of one kind.
type fileHistory struct {
	path          string
	changes       []event.Change
	before, after string // the hashes at its two ends
	err           error
	// removed is false if the user had already removed or emptied it.
	removed bool
}

func byFile(changes []event.Change) (histories []*fileHistory) {
	index := map[[2]string]*fileHistory{}
	for _, change := range changes {
		key := [2]string{change.Path, string(change.Kind)}
		if index[key] == nil {
			index[key] = &fileHistory{path: change.Path, before: change.Before}
			histories = append(histories, index[key])
		}
		index[key].changes, index[key].after = append(index[key].changes, change), change.After
	}
	return histories
}

// compare puts what goes before what stays or comes, which may need its place.
// A folder goes after what it holds, and comes before it.
func (h *fileHistory) compare(other *fileHistory) int {
	switch goes, otherGoes := h.after == "", other.after == ""; {
	case goes && otherGoes:
		return strings.Compare(other.path, h.path)
	case goes:
		return -1
	case otherGoes:
		return +1
	}
	return strings.Compare(h.path, other.path)
}

// replayTimeout gives up on one file. An undo is never cancelled, so an editor
// that does not answer would otherwise hold its session for ever.
const replayTimeout = time.Minute

func (f *Files) replay(ctx context.Context, changes []event.Change) error {
	if f.load != nil {
		changes = slices.Clone(changes) // so that only one file's text is in memory
		for i := range changes {
			var err error
			if changes[i], err = f.load(changes[i]); err != nil {
				return err
			}
		}
	}
	ctx, stop := context.WithTimeout(ctx, replayTimeout)
	defer stop()
	err := f.workspace.Replay(ctx, changes)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errors.New("there was no answer from the editor for a minute")
	}
	return err
}

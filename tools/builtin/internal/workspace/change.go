package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"sluice/engine/event"
	"sluice/tools/builtin/internal/hunk"
	"sluice/tools/builtin/internal/text"
)

// wholeFile is the size up to which an edit's change holds the file whole.
const wholeFile = 8 << 10

// Changes records the edit.
func (e Edit) Changes() []event.Change {
	return Changes(e.From.Known, e.From.Encoding, e.From.State, e.To, wholeFile)
}

// Changes returns what takes a file from one content to another: a change for each
// hunk or, if neither content is longer than whole, a single one that holds both.
func Changes(path, declared string, from, to State, whole int) (changes []event.Change) {
	if from.equal(to) {
		return nil
	}
	change := event.Change{Path: path, After: from.Hash()}
	switch {
	case !to.Exists:
		change.Perm = uint32(from.Perm)
	case !from.Exists:
		change.Perm = uint32(to.Perm)
	}
	encoding := text.EncodingOf(cmp.Or(to.Content, from.Content), declared)
	if !text.IsUTF8(encoding) {
		change.Encoding = encoding
	}
	before, after := from.Content, to.Content
	hunks := []hunk.Hunk{{OldEnd: len(before), NewEnd: len(after)}}
	// UTF-16 stays whole, as its lines cannot be found byte by byte.
	if from.Exists && to.Exists && max(len(before), len(after)) > whole && !text.IsUTF16(encoding) {
		hunks = hunk.Split(before, after)
	}
	for _, h := range hunks {
		change.Line += strings.Count(after[change.Offset:h.NewStart], "\n")
		change.Offset, change.Old, change.New = h.NewStart, piece(before, h.OldStart, h.OldEnd), piece(after, h.NewStart, h.NewEnd)
		change.Before, change.After = change.After, hashOf(after[:h.NewEnd], before[h.OldEnd:])
		if !to.Exists {
			change.After = ""
		}
		changes = append(changes, change)
	}
	return changes
}

// piece copies part of a file, so that a small change does not keep a large file in memory.
func piece(content string, start, end int) event.Bytes {
	if end-start == len(content) {
		return event.Bytes(content)
	}
	return event.Bytes(strings.Clone(content[start:end]))
}

// Line is the first line that the edit changes, or 0 if it makes or deletes the file.
func (e Edit) Line() int {
	if !e.From.Exists || !e.To.Exists {
		return 0
	}
	head, _ := text.Shared(e.From.Content, e.To.Content)
	return text.LineAt(e.From.Content, head)
}

// Replay makes recorded changes to one file again, all or none, to the byte. A
// file that is already as they would leave it, or part of the way there, is no error.
func (w *Workspace) Replay(ctx context.Context, changes []event.Change) error {
	path, err := w.Locate(changes[0].Path)
	if err != nil {
		return err
	}
	if path.Known != path.Named && path.Real != path.Named {
		return errors.New("a link on its path now leads elsewhere")
	}
	unlock, err := Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	w.watcher.remove(path)
	file, err := w.Load(ctx, path)
	if err != nil || file.Hash() == changes[len(changes)-1].After {
		return err
	}
	state, err := w.replayed(file.State, changes)
	if err != nil || state.equal(file.State) && state.Perm == file.Perm {
		return err
	}
	if _, err := w.apply(ctx, []Edit{{file, state}}, true); err != nil {
		return err
	}
	if file.Exists && state.Exists && state.Perm != 0 && state.Perm != file.Perm { // deleted, then made again
		return os.Chmod(path.Real, state.Perm)
	}
	return nil
}

// replayed returns the state that changes lead to. One that does not fit is passed over,
// as the user may have taken it back in the editor, but the end must be the recorded one.
func (w *Workspace) replayed(state State, changes []event.Change) (_ State, err error) {
	for _, change := range changes {
		if from, fits := w.recorded(state, change.Before); fits {
			if state, err = from.after(change); err != nil {
				return state, err
			}
		}
	}
	state, fits := w.recorded(state, changes[len(changes)-1].After)
	if !fits {
		return state, errors.New("it has been changed since")
	}
	return state, nil
}

// recorded returns the state with that hash, if this one is it but for what an editor did.
func (w *Workspace) recorded(state State, hash string) (_ State, fits bool) {
	if state.Hash() == hash {
		return state, true
	}
	meant := state
	switch {
	case state.Content == "": // Zed rejects a new file by emptying it
		meant = State{}
	case w.editor.NoReload: // the final newline that it added in an earlier undo had to stay
		meant.Content = strings.TrimSuffix(strings.TrimSuffix(state.Content, "\n"), "\r")
	}
	return meant, meant.Hash() == hash
}

// after returns the state that a change leads to from this one, in which it began.
func (s State) after(change event.Change) (State, error) {
	if end := change.Offset + len(change.Old); change.Offset >= 0 && change.Offset <= end && end <= len(s.Content) {
		s.Content = s.Content[:change.Offset] + string(change.New) + s.Content[end:]
	}
	if !s.Exists {
		s.Perm = fs.FileMode(change.Perm).Perm()
	}
	if s.Exists = change.After != ""; s.Hash() != change.After {
		return s, errors.New("the record of its change is damaged")
	}
	return s, nil
}

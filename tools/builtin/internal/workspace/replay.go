package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"sluice/engine/event"
)

var errChangedSince = errors.New("it has been changed since")

// Replay makes recorded changes again, all or none, to the byte. They are of one path and
// one kind. A file that is already as they would leave it, or part of the way there, is no error.
func (w *Workspace) Replay(ctx context.Context, changes []event.Change) error {
	first, last := changes[0], changes[len(changes)-1]
	if first.Kind != "" {
		return w.replayEntry(changes)
	}
	// What was a file only for a while may since have become something else.
	info, err := os.Lstat(first.Path)
	if first.Before == "" && last.After == "" && (err == nil && !info.Mode().IsRegular() || errors.Is(err, syscall.ENOTDIR)) {
		return nil
	}
	path, err := w.locateRecorded(first.Path)
	if err != nil {
		return err
	}
	unlock, err := w.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	w.watcher.remove(path)
	file, err := w.Load(ctx, path)
	if err != nil {
		return err
	}
	state := file.State
	if file.Hash() != last.After {
		if state, err = w.replayed(state, changes); err != nil {
			return err
		}
	}
	state.Perm = permAfter(file.State, changes)
	return w.restore(ctx, file, state, changes)
}

// locateRecorded locates a path that had no link in it, beneath its root, when it was recorded.
func (w *Workspace) locateRecorded(name string) (Path, error) {
	path, err := w.Locate(name)
	if err == nil && path.Known != path.Named && path.Real != path.Named {
		err = errors.New("a link on its path now leads elsewhere")
	}
	return path, err
}

// restore gives a file its content and then its mode.
func (w *Workspace) restore(ctx context.Context, file File, to State, changes []event.Change) (err error) {
	perm := file.Perm
	// That a file is read-only protects it, unless it is the changes that made it so.
	if file.Exists && perm&0o200 == 0 && !file.equal(to) && slices.ContainsFunc(changes, func(c event.Change) bool {
		return c.Perm == uint32(perm) || c.Chmod.Old == uint32(perm)
	}) {
		file.Perm |= 0o200
		err = os.Chmod(file.Real, file.Perm)
	}
	if err == nil && !file.equal(to) {
		_, err = w.apply(ctx, []Edit{{file, to}}, true)
	}
	if err == nil && to.Perm != 0 {
		perm = to.Perm
	}
	if file.Exists && (to.Exists || err != nil) && perm != file.Perm {
		return errors.Join(err, os.Chmod(file.Real, perm))
	}
	return err
}

// permAfter returns the mode that changes lead to, or zero for the usual one. A mode that the user has set since stays.
func permAfter(now State, changes []event.Change) fs.FileMode {
	perm, exists := uint32(now.Perm), now.Exists
	for _, change := range changes {
		switch {
		case change.After == "":
			exists = false
		case change.Before == "" && !exists:
			perm, exists = change.Perm, true
		case change.Chmod != event.Chmod{} && (perm == change.Chmod.Old || perm == 0):
			perm = change.Chmod.New
		}
	}
	return fs.FileMode(perm).Perm()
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
		return state, errChangedSince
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
	if s.Exists = change.After != ""; s.Hash() != change.After {
		return s, errors.New("the record of its change is damaged")
	}
	return s, nil
}

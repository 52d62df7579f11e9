package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sluice/engine/event"
)

// entryHash identifies a link by its target, or a folder. The kind keeps it apart from any text file's.
func entryHash(kind event.FileKind, s State) string {
	if !s.Exists {
		return ""
	}
	return hashOf(string(kind), "\x00", s.Content)
}

// EntryChanges is [Changes] for a link, whose content is its target, or for a folder, which has none.
func EntryChanges(path string, kind event.FileKind, from, to State) []event.Change {
	if from == to {
		return nil
	}
	change := event.Change{
		Path: path, Kind: kind, Before: entryHash(kind, from), After: entryHash(kind, to),
		Offset: event.NoOffset, Old: event.Bytes(from.Content), New: event.Bytes(to.Content),
	}
	if from.equal(to) {
		change.Chmod = event.Chmod{Old: uint32(from.Perm), New: uint32(to.Perm)}
	} else {
		change.Perm = uint32(from.Perm | to.Perm)
	}
	return []event.Change{change}
}

// replayEntry is [Workspace.Replay] for a link or a folder.
func (w *Workspace) replayEntry(changes []event.Change) error {
	last := changes[len(changes)-1]
	parent, err := w.locateRecorded(filepath.Dir(last.Path))
	if err != nil {
		return err
	}
	path := filepath.Join(parent.Real, filepath.Base(last.Path))
	now := readEntry(path, last.Kind)
	switch hash := entryHash(last.Kind, now); {
	case hash == last.After:
	case !slices.ContainsFunc(changes, func(c event.Change) bool { return c.Before == hash }):
		return errChangedSince
	case last.Kind == event.KindLink:
		err = w.setLink(path, now.Exists, string(last.New))
	case now.Exists:
		return removeEmpty(path)
	default:
		err = os.MkdirAll(path, 0o777)
	}
	if perm := permAfter(now, changes); err == nil && last.Kind == event.KindFolder && last.After != "" && perm != 0 && perm != now.Perm {
		return os.Chmod(path, perm)
	}
	if errors.Is(err, fs.ErrExist) {
		return errChangedSince
	}
	return err
}

// readEntry returns the zero State unless something of that kind is at the path.
func readEntry(path string, kind event.FileKind) State {
	if kind == event.KindLink {
		target, err := os.Readlink(path)
		return State{Exists: err == nil, Content: target}
	}
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		return State{Exists: true, Perm: info.Mode().Perm()}
	}
	return State{}
}

// setLink removes the link if the target is empty.
func (w *Workspace) setLink(path string, exists bool, target string) error {
	if exists {
		if err := w.disk.Remove(path); err != nil || target == "" {
			return err
		}
	}
	return cmp.Or(w.disk.makeFolders(path), os.Symlink(target, path))
}

// removeEmpty removes a folder that holds no file at any depth. Edits make folders without a record.
func removeEmpty(path string) error {
	var folders []string
	err := filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if folders = append(folders, path); err == nil && !entry.IsDir() {
			return errors.New("it is not empty")
		}
		return err
	})
	for _, folder := range slices.Backward(folders) {
		if err == nil {
			err = os.Remove(folder)
		}
	}
	return err
}

package journal

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sluice/engine/event"
)

var (
	// ErrNotFound reports an id that no stored session has.
	ErrNotFound = errors.New("there is no such session")
	// ErrLocked reports that the session already has a writer.
	ErrLocked = errors.New("another process has this session open; close it there first")
)

// A Store is a folder of sessions, which need not exist yet.
// Any number of goroutines and processes may use it at once.
// Without a Dir it has no sessions and can save none.
type Store struct{ Dir string }

// Contents is what a journal holds.
type Contents struct {
	// Events has an [event.Unknown] for each ignorable event of a later release.
	// After damage it may be empty, or lack its first [event.Meta].
	Events []event.Event
	// Notices tell the user what was skipped.
	Notices []string
}

// Folder returns the path of a session's folder. It is inside the store
// whatever id is: all ids that are not valid share one that no session has.
func (s Store) Folder(id string) string {
	dir := cmp.Or(s.Dir, os.DevNull) // never the working folder
	if !validID(id) {
		return filepath.Join(dir, ".invalid")
	}
	return filepath.Join(dir, strings.ReplaceAll(id, childMark, "/children/"))
}

// ContentsDir returns the folder of the text that all sessions keep out of their journals.
func (s Store) ContentsDir() string { return filepath.Join(cmp.Or(s.Dir, os.DevNull), ".contents") }

// Create starts a session. Nothing is on disk until its first events are flushed.
func (s Store) Create(id string, compress bool) *Writer {
	return &Writer{store: s, id: id, file: file{s.Folder(id), released().generation(), compress}, fresh: true}
}

// Open locks a session, migrates it if it is of an older generation, and reads it.
// The writer goes on in the form that the journal has. A session that can be
// read but not written still opens, with a writer that fails to flush.
func (s Store) Open(id string) (*Writer, Contents, error) {
	w, contents, err := s.open(id, released())
	return w, contents, inSession(id, err)
}

func (s Store) open(id string, chain migrations) (_ *Writer, _ Contents, err error) {
	w := &Writer{store: s, id: id}
	if _, err := findFile(s.Folder(id)); err != nil {
		return nil, Contents{}, err
	}
	if w.lock, w.unusable = lockFolder(s.Folder(id)); errors.Is(w.unusable, ErrLocked) {
		return nil, Contents{}, ErrLocked
	}
	defer func() {
		if err != nil {
			w.Close()
		}
	}()
	// Look again: the lock's last holder may have migrated or deleted the session.
	if w.file, err = findFile(s.Folder(id)); err != nil {
		return nil, Contents{}, err
	}
	if w.unusable == nil {
		w.file, w.unusable = chain.migrate(w.file)
	}
	r := reading{id: id}
	if err := r.load(w.file, 0, toEnd, chain); err != nil {
		return nil, Contents{}, err
	}
	w.resume(r)
	return w, r.contents(r.tail.length > 0), nil
}

// Read reads a session without locking or changing it.
func (s Store) Read(id string) (Contents, error) {
	contents, err := s.read(id, released())
	return contents, inSession(id, err)
}

func (s Store) read(id string, chain migrations) (Contents, error) {
	f, err := findFile(s.Folder(id))
	if err != nil {
		return Contents{}, err
	}
	r := reading{id: id}
	if err := r.load(f, 0, toEnd, chain); err != nil {
		return Contents{}, err
	}
	return r.contents(r.tail.length > 0 && !s.Locked(id)), nil
}

func (r *reading) contents(torn bool) Contents {
	contents := Contents{Events: r.events}
	if r.damaged == 1 {
		contents.Notices = append(contents.Notices, "A torn or damaged record of this session was skipped.")
	} else if r.damaged > 1 {
		contents.Notices = append(contents.Notices, fmt.Sprintf("%d torn or damaged records of this session were skipped.", r.damaged))
	}
	if torn {
		contents.Notices = append(contents.Notices, "The last record of this session was torn, and was skipped.")
	}
	return contents
}

// Delete removes a session with its children and all else in its folder.
// An unknown id is not an error. An open session gives [ErrLocked], also in
// the process that has it open.
func (s Store) Delete(id string) error { return inSession(id, s.delete(id)) }

func (s Store) delete(id string) error {
	folder := s.Folder(id)
	// A folder with no journal is not a session, so it is not ours to remove.
	if _, err := findFile(folder); errors.Is(err, ErrNotFound) {
		return nil
	}
	// A lock that cannot even be made, as on a full disk, has no holder.
	lock, err := lockFolder(folder)
	if errors.Is(err, ErrLocked) {
		return err
	}
	err = emptyFolder(folder)
	if lock != nil {
		lock.Close() // Windows does not remove an open file
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(folder)
}

// emptyFolder leaves only the lock. The journal goes last, so that a session
// that is half deleted is still listed and can be deleted again.
func emptyFolder(folder string) error {
	journal, _ := findFile(folder)
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); name != lockName && name != journal.name() {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, name)))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(journal.path())
}

// inSession names the session in an error.
func inSession(id string, err error) error {
	switch {
	case err == nil:
		return nil
	case validID(id):
		return fmt.Errorf("session %s: %w", id, err)
	}
	return fmt.Errorf("session %.60q: %w", id, err)
}

package journal

import (
	"errors"
	"os"
	"strings"
	"time"

	"sluice/engine/event"
)

// Copy stores events of the session id as the new session newID, a fork of it.
// The subagents that they point to are copied too, so that the fork outlives
// its source. The fork appears whole or not at all, and is not left open.
func (s Store) Copy(id, newID string, events []event.Event, compress bool) error {
	if err := s.checkUnused(newID); err != nil {
		return inSession(newID, err)
	}
	err := s.copy(id, newID, events, compress)
	if err != nil {
		os.RemoveAll(s.Folder(newID))
	}
	return inSession(newID, err)
}

func (s Store) copy(id, newID string, events []event.Event, compress bool) (err error) {
	var text []byte
	var listed summary
	for _, e := range events {
		if !e.Durable() {
			continue
		}
		e.SessionID = newID
		switch payload := e.Payload.(type) {
		case event.Meta:
			payload.ForkOf = id
			if mark := strings.LastIndex(newID, childMark); mark >= 0 {
				payload.Parent = newID[:mark]
			}
			e.Payload = payload
		case event.Subagent:
			if payload.ChildID, err = s.copyChild(id, newID, payload.ChildID, compress); err != nil {
				return err
			}
			e.Payload = payload
		}
		if text, err = appendRecord(text, e); err != nil {
			return err
		}
		listed.observe(e)
	}
	f := file{s.Folder(newID), released().generation(), compress}
	if err := os.MkdirAll(f.folder, folderMode); err != nil {
		return err
	}
	listed.save(f.folder)
	return errors.Join(f.put(text, time.Now()), s.syncFolders(newID))
}

// copyChild returns the id that the copy of a child has. A child that cannot be
// read is no reason to refuse the fork, which then points to the original.
func (s Store) copyChild(id, newID, child string, compress bool) (string, error) {
	name, own := strings.CutPrefix(child, id+childMark)
	contents, err := s.Read(child)
	if !own || err != nil {
		return child, nil
	}
	newChild := newID + childMark + name
	return newChild, s.copy(child, newChild, contents.Events, compress)
}

// checkUnused makes sure that a new session can have this id.
func (s Store) checkUnused(id string) error {
	if s.Dir == "" {
		return errors.New("there is no folder for sessions; set SLUICE_HOME")
	}
	if !validID(id) {
		return errors.New("the id is not valid")
	}
	switch _, err := findFile(s.Folder(id)); {
	case err == nil:
		return errors.New("the id is taken")
	case !errors.Is(err, ErrNotFound):
		return err
	}
	return nil
}

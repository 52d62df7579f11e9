package journal

import (
	"slices"

	"sluice/engine/event"
)

// A Follower reads a journal as it grows. It holds no file open between calls,
// so it needs no closing. It is for one goroutine.
type Follower struct {
	id, folder string
	file       file
	// offset is where the next record starts, and seq is that of the last one.
	offset, seq int64
}

// Follow starts at the beginning of a session, which need not be on disk yet.
func (s Store) Follow(id string) *Follower { return &Follower{id: id, folder: s.Folder(id)} }

// Next returns the events stored since the last call, without waiting for any.
// A half-written record is left for a later call, and damage is passed over.
// While the session is not on disk the error is [ErrNotFound].
func (f *Follower) Next() ([]event.Event, error) {
	events, err := f.next(released())
	return events, inSession(f.id, err)
}

func (f *Follower) next(chain migrations) ([]event.Event, error) {
	current, err := findFile(f.folder)
	if err != nil {
		return nil, err
	}
	// After a migration the events so far come again, in another file.
	offset, moved := f.offset, f.offset > 0 && current != f.file
	if moved {
		offset = 0
	}
	r := reading{id: f.id}
	if err := r.load(current, offset, toEnd, chain); err != nil {
		return nil, err
	}
	if moved {
		r.events = slices.DeleteFunc(r.events, func(e event.Event) bool { return e.Seq <= f.seq })
	}
	f.file, f.offset = current, offset+r.tail.offset
	if len(r.events) == 0 {
		return nil, nil
	}
	f.seq = r.events[len(r.events)-1].Seq
	return r.events, nil
}

// Package feed fans one session's events out to readers that come and go.
//
// The writer never waits: it appends to a bounded buffer, and each [Reader] is
// only a position in that. A reader that falls off the end has lost its place.
// What it missed is then in two halves that are kept under the same lock as
// the buffer: the history has the durable events, and a task_state the rest.
package feed

import (
	"slices"
	"sync"
	"time"

	"sluice/engine/event"
)

// A Holder says which process has a session open.
type Holder string

// The holders.
const (
	Nobody Holder = "none"
	Server Holder = "server"
	Other  Holder = "other"
)

// A Feed is one session's stream. Its methods may be called from any goroutine.
type Feed struct {
	sessionID string
	limit     int

	mu      sync.Mutex
	history []event.Event // only ever appended to, so a prefix may be shared
	now     liveState
	frames  [][]byte // the buffer, oldest first
	size    int      // its bytes
	lastID  int64    // that of the newest frame
	changes int      // counts the changes of holder and of problem, each of which is worth a task_state
	ended   bool
	wake    chan struct{} // closed when there is news; nil while nobody waits
}

// New starts a feed after the given history. Its buffer holds about limit bytes.
func New(sessionID string, history []event.Event, limit int) *Feed {
	// Ids start at the clock, which they cannot outrun. So those of an earlier
	// feed, in this process or before a restart, are all older than this buffer.
	f := &Feed{sessionID: sessionID, limit: limit, history: slices.Clip(history), lastID: time.Now().UnixMicro()}
	f.now.holder = Nobody
	for _, e := range history {
		f.now.apply(e)
	}
	return f
}

// Push adds an event. It never waits for a reader.
func (f *Feed) Push(e event.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e.Durable() {
		f.history = append(f.history, e)
	}
	problem := f.now.problem
	if f.now.apply(e); f.now.problem != problem {
		f.changes++
	}
	f.lastID++
	frame := appendFrame(nil, f.lastID, "", e)
	f.frames, f.size = append(f.frames, frame), f.size+len(frame)
	for f.size > f.limit && len(f.frames) > 1 {
		f.size -= len(f.frames[0])
		f.frames[0], f.frames = nil, f.frames[1:]
	}
	f.announce()
}

// SetHolder says who has the session open. If that is news, readers get a task_state.
func (f *Feed) SetHolder(holder Holder) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.now.holder != holder {
		f.now.holder = holder
		f.changes++
		f.announce()
	}
}

// End lets each reader finish what is in the buffer, and then stops it.
func (f *Feed) End() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ended = true
	f.announce()
}

// History returns every durable event so far, whether or not it has reached the disk.
func (f *Feed) History() []event.Event {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clip(f.history)
}

// Seq returns that of the latest event.
func (f *Feed) Seq() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.now.seq
}

// Holder returns who has the session open.
func (f *Feed) Holder() Holder {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.now.holder
}

func (f *Feed) announce() {
	if f.wake != nil {
		close(f.wake)
		f.wake = nil
	}
}

// after returns the frames that follow an id, if the buffer has them all.
func (f *Feed) after(id int64) (frames [][]byte, whole bool) {
	if id > f.lastID || id < f.lastID-int64(len(f.frames)) {
		return nil, false
	}
	return slices.Clone(f.frames[len(f.frames)-int(f.lastID-id):]), true
}

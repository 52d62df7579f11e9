package feed

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

var (
	// ErrBehind reports a reader so slow that its next event has left the buffer.
	ErrBehind = errors.New("the reader fell too far behind")
	// ErrEnded reports that the feed is over, and the reader has had all of it.
	ErrEnded = errors.New("the feed has ended")
)

// A Reader is one connection's place in a feed. It needs no closing.
type Reader struct {
	feed    *Feed
	id      int64 // of the last frame that it was given
	changes int   // as of its last task_state
}

// Join returns a reader and the SSE frames that open its connection: the gap
// after lastEventID or resync_required, then task_state, then the open asks.
// A new connection, whose lastEventID is empty, starts at task_state.
func (f *Feed) Join(lastEventID string) (*Reader, [][]byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	last, _ := strconv.ParseInt(lastEventID, 10, 64) // what is not an id is not in the buffer either
	frames, resumed := f.after(last)
	// The snapshot has an id only for a client that has none to come back with, so ids strictly rise.
	var id int64
	if !resumed {
		id = f.lastID
		if lastEventID != "" {
			frames = append(frames, f.signal(0, "resync_required", struct{}{}))
		}
	}
	frames = append(frames, f.signal(id, "task_state", f.now.snapshot()))
	for _, ask := range f.now.asks {
		frames = append(frames, appendFrame(nil, 0, "", ask))
	}
	return &Reader{feed: f, id: f.lastID, changes: f.changes}, frames
}

// Next returns the frames that the reader has not had, and a channel that is closed once there are more.
func (r *Reader) Next() (frames [][]byte, more <-chan struct{}, err error) {
	f := r.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	frames, whole := f.after(r.id)
	if !whole {
		return nil, nil, ErrBehind
	}
	if r.changes != f.changes {
		frames = append(frames, f.signal(0, "task_state", f.now.snapshot()))
	}
	if r.id, r.changes = f.lastID, f.changes; f.ended {
		return frames, nil, ErrEnded
	}
	if f.wake == nil {
		f.wake = make(chan struct{})
	}
	return frames, f.wake, nil
}

// signal frames a message of the channel's own. It has an event's shape, without a seq.
func (f *Feed) signal(id int64, name string, payload any) []byte {
	return appendFrame(nil, id, name, struct {
		SessionID string `json:"sessionId"`
		Type      string `json:"type"`
		Payload   any    `json:"payload"`
	}{f.sessionID, name, payload})
}

// appendFrame appends one SSE message, whose id and name are optional.
func appendFrame(out []byte, id int64, name string, data any) []byte {
	var line []byte
	var err error
	if e, ok := data.(json.Marshaler); ok { // which spares each token a second pass
		line, err = e.MarshalJSON()
	} else {
		line, err = json.Marshal(data)
	}
	if err != nil {
		return fmt.Appendf(out, ": an event could not be encoded: %q\n\n", err)
	}
	if id != 0 {
		out = fmt.Appendf(out, "id: %d\n", id)
	}
	if name != "" {
		out = fmt.Appendf(out, "event: %s\n", name)
	}
	return fmt.Appendf(out, "data: %s\n\n", line)
}

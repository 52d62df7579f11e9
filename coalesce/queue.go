// Package coalesce stands between a session's events and a reader that may be
// slower than they are. It drops repeats and merges neighbours.
//
// Merging comes from backlog, never from a timer. A token that finds the reader
// idle goes out alone and at once; whatever arrives while the reader is busy
// waits in the queue, and there it joins its neighbour. So the slower the
// reader, the fewer and larger its events, and the text is always the same.
//
// Two waiting events merge if they are next to each other and are deltas of one
// segment, or progress of one call. Any other event is a barrier, so order holds.
package coalesce

import (
	"context"
	"sync"
	"sync/atomic"

	"sluice/engine/event"
)

// maxBacklog is the number of waiting bytes at which [Queue.Wait] blocks.
const maxBacklog = 1 << 20

// A Queue carries events from any number of producers to one consumer.
// The events may be of several sessions.
type Queue struct {
	merges bool
	// backlog is about how many bytes are waiting. It changes under mu,
	// and is atomic so that Wait can look without the lock.
	backlog atomic.Int64

	mu      sync.Mutex
	arrived sync.Cond // wakes Take
	room    sync.Cond // wakes Wait
	closed  bool
	seen    seqSet
	waiting []event.Event
	run     run           // what has merged into the last of waiting
	taken   []event.Event // the consumer's until its next Take
}

// New returns a queue that drops repeats and merges neighbours.
func New() *Queue {
	q := NewRaw()
	q.merges = true
	return q
}

// NewRaw returns a queue that drops repeats and never merges.
func NewRaw() *Queue {
	q := &Queue{seen: seqSet{}}
	q.arrived.L, q.room.L = &q.mu, &q.mu
	return q
}

// Push adds an event, unless its session has had that seq before or the queue
// is closed. An event without a seq is never a repeat.
//
// Push never waits for the consumer, so it may be called under a lock, and a
// stalled consumer cannot hold up the events that end a turn.
func (q *Queue) Push(e event.Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed || e.Seq != 0 && !q.seen.add(e.SessionID, e.Seq) {
		return
	}
	size := textSize(e.Payload)
	if last := q.last(); q.merges && last != nil && neighbours(last, &e) {
		q.run.add(last, &e)
	} else {
		q.run.end(last)
		q.waiting = append(q.waiting, e)
		size += eventSize
	}
	q.backlog.Add(int64(size))
	q.arrived.Signal()
}

// Wait returns once less than 1 MiB is waiting, the queue is closed, or ctx ends.
// A producer that calls it before each piece of a long stream makes a stalled
// consumer cost bounded memory. While there is room it costs one atomic load.
func (q *Queue) Wait(ctx context.Context) {
	if q.backlog.Load() < maxBacklog {
		return
	}
	defer context.AfterFunc(ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.room.Broadcast()
	})()
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.backlog.Load() >= maxBacklog && !q.closed && ctx.Err() == nil {
		q.room.Wait()
	}
}

// Take blocks until an event is waiting, and returns all that are. The slice is
// valid until the next call. It is nil once the queue is closed and drained.
func (q *Queue) Take() []event.Event {
	q.mu.Lock()
	defer q.mu.Unlock()
	clear(q.taken) // an idle queue keeps no payload alive
	for len(q.waiting) == 0 && !q.closed {
		q.arrived.Wait()
	}
	return q.take()
}

// Drain is [Queue.Take] for a consumer that must not wait. It is nil if nothing is waiting.
func (q *Queue) Drain() []event.Event {
	q.mu.Lock()
	defer q.mu.Unlock()
	clear(q.taken)
	return q.take()
}

func (q *Queue) take() []event.Event {
	if len(q.waiting) == 0 {
		return nil
	}
	q.run.end(q.last())
	q.taken, q.waiting = q.waiting, q.taken[:0]
	q.backlog.Store(0)
	q.room.Broadcast()
	return q.taken
}

// Close ends the input. The events that are waiting can still be taken.
func (q *Queue) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.room.Broadcast()
	q.arrived.Signal()
}

func (q *Queue) last() *event.Event {
	if len(q.waiting) == 0 {
		return nil
	}
	return &q.waiting[len(q.waiting)-1]
}

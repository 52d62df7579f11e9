package engine

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"sluice/engine/event"
)

// ErrIdle is returned by [Session.Steer] when there is no turn to join.
var ErrIdle = errors.New("no turn is running")

// maxQueued bounds the prompts that wait behind a running turn.
const maxQueued = 256

// The inbox is the only way into a session. Prompts queue as turns, steering
// waits for its turn's next step, and a note waits for any turn's next step.
type inbox struct {
	mu     sync.Mutex
	issued int      // how many turns have been given an id
	turns  []queued // the first is running
	notes  []note
	closed bool
	worker sync.WaitGroup // runs the turns, and ends when there are none
}

// A queued turn has not ended.
type queued struct {
	turn      *Turn
	steerable bool
	steering  [][]event.Part
}

// A note is something for the model to know, and the turn that it came of.
type note struct{ turn, text string }

// queue gives a turn its id and its place.
func (in *inbox) queue(t *Turn) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case in.closed:
		return ErrClosed
	case len(in.turns) > maxQueued:
		return fmt.Errorf("%d prompts are waiting already", maxQueued)
	}
	in.issued++
	t.id = fmt.Sprint("t", in.issued)
	if in.turns = append(in.turns, queued{turn: t, steerable: t.command.Run == nil}); len(in.turns) == 1 {
		in.worker.Go(func() {
			for next := t; next != nil; next = in.advance() {
				next.run()
			}
		})
	}
	return nil
}

// advance retires the turn that has run, and returns the next, if any.
func (in *inbox) advance() *Turn {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.turns = slices.Delete(in.turns, 0, 1); len(in.turns) == 0 {
		return nil
	}
	return in.turns[0].turn
}

func (in *inbox) cancel() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, q := range in.turns {
		q.turn.cancel()
	}
}

// close refuses further prompts, cancels those that it has, and waits for their ends.
func (in *inbox) close() {
	in.mu.Lock()
	in.closed = true
	in.mu.Unlock()
	in.cancel()
	in.worker.Wait()
}

func (in *inbox) isClosed() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.closed
}

func (in *inbox) steer(content []event.Part) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	for i, q := range in.turns {
		if q.steerable && q.turn.ctx.Err() == nil {
			in.turns[i].steering = append(q.steering, content)
			return nil
		}
	}
	return ErrIdle
}

// takeSteering empties the running turn's steering.
func (in *inbox) takeSteering() (steering [][]event.Part) {
	in.mu.Lock()
	defer in.mu.Unlock()
	steering, in.turns[0].steering = in.turns[0].steering, nil
	return steering
}

// refuseSteering closes the running turn to steering, unless some is waiting.
// Checking and closing are one act, so that none can slip in between.
func (in *inbox) refuseSteering() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	running := &in.turns[0]
	running.steerable = len(running.steering) > 0
	return !running.steerable
}

// addNote does not wake an idle session.
func (in *inbox) addNote(n note) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if n.text != "" {
		in.notes = append(in.notes, n)
	}
}

func (in *inbox) takeNotes() (notes []note) {
	in.mu.Lock()
	defer in.mu.Unlock()
	notes, in.notes = in.notes, nil
	return notes
}

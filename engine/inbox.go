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
// waits for its turn's next step, and context waits for any turn's next step.
type inbox struct {
	mu      sync.Mutex
	issued  int     // how many turns have been given an id
	turns   []*Turn // the first is running
	context []string
	closed  bool
	worker  sync.WaitGroup // runs the turns, and ends when there are none
}

// Prompt starts a turn, or queues it behind those already there. It does not block.
func (s *Session) Prompt(content []event.Part) (*Turn, error) {
	in := &s.inbox
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case in.closed:
		return nil, ErrClosed
	case len(in.turns) > maxQueued:
		return nil, fmt.Errorf("%d prompts are waiting already", maxQueued)
	}
	in.issued++
	t := s.newTurn(in.issued, content)
	in.turns = append(in.turns, t)
	if len(in.turns) == 1 {
		in.worker.Go(func() { in.work(t) })
	}
	return t, nil
}

// work runs turns, from the given one on, until there are none.
func (in *inbox) work(t *Turn) {
	for ; t != nil; t = in.advance() {
		t.run()
	}
}

// Steer adds to the running turn, whose next step will carry the words.
func (s *Session) Steer(content []event.Part) error {
	in := &s.inbox
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, t := range in.turns {
		if t.steerable && t.ctx.Err() == nil {
			t.steering = append(t.steering, content)
			return nil
		}
	}
	return ErrIdle
}

// Cancel cancels the running turn and those queued. Each still ends with its own events.
func (s *Session) Cancel() { s.inbox.cancel() }

func (in *inbox) cancel() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, t := range in.turns {
		t.cancel()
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

// advance retires the turn that has run, and returns the next, if any.
func (in *inbox) advance() *Turn {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.turns = slices.Delete(in.turns, 0, 1); len(in.turns) == 0 {
		return nil
	}
	return in.turns[0]
}

// addContext keeps a note for the model's next step. It does not wake an idle session.
func (in *inbox) addContext(note string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if note != "" && !slices.Contains(in.context, note) {
		in.context = append(in.context, note)
	}
}

func (in *inbox) takeContext() (notes []string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	notes, in.context = in.context, nil
	return notes
}

func (in *inbox) takeSteering(t *Turn) (steering [][]event.Part) {
	in.mu.Lock()
	defer in.mu.Unlock()
	steering, t.steering = t.steering, nil
	return steering
}

// seal stops a turn from accepting steering, unless some is waiting.
// Checking and sealing are one act, so that none can slip in between.
func (in *inbox) seal(t *Turn) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	t.steerable = len(t.steering) > 0
	return !t.steerable
}

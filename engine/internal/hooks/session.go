package hooks

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// endTime is how long a session's end waits for its hooks, unless one of SessionEnd has a timeout.
	endTime = 1500 * time.Millisecond
	// maxEndTime keeps such a timeout from holding up an editor that is closing.
	maxEndTime = time.Minute
	// idleTime is how long the user may leave a finished turn before a Notification hook runs.
	idleTime = time.Minute
)

// A Session holds what outlasts an event: the hooks that nothing waits for,
// and the variables that hooks have exported. It is safe for concurrent use.
type Session struct {
	// private is a folder in which no sandboxed command can write.
	private string
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// exporting is held while one hook's exports are laid over the others'.
	exporting sync.Mutex

	mu      sync.Mutex
	closed  bool
	idle    *time.Timer
	exports []string
}

// NewSession returns a session that may keep short-lived files in a private folder.
func NewSession(private string) *Session {
	s := &Session{private: private}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Exports returns the variables that hooks have set for commands, as NAME=value.
func (s *Session) Exports() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.exports)
}

// background runs work that nothing waits for, unless the session has closed.
func (s *Session) background(work func(context.Context)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.running.Go(func() { work(s.ctx) })
	}
}

// Busy says that the user is back, so that no hook need call them.
func (s *Session) Busy() { s.whenIdle(nil) }

// whenIdle replaces what is to happen if the user stays away.
func (s *Session) whenIdle(call func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.idle != nil {
		s.idle.Stop()
	}
	if call != nil {
		s.idle = time.AfterFunc(idleTime, call)
	}
}

// Close gives the hooks that are still running a moment to finish, and then ends them.
func (s *Session) Close() {
	s.Busy()
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	defer s.cancel()
	defer time.AfterFunc(endTime, s.cancel).Stop()
	s.running.Wait()
}

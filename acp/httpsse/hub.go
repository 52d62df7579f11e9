package httpsse

import (
	"slices"
	"sync"

	"sluice/acp/httpsse/internal/feed"
	"sluice/engine"
	"sluice/engine/event"
)

const (
	// bufferSize is how many bytes of a session's latest events can be replayed.
	bufferSize = 8 << 20
	// maxIdle is how many sessions that nobody is using stay in memory, for clients that come back.
	maxIdle = 8
)

// A hub holds the sessions that are open here or being looked at.
type hub struct {
	engine *engine.Engine

	mu       sync.Mutex
	sessions []*session // the least recently used first
	closed   bool
}

// create opens a new session.
func (h *hub) create(cwd string) (*session, error) {
	var subscriber relay
	open, err := h.engine.Create(optionsFor(event.Meta{Cwd: cwd}, &subscriber))
	if err != nil {
		return nil, err
	}
	s := &session{id: open.ID(), engine: h.engine, feed: feed.New(open.ID(), nil, bufferSize)}
	s.attach(open, &subscriber)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sessions = append(h.sessions, s)
	return s, nil
}

// acquire returns a session that is up to date, and keeps it until [hub.release].
// It neither locks nor changes a stored one.
func (h *hub) acquire(id string) (*session, error) {
	h.mu.Lock()
	if h.closed {
		h.mu.Unlock()
		return nil, engine.ErrClosed
	}
	i := slices.IndexFunc(h.sessions, func(s *session) bool { return s.id == id && !s.ended.Load() })
	if i < 0 {
		i, h.sessions = len(h.sessions), append(h.sessions, &session{id: id, engine: h.engine})
	}
	s := h.sessions[i]
	s.users++
	h.sessions = append(slices.Delete(h.sessions, i, i+1), s)
	h.mu.Unlock()

	if err := s.catchUp(); err != nil {
		h.release(s)
		return nil, err
	}
	return s, nil
}

func (h *hub) release(s *session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s.users--
	h.sessions = slices.DeleteFunc(h.sessions, func(s *session) bool { return s.ended.Load() })
	idle := 0
	for i, s := range slices.Backward(h.sessions) {
		if s.users == 0 && s.here.Load() == nil {
			if idle++; idle > maxIdle {
				h.sessions = slices.Delete(h.sessions, i, i+1)
			}
		}
	}
}

// held returns the sessions that are open here.
func (h *hub) held() []*session {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.sessions), func(s *session) bool { return s.here.Load() == nil || s.ended.Load() })
}

// close ends every turn, and then every channel.
func (h *hub) close() {
	h.engine.Close()
	h.mu.Lock()
	sessions := slices.Clone(h.sessions)
	h.closed = true
	h.mu.Unlock()
	for _, s := range sessions {
		s.close()
	}
}

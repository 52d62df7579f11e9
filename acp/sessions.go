package acp

import (
	"errors"
	"time"

	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
	"sluice/engine"
	"sluice/engine/event"
	"sluice/engine/journal"
	"sluice/mapping"
)

// pageSize is how many sessions one session/list gives.
const pageSize = 100

func (s *server) create(r *jsonrpc.Request, params methods.OpenParams) (any, error) {
	t := s.newThread()
	options, err := s.options(params, t.queue)
	if err != nil {
		return nil, err
	}
	if t.session, err = s.engine.Create(options); err != nil {
		return nil, err
	}
	result := opened(t.session)
	result.SessionID = t.session.ID()
	// The response goes first: an editor drops updates for a session that it does not know yet.
	s.start(t, func() { r.Reply(result, nil) })
	return answeredLater{}, nil
}

// reopen is session/load, which replays the thread before it answers, and session/resume, which does not.
func (s *server) reopen(r *jsonrpc.Request, params methods.OpenParams) (any, error) {
	t := s.newThread()
	options, err := s.options(params, t.queue)
	if err != nil {
		return nil, err
	}
	session, stored, err := s.engine.Open(params.SessionID, options)
	// If the session was open here, the engine has closed it, unless it refused the request outright.
	var earlier *thread
	if open := s.threads[params.SessionID]; open != nil && open.session.Closed() {
		earlier = s.retire(params.SessionID)
	}
	switch {
	case errors.Is(err, journal.ErrNotFound):
		return nil, unknownSession(params.SessionID)
	case err != nil:
		return nil, err
	case r.Method == "session/resume":
		stored = nil
	}
	t.session = session
	result := opened(session)
	s.start(t, func() {
		earlier.wait()
		t.replay(stored)
		r.Reply(result, nil)
	})
	return answeredLater{}, nil
}

func opened(session *engine.Session) methods.OpenResult {
	state := session.State()
	return methods.OpenResult{Modes: mapping.Modes(state), ConfigOptions: mapping.ConfigOptions(state)}
}

// start gives a thread its goroutine, which greets the editor and then forwards the session's events.
func (s *server) start(t *thread, greet func()) {
	s.threads[t.session.ID()] = t
	s.conn.Later(func() { s.running.Go(func() { t.run(greet) }) })
}

// retire closes a session if it is open. Its thread, which it returns, ends once all is sent.
func (s *server) retire(id string) *thread {
	t := s.threads[id]
	if t != nil {
		delete(s.threads, id)
		t.session.Close()
		t.queue.Close()
	}
	return t
}

func (s *server) close(r *jsonrpc.Request, params methods.SessionParams) (any, error) {
	t := s.retire(params.SessionID)
	if t == nil {
		return nil, unknownSession(params.SessionID)
	}
	return s.answerAfter(t, r, nil)
}

func (s *server) delete(r *jsonrpc.Request, params methods.SessionParams) (any, error) {
	t := s.retire(params.SessionID)
	return s.answerAfter(t, r, s.engine.Delete(params.SessionID))
}

// answerAfter answers once a retired thread has answered its last prompt.
func (s *server) answerAfter(t *thread, r *jsonrpc.Request, err error) (any, error) {
	s.conn.Later(func() {
		t.wait()
		r.Reply(methods.Empty{}, err)
	})
	return answeredLater{}, nil
}

func (s *server) list(_ *jsonrpc.Request, params methods.ListParams) (any, error) {
	page, next, err := s.engine.Store().List(params.Cwd, params.Cursor, pageSize)
	result := methods.ListResult{Sessions: []methods.SessionInfo{}, NextCursor: next}
	for _, info := range page {
		if info.Cwd == "" {
			continue // too damaged to place; `sluice sessions list` shows it
		}
		result.Sessions = append(result.Sessions, methods.SessionInfo{
			SessionID: info.ID, Cwd: info.Cwd, AdditionalDirectories: info.Directories,
			Title: info.Title, UpdatedAt: info.Updated.UTC().Format(time.RFC3339),
		})
	}
	return result, err
}

func (s *server) thread(id string) (*thread, error) {
	if t := s.threads[id]; t != nil {
		return t, nil
	}
	return nil, unknownSession(id)
}

func (s *server) setMode(_ *jsonrpc.Request, params methods.SetModeParams) (any, error) {
	t, err := s.thread(params.SessionID)
	if err != nil {
		return nil, err
	}
	return methods.Empty{}, t.session.Set(event.SettingMode, params.ModeID)
}

func (s *server) setOption(_ *jsonrpc.Request, params methods.SetOptionParams) (any, error) {
	t, err := s.thread(params.SessionID)
	if err != nil {
		return nil, err
	}
	err = t.session.Set(event.Setting(params.ConfigID), params.Value)
	return methods.SetOptionResult{ConfigOptions: mapping.ConfigOptions(t.session.State())}, err
}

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
	f := s.newForwarder()
	options, err := s.options(params, f.queue)
	if err != nil {
		return nil, err
	}
	if f.session, err = s.engine.Create(options); err != nil {
		return nil, err
	}
	result := opened(f.session)
	result.SessionID = f.session.ID()
	// The response goes first: an editor drops updates for a session that it does not know yet.
	s.start(f, func() { r.Reply(result, nil) })
	return answeredLater{}, nil
}

// reopen is session/load, which replays the conversation before it answers, and session/resume, which does not.
func (s *server) reopen(r *jsonrpc.Request, params methods.OpenParams) (any, error) {
	f := s.newForwarder()
	options, err := s.options(params, f.queue)
	if err != nil {
		return nil, err
	}
	session, stored, err := s.engine.Open(params.SessionID, options)
	// If the session was open here, the engine has closed it, unless it refused the request outright.
	var earlier *forwarder
	if open, err := s.forwarder(params.SessionID); err == nil && open.session.Closed() {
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
	f.session = session
	result := opened(session)
	s.start(f, func() {
		earlier.wait()
		f.replay(stored)
		r.Reply(result, nil)
	})
	return answeredLater{}, nil
}

func opened(session *engine.Session) methods.OpenResult {
	state := session.State()
	return methods.OpenResult{Modes: mapping.Modes(state), ConfigOptions: mapping.ConfigOptions(state)}
}

// start gives a forwarder its goroutine, behind the answers that are already due.
func (s *server) start(f *forwarder, first func()) {
	s.forwarders.Store(f.session.ID(), f)
	s.conn.Later(func() { s.forwarding.Go(func() { f.run(first) }) })
}

// retire closes a session if it is open. Its forwarder, which it returns, ends once all is sent.
func (s *server) retire(id string) *forwarder {
	f, err := s.forwarder(id)
	if err == nil {
		s.forwarders.Delete(id)
		f.session.Close()
		f.queue.Close()
	}
	return f
}

func (s *server) close(r *jsonrpc.Request, params methods.SessionParams) (any, error) {
	f := s.retire(params.SessionID)
	if f == nil {
		return nil, unknownSession(params.SessionID)
	}
	return s.answerAfter(f, r, nil)
}

func (s *server) delete(r *jsonrpc.Request, params methods.SessionParams) (any, error) {
	f := s.retire(params.SessionID)
	return s.answerAfter(f, r, s.engine.Delete(params.SessionID))
}

// answerAfter answers once a retired forwarder has answered its last prompt.
func (s *server) answerAfter(f *forwarder, r *jsonrpc.Request, err error) (any, error) {
	s.conn.Later(func() {
		f.wait()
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

func (s *server) forwarder(id string) (*forwarder, error) {
	if f, open := s.forwarders.Load(id); open {
		return f.(*forwarder), nil
	}
	return nil, unknownSession(id)
}

func (s *server) setMode(_ *jsonrpc.Request, params methods.SetModeParams) (any, error) {
	f, err := s.forwarder(params.SessionID)
	if err != nil {
		return nil, err
	}
	return methods.Empty{}, f.session.Set(event.SettingMode, params.ModeID)
}

func (s *server) setOption(_ *jsonrpc.Request, params methods.SetOptionParams) (any, error) {
	f, err := s.forwarder(params.SessionID)
	if err != nil {
		return nil, err
	}
	err = f.session.Set(event.Setting(params.ConfigID), params.Value)
	return methods.SetOptionResult{ConfigOptions: mapping.ConfigOptions(f.session.State())}, err
}

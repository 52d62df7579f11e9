package acp

import (
	"errors"
	"path/filepath"
	"time"

	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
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
	return s.start(f, r, nil)
}

// reopen is session/load, which replays the conversation before it answers, and session/resume, which does not.
func (s *server) reopen(r *jsonrpc.Request, params methods.OpenParams) (any, error) {
	f := s.newForwarder()
	options, err := s.options(params, f.queue)
	if err != nil {
		return nil, err
	}
	s.awaitUnlock(params.SessionID)
	session, stored, err := s.engine.Open(params.SessionID, options)
	// If the session was open here, the engine has closed it, unless it refused the request outright.
	if open, err := s.forwarder(params.SessionID); err == nil && open.session.Closed() {
		s.retire(params.SessionID)
	}
	switch {
	case errors.Is(err, journal.ErrNotFound):
		return nil, unknownSession(params.SessionID)
	case err != nil:
		return nil, err
	case r.Method == "session/resume":
		f.mapper.Resume(stored)
		stored = nil
	}
	f.session, f.loaded = session, len(stored) > 0
	return s.start(f, r, stored)
}

// start gives a forwarder its goroutine, behind the answers that are already due. It replays the stored
// events, and answers r before any new one: an editor drops updates for a session that it does not know yet.
func (s *server) start(f *forwarder, r *jsonrpc.Request, stored []event.Event) (any, error) {
	f.session.OfferForms(bool(f.client.Elicitation.Form))
	state := f.session.State()
	result := methods.OpenResult{Modes: mapping.Modes(state), ConfigOptions: mapping.ConfigOptions(state)}
	if r.Method == "session/new" {
		result.SessionID = f.session.ID()
	}
	s.forwarders.Store(f.session.ID(), f)
	if f.client.keepsOldProcess {
		s.lanes.running.Go(func() { s.offerHandover(f) })
	}
	s.conn.Later(func() { go f.run(stored, func() { r.Reply(result, nil) }) })
	return answeredLater{}, nil
}

// retire closes a session, and reports whether it was open. Later answers follow its last line.
func (s *server) retire(id string) bool {
	f, err := s.forwarder(id)
	if err == nil {
		s.forwarders.Delete(id)
		f.session.Close()
		f.queue.Close()
		s.conn.Later(func() { <-f.done }) // it now waits for nothing but the output
	}
	return err == nil
}

func (s *server) close(_ *jsonrpc.Request, params methods.SessionParams) (any, error) {
	if !s.retire(params.SessionID) {
		return nil, unknownSession(params.SessionID)
	}
	return methods.Empty{}, nil
}

func (s *server) delete(_ *jsonrpc.Request, params methods.SessionParams) (any, error) {
	s.retire(params.SessionID)
	s.awaitUnlock(params.SessionID)
	return methods.Empty{}, s.engine.Delete(params.SessionID)
}

func (s *server) list(_ *jsonrpc.Request, params methods.ListParams) (any, error) {
	page, next, err := s.engine.Store().List(params.Cwd, params.Cursor, pageSize)
	result := methods.ListResult{Sessions: []methods.SessionInfo{}, NextCursor: next}
	for _, info := range page {
		if info.Cwd == "" {
			continue // too damaged to place; `sluice sessions list` shows it
		}
		if s.client.Load().mixesProjects && params.Cwd == "" {
			info.Title = filepath.Base(info.Cwd) + ": " + info.Title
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

func (s *server) setMode(r *jsonrpc.Request, params methods.SetModeParams) (any, error) {
	_, err := s.setOption(r, methods.SetOptionParams{SessionID: params.SessionID, ConfigID: string(event.SettingMode), Value: params.ModeID})
	return methods.Empty{}, err
}

func (s *server) setOption(_ *jsonrpc.Request, params methods.SetOptionParams) (any, error) {
	f, err := s.forwarder(params.SessionID)
	if err != nil {
		return nil, err
	}
	err = f.session.Set(event.Setting(params.ConfigID), params.Value)
	return methods.SetOptionResult{ConfigOptions: mapping.ConfigOptions(f.session.State())}, err
}

package acp

import (
	"context"
	"errors"
	"strings"
	"time"

	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
	"sluice/engine"
	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/journal"
	"sluice/mapping"
	"sluice/tools"
)

// pageSize is how many sessions one session/list gives.
const pageSize = 100

func (s *server) create(r *jsonrpc.Request, params methods.OpenParams) (any, error) {
	t := s.newThread()
	options, err := s.options(params, t)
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
	options, err := s.options(params, t)
	if err != nil {
		return nil, err
	}
	session, stored, err := s.engine.Open(params.SessionID, options)
	var earlier *thread
	if open := s.threads[params.SessionID]; open != nil && open.session.Closed() { // a refused request leaves it as it was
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
	s.later(func() { s.sending.Go(func() { t.run(greet) }) })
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
	s.later(func() {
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

func (s *server) options(params methods.OpenParams, t *thread) (engine.Options, error) {
	options := engine.Options{Cwd: params.Cwd, Directories: params.AdditionalDirectories, Editor: s.editor(*s.client), Subscriber: t.queue}
	if s.Observe != nil {
		options.Subscriber = observed{t.queue, s.Observe}
	}
	for _, server := range params.MCPServers {
		transport := server.Type
		if transport == "" {
			transport = "stdio"
		}
		options.Servers = append(options.Servers, config.Server{
			Name: server.Name, Transport: transport, Command: server.Command, Args: server.Args,
			Env: byName(server.Env), URL: server.URL, Headers: byName(server.Headers),
		})
	}
	if prompt := params.SystemPrompt; prompt != nil {
		var texts []string
		for _, block := range prompt.Content {
			if block.Type != "text" {
				return options, jsonrpc.Errorf(jsonrpc.InvalidParams, "a system prompt holds only text, not %.100q", block.Type)
			}
			texts = append(texts, block.Text)
		}
		if prompt.Mode != "append" {
			return options, jsonrpc.Errorf(jsonrpc.InvalidParams, `the only mode of system prompt is "append", not %.100q`, prompt.Mode)
		}
		options.Instructions = strings.Join(texts, "\n\n")
	}
	return options, nil
}

// observed shows each event to an observer on its way to a subscriber.
type observed struct {
	engine.Subscriber
	observe func(event.Event)
}

func (o observed) Push(e event.Event) {
	o.observe(e)
	o.Subscriber.Push(e)
}

func byName(pairs []methods.Pair) map[string]string {
	values := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		values[pair.Name] = pair.Value
	}
	return values
}

// editor gives a session's tools the editor's buffers, as far as it offers them.
func (s *server) editor(client methods.ClientCapabilities) func(sessionID string) tools.Editor {
	return func(sessionID string) (editor tools.Editor) {
		if client.FS.ReadTextFile {
			editor.Read = func(ctx context.Context, path string) (string, error) {
				var file methods.FileResult
				if err := s.conn.Call(ctx, "fs/read_text_file", methods.FileParams{SessionID: sessionID, Path: path}, &file); err != nil {
					return "", err
				}
				if file.Content == nil { // not to be taken for an empty file
					return "", errors.New("the editor's answer has no content")
				}
				return *file.Content, nil
			}
		}
		if client.FS.WriteTextFile {
			editor.Write = func(ctx context.Context, path, content string) error {
				return s.conn.Call(ctx, "fs/write_text_file", methods.FileParams{SessionID: sessionID, Path: path, Content: &content}, nil)
			}
		}
		return editor
	}
}

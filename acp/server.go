// Package acp serves the engine to an editor over the Agent Client Protocol.
//
// Requests are admitted one at a time, in arrival order, and none waits for a
// turn or for the editor. All that a session has to say goes out through its
// thread, which also answers its prompts, so updates always precede the response.
package acp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
	"sluice/engine"
	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/journal"
)

// farewell is how long the last lines may wait for an editor that has stopped reading.
const farewell = time.Second

// A Stream is what a server tells the editor about its sessions.
type Stream int

const (
	// Updates is ACP's own session/update, coalesced and mapped.
	Updates Stream = iota
	// Events is the engine's raw session/event.
	Events
)

// Config is what a server is started with.
type Config struct {
	Source config.Source
	Stream Stream
	// Observe, if set, is given every event of every session in stream order,
	// before coalescing. It must not block.
	Observe func(event.Event)
}

type server struct {
	Config
	engine *engine.Engine
	conn   *jsonrpc.Conn

	client  *methods.ClientCapabilities // nil before initialize
	threads map[string]*thread
	running sync.WaitGroup // the threads' goroutines
}

// Serve answers requests until the input, the output or the context ends. It then
// cancels every turn, and returns when no process of theirs is left.
func Serve(ctx context.Context, cfg Config, in io.Reader, out io.Writer) {
	s := &server{Config: cfg, engine: engine.New(cfg.Source), conn: jsonrpc.New(in, out), threads: map[string]*thread{}}
	defer s.shutDown()
	defer context.AfterFunc(ctx, func() {
		s.conn.HangUp()
		time.AfterFunc(farewell, s.conn.Close) // admit may be waiting behind answers that nobody reads
	})()
	for {
		select {
		case request, open := <-s.conn.Requests():
			if !open {
				return
			}
			s.admit(request)
		case <-s.conn.Broken():
			return
		case <-ctx.Done():
			return
		}
	}
}

// shutDown ends the sessions, and gives the editor a moment to take their last lines.
func (s *server) shutDown() {
	s.engine.Close()
	for _, t := range s.threads {
		t.queue.Close()
	}
	sent := make(chan struct{})
	go s.conn.Later(func() { // behind every answer, and the start of every thread
		s.running.Wait()
		close(sent)
	})
	select {
	case <-sent:
	case <-time.After(farewell):
	}
	s.conn.Close()
}

// answeredLater is the result of a request that something else will answer.
type answeredLater struct{}

func (s *server) admit(request *jsonrpc.Request) {
	result, err := s.route(request)
	if _, later := result.(answeredLater); later && err == nil {
		return
	}
	s.conn.Later(func() { request.Reply(result, asResponse(err)) })
}

func (s *server) route(r *jsonrpc.Request) (any, error) {
	var handle func(*jsonrpc.Request) (any, error)
	switch r.Method {
	case "initialize":
		return with(s.initialize)(r)
	case "authenticate":
		handle = with(s.authenticate)
	case "logout":
		handle = with(s.logout)
	case "session/new":
		handle = with(s.create)
	case "session/load", "session/resume":
		handle = with(s.reopen)
	case "session/list":
		handle = with(s.list)
	case "session/close":
		handle = with(s.close)
	case "session/delete":
		handle = with(s.delete)
	case "session/set_mode":
		handle = with(s.setMode)
	case "session/set_config_option":
		handle = with(s.setOption)
	case "session/prompt":
		handle = with(s.prompt)
	case "_session/steering":
		handle = with(s.steer)
	case "session/cancel":
		handle = with(s.cancel)
	case "$/cancel_request":
		handle = with(s.cancelRequest)
	default:
		return nil, jsonrpc.Errorf(jsonrpc.MethodNotFound, "there is no method %.100q", r.Method)
	}
	if s.client == nil {
		return nil, jsonrpc.Errorf(jsonrpc.InvalidRequest, "%s came before initialize", r.Method)
	}
	return handle(r)
}

// with decodes a method's params for it.
func with[Params any](method func(*jsonrpc.Request, Params) (any, error)) func(*jsonrpc.Request) (any, error) {
	return func(r *jsonrpc.Request) (any, error) {
		var params Params
		if err := r.Decode(&params); err != nil {
			return nil, err
		}
		return method(r, params)
	}
}

// asResponse gives the engine's errors their codes.
func asResponse(err error) error {
	switch {
	case errors.Is(err, config.ErrNoProvider):
		return jsonrpc.Errorf(methods.AuthRequired, "%v", err)
	case errors.Is(err, engine.ErrInvalid), errors.Is(err, journal.ErrCursor):
		return jsonrpc.Errorf(jsonrpc.InvalidParams, "%v", err)
	}
	return err
}

func unknownSession(id string) error {
	err := jsonrpc.Errorf(methods.ResourceNotFound, "there is no session %.100q", id)
	err.Data, _ = json.Marshal(methods.SessionParams{SessionID: id}) // a string always encodes
	return err
}

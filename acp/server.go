// Package acp serves the engine to an editor over the Agent Client Protocol.
//
// The goroutine that admits requests only routes them. Each session has a lane, in
// which its requests run in arrival order, so one that waits holds up no other
// session. All that a session has to say goes out through its forwarder, which also
// answers its prompts, so updates always precede the response.
package acp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
	"sluice/engine"
	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/journal"
)

// shutdownGrace is how long the last lines may wait for an editor that has stopped reading.
const shutdownGrace = time.Second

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
	// Unattended says that no person is behind the client; see [engine.Options].
	Unattended bool
}

type server struct {
	Config
	engine   *engine.Engine
	conn     *jsonrpc.Conn
	handlers map[string]handler // by method

	client     atomic.Pointer[client] // nil before initialize
	lanes      lanes                  // by session id
	forwarders sync.Map               // the open sessions' *forwarder, by id
	ending     chan struct{}          // closed when the server begins to shut down
}

// Serve answers requests until the input, the output or the context ends. It then
// cancels every turn, and returns when no process of theirs is left.
func Serve(ctx context.Context, cfg Config, in io.Reader, out io.Writer) {
	s := &server{
		Config: cfg, engine: engine.New(cfg.Source), conn: jsonrpc.New(in, out),
		lanes: lanes{work: map[string][]func(){}}, ending: make(chan struct{}),
	}
	s.handlers = map[string]handler{
		"initialize":                with(s.initialize),
		"authenticate":              with(s.authenticate),
		"logout":                    with(s.logout),
		"session/new":               with(s.create),
		"session/load":              with(s.reopen),
		"session/resume":            with(s.reopen),
		"session/list":              with(s.list),
		"session/close":             with(s.close),
		"session/delete":            with(s.delete),
		"session/set_mode":          with(s.setMode),
		"session/set_config_option": with(s.setOption),
		"session/prompt":            with(s.prompt),
		"_session/steering":         with(s.steer),
		"session/cancel":            with(s.cancel),
		"$/cancel_request":          with(s.cancelRequest),
	}
	defer s.shutDown()
	defer context.AfterFunc(ctx, func() {
		s.conn.HangUp()
		time.AfterFunc(shutdownGrace, s.conn.Close) // admit may be waiting behind answers that nobody reads
	})()
	for {
		select {
		case request, open := <-s.conn.Requests():
			if !open {
				return
			}
			s.admit(ctx, request)
		case <-s.conn.Broken():
			return
		case <-ctx.Done():
			return
		}
	}
}

// shutDown ends the sessions, and gives the editor a moment to take their last lines.
func (s *server) shutDown() {
	close(s.ending)
	for range 2 { // the second time for sessions that were still being created
		s.inEveryLane(func(id string) { s.retire(id) })
		s.lanes.running.Wait()
	}
	s.engine.Close()
	grace, sent := context.WithTimeout(context.Background(), shutdownGrace)
	go s.conn.Later(sent)
	<-grace.Done()
	s.conn.Close()
}

// answeredLater is the result of a request that something else will answer.
type answeredLater struct{}

// A handler returns a request's result.
type handler func(*jsonrpc.Request) (any, error)

// admit starts a request on its way, and waits for no session.
func (s *server) admit(ctx context.Context, r *jsonrpc.Request) {
	s.conn.Later(func() {}) // input pauses once too many answers are unread, or they would fill the memory
	initialized := s.client.Load() != nil
	work := func() {
		if ctx.Err() != nil {
			return
		}
		result, err := s.route(r, initialized)
		if _, later := result.(answeredLater); !later || err != nil {
			s.conn.Later(func() { r.Reply(result, asResponse(err)) })
		}
	}
	switch r.Method {
	case "initialize", "$/cancel_request": // they never wait, and bear on every lane
		work()
	case "session/new":
		s.lanes.running.Go(work)
	default: // requests that name no session share a lane
		var params methods.SessionParams
		_ = r.Decode(&params) // the handler reports wrong params
		s.lanes.add(params.SessionID, work)
	}
}

// inEveryLane calls visit, behind the requests admitted so far, for each session that may then be open.
func (s *server) inEveryLane(visit func(id string)) {
	ids := s.lanes.busy() // first, since a lane that ends may have opened its session
	for id := range s.forwarders.Range {
		ids = append(ids, id.(string))
	}
	for _, id := range ids {
		s.lanes.add(id, func() { visit(id) })
	}
}

func (s *server) route(r *jsonrpc.Request, initialized bool) (any, error) {
	handle, known := s.handlers[r.Method]
	if !known {
		return nil, jsonrpc.Errorf(jsonrpc.MethodNotFound, "there is no method %.100q", r.Method)
	}
	if !initialized && r.Method != "initialize" {
		return nil, jsonrpc.Errorf(jsonrpc.InvalidRequest, "%s came before initialize", r.Method)
	}
	return handle(r)
}

// with decodes a method's params for it.
func with[Params any](method func(*jsonrpc.Request, Params) (any, error)) handler {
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

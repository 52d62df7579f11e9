// Package engine runs sessions: it takes prompts in, asks the model, runs its
// tools, and puts all that happens on each session's one stream of events.
//
// It knows no editor protocol. A host opens a [Session], reads its events
// through a [Subscriber], and answers the asks among them with [Session.Answer].
//
// To follow a prompt, read inbox.go, turn.go, step.go, reply.go, calls.go and host.go.
package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/journal"
	"sluice/tools"
)

var (
	// ErrInvalid marks a request that is wrong in itself, such as an unknown mode.
	ErrInvalid = errors.New("invalid request")
	// ErrClosed is returned by a session or an engine that has been closed.
	ErrClosed = errors.New("the session is closed")
)

// An Engine holds the open sessions of one process.
type Engine struct {
	source  config.Source
	store   journal.Store
	catalog *catalog

	mu       sync.Mutex
	sessions map[string]*Session // nil once closed
}

// Options say where a session works, and for whom.
type Options struct {
	// Cwd and Directories are the workspace's roots, as absolute paths.
	Cwd         string
	Directories []string
	// Servers are MCP servers beyond those in the settings.
	Servers []config.Server
	// Instructions are the host's own addition to the system prompt.
	Instructions string
	// Editor, if set, gives the session with that id the user's open buffers.
	Editor func(sessionID string) tools.Editor
	// Subscriber must be set.
	Subscriber Subscriber
}

// A Subscriber is given a session's events, in order, from the moment that it opens.
type Subscriber interface {
	// Push must neither block nor call the session.
	Push(event.Event)
	// Wait blocks while the subscriber is too far behind. The model's stream
	// and commands' output wait on it; a cancel does not.
	Wait(context.Context)
}

// New returns an engine. It reads no file and opens no connection.
func New(source config.Source) *Engine {
	return &Engine{source: source, store: journal.Store{Dir: source.SessionsDir()}, catalog: newCatalog(), sessions: map[string]*Session{}}
}

// Store returns the stored sessions.
func (e *Engine) Store() journal.Store { return e.store }

// Create opens a new session. With no provider set up, it fails with [config.ErrNoProvider].
func (e *Engine) Create(options Options) (*Session, error) {
	family, settings, err := e.prepare(&options)
	if err != nil {
		return nil, err
	}
	if _, err := settings.Endpoint(""); err != nil {
		return nil, err
	}
	id := journal.NewID()
	return e.adopt(family.open(id, options, e.store.Create(id, settings.Compress), journal.Contents{}))
}

// Open reopens a stored session, and returns it with its events so far.
// If this engine has the session open, that one is closed first.
func (e *Engine) Open(id string, options Options) (*Session, []event.Event, error) {
	family, settings, err := e.prepare(&options)
	if err != nil {
		return nil, nil, err
	}
	wasOpen := e.closeSession(id)
	writer, stored, err := e.store.Open(id)
	if wasOpen && errors.Is(err, journal.ErrNotFound) { // it never got a prompt
		writer, err = e.store.Create(id, settings.Compress), nil
	}
	if err != nil {
		return nil, nil, err
	}
	if isSubagent(stored.Events) {
		return nil, nil, errors.Join(fmt.Errorf("%w: %s is a subagent's session", ErrInvalid, id), writer.Close())
	}
	if repairs := journal.Repair(stored.Events); len(repairs) > 0 {
		for _, repair := range repairs {
			writer.Append(repair)
		}
		_ = writer.Flush() // on failure they stay pending, and the next turn reports it
		stored.Events = append(stored.Events, repairs...)
	}
	session, err := e.adopt(family.open(id, options, writer, stored))
	return session, stored.Events, err
}

// Delete closes a session if it is open here, and removes it with its subagents.
func (e *Engine) Delete(id string) error {
	e.closeSession(id)
	return e.store.Delete(id)
}

// Close closes every session, and returns once no process or goroutine of theirs is left.
func (e *Engine) Close() {
	e.mu.Lock()
	sessions := slices.Collect(maps.Values(e.sessions))
	e.sessions = nil
	e.mu.Unlock()

	var closing sync.WaitGroup
	for _, session := range sessions {
		closing.Go(session.Close)
	}
	closing.Wait()
	e.catalog.close()
}

// prepare checks a session's folders and reads their settings.
func (e *Engine) prepare(options *Options) (*family, config.Settings, error) {
	for _, dir := range append([]string{options.Cwd}, options.Directories...) {
		if !filepath.IsAbs(dir) {
			return nil, config.Settings{}, fmt.Errorf("%w: the folder %q is not an absolute path", ErrInvalid, dir)
		}
	}
	options.Cwd = filepath.Clean(options.Cwd)
	if info, err := os.Stat(options.Cwd); err != nil || !info.IsDir() {
		return nil, config.Settings{}, fmt.Errorf("%w: there is no folder %s", ErrInvalid, options.Cwd)
	}
	family := &family{engine: e, live: e.source.Open(options.Cwd)}
	settings, err := family.live.Load()
	family.lastRead.Store(&settings)
	return family, settings, err
}

func (e *Engine) adopt(session *Session) (*Session, error) {
	e.mu.Lock()
	closed := e.sessions == nil
	if !closed {
		e.sessions[session.id] = session
	}
	e.mu.Unlock()
	if closed {
		session.Close()
		return nil, ErrClosed
	}
	return session, nil
}

func (e *Engine) forget(session *Session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.sessions[session.id] == session {
		delete(e.sessions, session.id)
	}
}

// closeSession reports whether the session was open.
func (e *Engine) closeSession(id string) bool {
	e.mu.Lock()
	session := e.sessions[id]
	e.mu.Unlock()
	if session != nil {
		session.Close()
	}
	return session != nil
}

func isSubagent(events []event.Event) bool {
	if len(events) == 0 {
		return false
	}
	meta, _ := events[0].Payload.(event.Meta)
	return meta.Parent != ""
}

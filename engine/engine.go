package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/lsp"
	"sluice/engine/internal/models"
	"sluice/engine/internal/scope"
	"sluice/engine/internal/timeline"
	"sluice/engine/journal"
)

var (
	// ErrInvalid marks a request that is wrong in itself, such as an unknown mode.
	ErrInvalid = errors.New("invalid request")
	// ErrClosed is returned by a session or an engine that has been closed.
	ErrClosed = errors.New("the session is closed")
)

// An Engine holds the open sessions of one process.
type Engine struct {
	source    config.Source
	store     journal.Store
	listings  *models.Listings
	languages lsp.Pool

	mu       sync.Mutex
	sessions map[string]*Session // nil once closed
}

// New returns an engine. It reads no file and opens no connection.
func New(source config.Source) *Engine {
	return &Engine{source: source, store: journal.Store{Dir: source.SessionsDir()}, listings: models.NewListings(), sessions: map[string]*Session{}}
}

// Store returns the stored sessions.
func (e *Engine) Store() journal.Store { return e.store }

// Create opens a new session. With no provider set up, it fails with [config.ErrNoProvider].
func (e *Engine) Create(options Options) (*Session, error) {
	shared, err := e.openScope(&options)
	if err != nil {
		return nil, err
	}
	if _, err := shared.Models.Endpoint(shared.Settings(), ""); err != nil {
		return nil, err
	}
	id := journal.NewID()
	return e.start(id, options, shared, e.store.Create(id, shared.Settings().Compress), journal.Contents{})
}

// Open reopens a stored session, and returns it with its events so far.
// If this engine has the session open, that one is closed first.
func (e *Engine) Open(id string, options Options) (*Session, []event.Event, error) {
	shared, err := e.openScope(&options)
	if err != nil {
		return nil, nil, err
	}
	wasOpen := e.closeSession(id)
	writer, stored, err := e.store.Open(id)
	if wasOpen && errors.Is(err, journal.ErrNotFound) { // it never got a prompt
		writer, err = e.store.Create(id, shared.Settings().Compress), nil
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
	session, err := e.start(id, options, shared, writer, stored)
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
	e.listings.Close()
}

// openScope checks a session's options and reads its settings.
func (e *Engine) openScope(options *Options) (_ *scope.Scope, err error) {
	if *options, err = options.check(); err != nil {
		return nil, err
	}
	return scope.Open(scope.Config{
		Source: e.source, Models: models.Source{Listings: e.listings, Dialect: options.Dialect},
		Cwd: options.Cwd, Directories: options.Directories, Servers: options.Servers,
		Unattended: options.Unattended || options.Subscriber == nil, Forms: options.Forms, Links: options.Links,
	})
}

// start opens a root session, and keeps it until it is closed.
func (e *Engine) start(id string, options Options, shared *scope.Scope, writer *journal.Writer, stored journal.Contents) (*Session, error) {
	subscriber := options.Subscriber
	if subscriber == nil {
		subscriber = SubscriberFunc(func(e event.Event) {
			if ask, ok := e.Payload.(event.AskOpened); ok {
				shared.Answer(ask.AskID, "")
			}
		})
	}
	stream := ledger.New(ledger.Config{ID: id, Store: e.store, Journal: writer, Subscriber: subscriber, Redact: shared.Redact}, stored.Events)
	shared.Attach(stream)
	if earlier := stream.Facts().Meta.Cwd; earlier != "" && !timeline.SameFolder(earlier, shared.Cwd) {
		shared.Warn("This thread is from another project", fmt.Sprintf(
			"It was in %s, and now works in %s. An undo changes files only here, and only if they are as the thread left them.", earlier, shared.Cwd))
	}
	session := newSession(stream, shared, e.store, &e.languages, rootProfile(id, options), stored.Events)
	session.release = func() {
		shared.Close()
		session.files.Close()
		e.forget(session)
	}
	for _, notice := range stored.Notices {
		shared.Warn("The stored session was damaged", notice)
	}
	session.reportCutShort(stored.Events)
	shared.WatchModels()
	shared.WatchServers(session.offerCommands)
	session.refresh()

	e.mu.Lock()
	closed := e.sessions == nil
	if !closed {
		e.sessions[id] = session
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
	if e.sessions[session.ID()] == session {
		delete(e.sessions, session.ID())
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

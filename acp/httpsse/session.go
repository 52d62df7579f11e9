package httpsse

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"sluice/acp/httpsse/internal/feed"
	"sluice/engine"
	"sluice/engine/event"
	"sluice/engine/journal"
)

// A session fills a feed: from the journal while the session is stored or
// another process runs it, and from the engine once it is open here.
type session struct {
	id     string
	engine *engine.Engine
	users  int // requests in progress; the hub guards it

	// mu makes following, opening and closing take turns. The rest changes only under it.
	mu       sync.Mutex
	feed     *feed.Feed // set once catchUp has succeeded
	follower *journal.Follower
	here     atomic.Pointer[engine.Session]
	ended    atomic.Bool // the next request then starts another feed
	cause    error       // why it has ended
}

// catchUp feeds in what the journal has gained, unless the session is open here.
// A session that cannot be read has ended.
func (s *session) catchUp() error {
	if s.here.Load() != nil && !s.ended.Load() {
		return nil // without the lock, which a slow close holds
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cause != nil || s.here.Load() != nil {
		return s.cause
	}
	store := s.engine.Store()
	if s.feed == nil {
		s.follower = store.Follow(s.id)
	}
	holder := storedHolder(store, s.id) // first, so that whoever has left has also been read to the end
	events, err := s.follower.Next()
	if err != nil {
		s.end(err)
		return err
	}
	if s.feed == nil {
		s.feed, events = feed.New(s.id, events, bufferSize), nil
	}
	for _, e := range events {
		s.feed.Push(e)
	}
	s.feed.SetHolder(holder)
	return nil
}

func storedHolder(store journal.Store, id string) feed.Holder {
	if store.Locked(id) {
		return feed.Other
	}
	return feed.Nobody
}

// current returns the session if it is open here, and nil if it is open nowhere.
func (s *session) current() (*engine.Session, error) {
	if s.feed.Holder() == feed.Other {
		return nil, fmt.Errorf("session %s: %w", s.id, journal.ErrLocked)
	}
	return s.here.Load(), nil
}

// open returns the session, opening it here if need be, in the folders that it last had.
func (s *session) open() (*engine.Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cause != nil {
		return nil, s.cause
	} else if open := s.here.Load(); open != nil {
		return open, nil
	}
	var subscriber relay
	options := optionsFor(s.folders(), &subscriber)
	if options.Cwd == "" {
		return nil, invalid("the stored session does not say which folder it worked in")
	}
	open, stored, err := s.engine.Open(s.id, options)
	if err != nil {
		return nil, err
	}
	known := s.feed.Seq()
	for _, e := range stored {
		if e.Seq > known { // written since the last look, or the repair of a crash
			s.feed.Push(e)
		}
	}
	s.attach(open, &subscriber)
	return open, nil
}

// optionsFor lets MCP servers ask questions, which they learn only once. Each prompt then says whether its sender can answer a form.
func optionsFor(folders event.Meta, subscriber *relay) engine.Options {
	return engine.Options{Cwd: folders.Cwd, Directories: folders.Directories, Subscriber: subscriber, Forms: true}
}

// folders returns those that the session last had.
func (s *session) folders() (latest event.Meta) {
	for _, e := range s.feed.History() {
		if meta, ok := e.Payload.(event.Meta); ok {
			latest = meta
		}
	}
	return latest
}

func (s *session) attach(open *engine.Session, subscriber *relay) {
	subscriber.open(s.feed)
	s.here.Store(open)
	s.feed.SetHolder(feed.Server)
}

// close lets go of the session. Its feed ends too, because the next writer may
// reuse the seqs of the last live events.
func (s *session) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if open := s.here.Load(); open != nil {
		open.Close()
	}
	s.end(engine.ErrClosed)
}

func (s *session) end(cause error) {
	s.cause = cause
	s.ended.Store(true)
	if s.feed != nil {
		s.feed.End()
	}
}

// A relay is the engine's subscriber. A session emits events while it opens, and
// the relay holds them until the feed exists and has had the stored ones.
type relay struct {
	mu   sync.Mutex
	held []event.Event
	feed *feed.Feed
}

func (r *relay) Push(e event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.feed == nil {
		r.held = append(r.held, e)
	} else {
		r.feed.Push(e)
	}
}

// Wait returns at once: no client may slow the agent.
func (*relay) Wait(context.Context) {}

func (r *relay) open(to *feed.Feed) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.held {
		to.Push(e)
	}
	r.feed, r.held = to, nil
}

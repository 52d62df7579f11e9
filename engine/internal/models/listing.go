package models

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"sluice/engine/llm"
	"sluice/engine/llm/dialects"
)

// Listings asks each server for its list of models, in the background, and keeps the answer.
type Listings struct {
	ctx      context.Context
	cancel   context.CancelFunc
	fetching sync.WaitGroup
	byURL    sync.Map

	mu       sync.Mutex // held while watchers run, so that none runs once it is stopped
	watchers map[*func()]bool
}

// A listing is what is known of one server's list.
type listing struct {
	owner   *Listings
	request atomic.Pointer[request] // the latest
	answer  atomic.Pointer[answer]  // nil before the first
	served  sync.Map                // the ids of the models that have replied
}

type request struct {
	done     chan struct{}
	deadline time.Time // nothing waits for it past this
}

type answer struct {
	models  []dialects.Model
	offered []string // the ids for the picker
	// down and refused tell a server that may answer next time from one that has no list, as many do not.
	down, refused bool
}

// NewListings opens no connection.
func NewListings() *Listings {
	ctx, cancel := context.WithCancel(context.Background())
	return &Listings{ctx: ctx, cancel: cancel, watchers: map[*func()]bool{}}
}

// Watch calls arrived after each answer, until stop is called.
func (c *Listings) Watch(arrived func()) (stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers[&arrived] = true
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.watchers, &arrived)
	}
}

func (c *Listings) notify() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for arrived := range c.watchers {
		(*arrived)()
	}
}

// Close ends the requests for lists, and waits for them.
func (c *Listings) Close() {
	c.cancel()
	c.fetching.Wait()
}

// of returns a server's listing, and asks for nothing.
func (c *Listings) of(baseURL string) *listing {
	l, _ := c.byURL.LoadOrStore(baseURL, &listing{owner: c})
	return l.(*listing)
}

// ask requests the list, unless that has been done.
func (l *listing) ask(endpoint llm.Endpoint) { l.askAfter(nil, endpoint) }

// askAgain requests the list, unless a request is under way.
func (l *listing) askAgain(endpoint llm.Endpoint) {
	latest := l.request.Load()
	select {
	case <-latest.done:
		l.askAfter(latest, endpoint)
	default:
	}
}

func (l *listing) askAfter(latest *request, endpoint llm.Endpoint) {
	next := &request{done: make(chan struct{}), deadline: time.Now().Add(500 * time.Millisecond)}
	if !l.request.CompareAndSwap(latest, next) {
		return
	}
	l.owner.fetching.Go(func() {
		defer close(next.done)
		ctx, cancel := context.WithTimeout(l.owner.ctx, 30*time.Second)
		defer cancel()
		models, err := dialects.Models(ctx, endpoint)
		got := &answer{models: models, offered: offer(catalogName(endpoint.Flavor, endpoint.BaseURL), models), down: ctx.Err() != nil}
		if cause, ok := errors.AsType[*llm.Error](err); ok {
			got.down, got.refused = cause.Retryable, cause.Code == llm.Authentication
		}
		if err == nil || l.latest().models == nil { // an old list is better than none
			l.answer.Store(got)
		}
		l.owner.notify()
	})
}

// await gives the latest request a moment to be answered.
func (l *listing) await(ctx context.Context) {
	if l == nil {
		return
	}
	latest := l.request.Load()
	select {
	case <-latest.done:
	case <-ctx.Done():
	case <-time.After(time.Until(latest.deadline)):
	}
}

// latest returns the zero answer if there is none.
func (l *listing) latest() answer {
	if l == nil || l.answer.Load() == nil {
		return answer{}
	}
	return *l.answer.Load()
}

// due reports whether the list is still to come.
func (l *listing) due() bool { return l != nil && (l.answer.Load() == nil || l.latest().down) }

// model returns the zero model if the list has not arrived or lacks the id.
func (l *listing) model(id string) dialects.Model {
	models := l.latest().models
	for _, model := range models {
		// A server with one model serves it under any name.
		if model.ID == id || len(models) == 1 {
			return model
		}
	}
	return dialects.Model{}
}

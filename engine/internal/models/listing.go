package models

import (
	"context"
	"errors"
	"sync"
	"time"

	"sluice/engine/llm"
	"sluice/engine/llm/dialects"
)

// Listings asks each server for its list of models, once, beside the first request to it.
type Listings struct {
	ctx      context.Context
	cancel   context.CancelFunc
	fetching sync.WaitGroup
	byURL    sync.Map
}

// A listing is one server's answer.
type listing struct {
	done     chan struct{}
	deadline time.Time // nothing waits for it past this
	models   []dialects.Model
}

// NewListings opens no connection.
func NewListings() *Listings {
	ctx, cancel := context.WithCancel(context.Background())
	return &Listings{ctx: ctx, cancel: cancel}
}

// lookUp returns the server's listing, which may not have arrived.
func (c *Listings) lookUp(endpoint llm.Endpoint) *listing {
	l := &listing{done: make(chan struct{}), deadline: time.Now().Add(500 * time.Millisecond)}
	if known, ok := c.byURL.LoadOrStore(endpoint.BaseURL, l); ok {
		return known.(*listing)
	}
	c.fetching.Go(func() {
		defer close(l.done)
		ctx, cancel := context.WithTimeout(c.ctx, 30*time.Second)
		defer cancel()
		var err error
		l.models, err = dialects.Models(ctx, endpoint)
		// Many servers have no list. But one that is down, or refuses the key, may answer next time.
		if cause, ok := errors.AsType[*llm.Error](err); ok && (cause.Retryable || cause.Code == llm.Authentication) {
			c.byURL.Delete(endpoint.BaseURL)
		}
	})
	return l
}

// Close ends the requests for lists, and waits for them.
func (c *Listings) Close() {
	c.cancel()
	c.fetching.Wait()
}

// await gives the listing a moment to arrive.
func (l *listing) await(ctx context.Context) {
	if l == nil {
		return
	}
	select {
	case <-l.done:
	case <-ctx.Done():
	case <-time.After(time.Until(l.deadline)):
	}
}

// window returns 0 if the listing has not arrived or does not say.
func (l *listing) window(id string) int {
	if l == nil {
		return 0
	}
	select {
	case <-l.done:
	default:
		return 0
	}
	for _, model := range l.models {
		// A server with one model serves it under any name.
		if model.ID == id || len(l.models) == 1 {
			return model.Window
		}
	}
	return 0
}

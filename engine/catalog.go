package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"sluice/engine/llm"
	"sluice/engine/llm/dialects"
)

// A catalog asks each server for its list of models, once, beside the first request to it.
type catalog struct {
	ctx      context.Context
	cancel   context.CancelFunc
	fetching sync.WaitGroup
	listings sync.Map // by base URL
}

// A listing is one server's answer.
type listing struct {
	done     chan struct{}
	patience time.Time // nothing waits for it past this
	models   []dialects.Model
}

func newCatalog() *catalog {
	ctx, cancel := context.WithCancel(context.Background())
	return &catalog{ctx: ctx, cancel: cancel}
}

// lookUp returns the server's listing, which may not have arrived.
func (c *catalog) lookUp(endpoint llm.Endpoint) *listing {
	l := &listing{done: make(chan struct{}), patience: time.Now().Add(500 * time.Millisecond)}
	if known, ok := c.listings.LoadOrStore(endpoint.BaseURL, l); ok {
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
			c.listings.Delete(endpoint.BaseURL)
		}
	})
	return l
}

func (c *catalog) close() {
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
	case <-time.After(time.Until(l.patience)):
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

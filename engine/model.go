package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"sluice/engine/config"
	"sluice/engine/history"
	"sluice/engine/llm"
	"sluice/engine/llm/dialects"
)

// A model is where the next request goes.
type model struct {
	endpoint llm.Endpoint
	dialect  llm.Dialect
	window   int      // from the settings, or 0
	listing  *listing // nil if the settings give the window
}

func (m model) author() history.Author {
	return history.Author{Provider: m.endpoint.Provider, Dialect: m.endpoint.Dialect, Model: m.endpoint.Model}
}

// model reads the settings and the key afresh, so that a change needs no restart.
func (s *Session) model() (m model, err error) {
	settings := s.family.reload()
	state := s.family.root.choices(settings)
	if m.endpoint, err = settings.Endpoint(state.Model); err != nil {
		return m, err
	}
	if state.Effort != defaultEffort {
		m.endpoint.Effort = state.Effort
	}
	if m.window = settings.Window(state.Model); m.window == 0 {
		m.listing = s.family.engine.catalog.lookUp(m.endpoint)
	}
	m.dialect, err = dialects.For(m.endpoint.Dialect)
	return m, err
}

// window is the model's context size in tokens, from the best source there is.
func (s *Session) window(m model) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	given, revealed := m.givenWindow(), s.facts.revealed[m.author()]
	// An overflow corrects the size that was given then. A new size means that the server has changed.
	if revealed.window > 0 && (given == 0 || given == revealed.given && revealed.window < given) {
		return revealed.window
	}
	return cmp.Or(given, s.facts.assumed[m.author()], config.DefaultWindow)
}

// givenWindow is the size in the settings or the server's list, or 0.
func (m model) givenWindow() int { return cmp.Or(m.window, m.listing.window(m.endpoint.Model)) }

// tokens estimates the next request. The caller holds s.mu.
func (s *Session) tokens() int { return s.history.Tokens() }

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

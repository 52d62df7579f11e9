// Package models says where a request goes, and how much the model there can hold.
package models

import (
	"cmp"
	"context"
	"errors"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/ledger"
	"sluice/engine/llm"
	"sluice/engine/llm/dialects"
)

// DefaultEffort is the choice that leaves reasoning effort to the provider.
const DefaultEffort = "default"

// A Source finds the model that a session has chosen.
type Source struct {
	Listings *Listings
	// Dialect, if set, answers for every model, and needs no provider.
	Dialect llm.Dialect
}

// A Model is where a request goes.
type Model struct {
	Endpoint llm.Endpoint
	Dialect  llm.Dialect
	window   int      // from the settings, or 0
	listing  *listing // nil if there is no need to ask the server
}

// Endpoint is [config.Settings.Endpoint], but for what a dialect of the host's own can do without.
func (s Source) Endpoint(settings config.Settings, choice string) (llm.Endpoint, error) {
	endpoint, err := settings.Endpoint(choice)
	if s.Dialect != nil && errors.Is(err, config.ErrNoProvider) {
		err = nil
	}
	return endpoint, err
}

// Find returns the model that the state names. It reads the key afresh, so that a new one needs no restart.
func (s Source) Find(settings config.Settings, state event.State) (m Model, err error) {
	m = Model{Dialect: s.Dialect, window: settings.Window(state.Model)}
	if m.Endpoint, err = s.Endpoint(settings, state.Model); err != nil {
		return m, err
	}
	if state.Effort != DefaultEffort {
		m.Endpoint.Effort = state.Effort
	}
	if m.Dialect != nil {
		return m, nil
	}
	if m.window == 0 {
		m.listing = s.Listings.lookUp(m.Endpoint)
	}
	m.Dialect, err = dialects.For(m.Endpoint.Dialect)
	return m, err
}

func (m Model) author() history.Author {
	return history.Author{Provider: m.Endpoint.Provider, Dialect: m.Endpoint.Dialect, Model: m.Endpoint.Model}
}

// Request is the session's history as it stands, in the form for this model.
func (m Model) Request(l *ledger.Ledger) llm.Request {
	request := ledger.Read(l, func(h *history.History) llm.Request { return h.Request(m.author()) })
	request.CacheKey = l.ID()
	return request
}

// Window is the model's context size in tokens, from the best source there is.
func (m Model) Window(facts ledger.Facts) int {
	given, known := m.GivenWindow(), facts.Windows[m.author()]
	// An overflow corrects the size that was given then. A new size means that the server has changed.
	corrects := given == known.Given && known.Learned < given
	if known.Learned > 0 && (given == 0 || corrects) {
		return known.Learned
	}
	return cmp.Or(given, known.Assumed, config.DefaultWindow)
}

// GivenWindow is the size in the settings or the server's list, or 0.
func (m Model) GivenWindow() int { return cmp.Or(m.window, m.listing.window(m.Endpoint.Model)) }

// AwaitListing gives the server's list a moment to arrive.
func (m Model) AwaitListing(ctx context.Context) { m.listing.await(ctx) }

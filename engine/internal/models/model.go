// Package models says where a request goes, what the model there takes, and what it costs.
package models

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/models/catalog"
	"sluice/engine/llm"
	"sluice/engine/llm/dialects"
)

// A Source finds the model that a session has chosen.
type Source struct {
	Listings *Listings
	// Dialect, if set, answers for every model, and needs no provider.
	Dialect llm.Dialect
}

// A Model is where a request goes.
type Model struct {
	Endpoint   llm.Endpoint
	Dialect    llm.Dialect
	window     int           // from the settings, or 0
	maxContext int           // from the settings, or 0
	listing    *listing      // nil if there is no need to ask the server
	entry      catalog.Model // zero if the catalog lacks it, but for a price from the settings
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
	m = Model{Dialect: s.Dialect, window: settings.Window(state.Model), maxContext: settings.MaxContext}
	m.entry, _ = s.entry(settings.Describe(state.Model))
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
		m.listing = s.Listings.of(m.Endpoint.BaseURL)
		m.listing.ask(m.Endpoint)
	}
	m.Endpoint.MaxOutput = cmp.Or(m.Endpoint.MaxOutput, m.outputLimit())
	m.Dialect, err = dialects.For(m.Endpoint.Dialect)
	return m, err
}

// entry returns what the catalog has on a choice, with the user's price in place of its own.
func (s Source) entry(c config.Choice) (entry catalog.Model, found bool) {
	if s.Dialect == nil { // or else there is no telling what answers
		entry, found = catalog.Find(catalogName(c.Flavor, c.BaseURL), c.Model)
	}
	if p := c.Price; p != nil {
		entry.Tiers = []catalog.Tier{{Input: p.Input, Output: p.Output, CacheRead: p.CacheRead, CacheWrite: p.CacheWrite}}
	}
	return entry, found
}

// catalogName is a provider's name in the catalog, which has no local server.
func catalogName(flavor, baseURL string) string {
	if u, err := url.Parse(baseURL); flavor == "" && err == nil {
		return u.Hostname()
	}
	return flavor
}

// outputLimit is the model's own limit, for the one dialect that must send one; or 0.
// A limit that is much of the window is no use, since a server may refuse what it has no room for.
func (m Model) outputLimit() int {
	listed := m.listing.model(m.Endpoint.Model)
	limit, window := cmp.Or(m.entry.MaxOutput, listed.MaxOutput), cmp.Or(m.window, m.entry.Window, listed.Window)
	if m.Endpoint.Dialect != "messages" || limit > window/3 {
		return 0
	}
	return limit
}

// TakesImages is true unless the model is known to take only text.
func (m Model) TakesImages() bool { return m.entry.Images || m.entry.Window == 0 }

// Price fills in a request's cost, unless the provider gave it or the price is unknown.
func (m Model) Price(usage *event.Usage) {
	if !usage.Priced {
		usage.Cost, usage.Priced = m.entry.Cost(*usage)
	}
}

// Author identifies the model.
func (m Model) Author() history.Author {
	return history.Author{Provider: m.Endpoint.Provider, Dialect: m.Endpoint.Dialect, Model: m.Endpoint.Model}
}

// Begin records what shapes the bytes of a request to the model.
func (m Model) Begin(attempt int) event.RequestBegin {
	to := m.Endpoint
	return event.RequestBegin{
		Provider: to.Provider, Dialect: to.Dialect, Model: to.Model,
		Effort: to.Effort, Flavor: to.Flavor, MaxOutput: to.MaxOutput, Changes: to.Changes, Attempt: attempt,
	}
}

// Request is the session's history as it stands, in the form for this model.
func (m Model) Request(l *ledger.Ledger) llm.Request {
	request := ledger.Read(l, func(h *history.History) llm.Request { return h.Request(m.Author()) })
	request.CacheKey = l.ID()
	return request
}

// Window is how many tokens the context may hold: the model's size, within the user's limit.
func (m Model) Window(facts ledger.Facts) int {
	size := m.size(facts)
	return min(size, cmp.Or(m.maxContext, size))
}

// size is the model's context size, from the best source there is.
func (m Model) size(facts ledger.Facts) int {
	given, known := m.GivenWindow(), facts.Windows[m.Author()]
	// An overflow corrects the size that was given then. A new size means that the server has changed.
	corrects := (known.Given == given || known.Given == min(given, cmp.Or(m.maxContext, given))) && known.Learned < given
	if known.Learned > 0 && (given == 0 || corrects) {
		return known.Learned
	}
	if m.listing.due() { // it will likely say what it said last time
		given = known.Assumed
	}
	return cmp.Or(given, m.entry.Window, known.Assumed, config.DefaultWindow)
}

// GivenWindow is the size in the settings or the server's list, or 0.
func (m Model) GivenWindow() int { return cmp.Or(m.window, m.listing.model(m.Endpoint.Model).Window) }

// Replied says that the model has answered. The first time, a list that failed or gave no
// window is asked for again: now the server is up, the key is good and the model is loaded.
func (m Model) Replied(ctx context.Context) {
	if m.listing == nil {
		return
	}
	m.listing.await(ctx)
	_, before := m.listing.served.LoadOrStore(m.Endpoint.Model, true)
	last := m.listing.latest()
	if sizeless := last.models != nil && cmp.Or(m.GivenWindow(), m.entry.Window) == 0; !before && (last.down || last.refused || sizeless) {
		m.listing.askAgain(m.Endpoint)
		m.listing.await(ctx)
	}
}

// AwaitListing gives the server's list a moment to arrive.
func (m Model) AwaitListing(ctx context.Context) { m.listing.await(ctx) }

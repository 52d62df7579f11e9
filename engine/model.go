package engine

import (
	"cmp"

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
	corrects := given == revealed.given && revealed.window < given
	if revealed.window > 0 && (given == 0 || corrects) {
		return revealed.window
	}
	return cmp.Or(given, s.facts.assumed[m.author()], config.DefaultWindow)
}

// givenWindow is the size in the settings or the server's list, or 0.
func (m model) givenWindow() int { return cmp.Or(m.window, m.listing.window(m.endpoint.Model)) }

// tokens estimates the next request.
func (s *Session) tokens() int { return read(s, func() int { return s.history.Tokens() }) }

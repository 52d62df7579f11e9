package engine

import (
	"strconv"
	"strings"

	"sluice/engine/event"
	"sluice/engine/history"
)

// facts is what a session knows of itself, folded from its events.
type facts struct {
	meta     event.Meta
	title    string
	state    event.State // as last announced
	settings map[event.Setting]string
	turns    int         // the number of the latest turn
	spent    event.Usage // summed over all requests

	author   history.Author // of the latest request
	revealed map[history.Author]revelation
	assumed  map[history.Author]int // the context window, as it was last taken to be
}

// A revelation is a context window as an overflow showed it, and the size that had been given for it.
type revelation struct{ window, given int }

func (f *facts) apply(e event.Event) {
	switch p := e.Payload.(type) {
	case event.Meta:
		f.meta = p
	case event.Title:
		f.title = p.Title
	case event.State:
		f.state = p
	case event.SettingChange:
		put(&f.settings, p.Name, p.Value)
	case event.TurnStart, event.TurnEnd:
		number, _ := strconv.Atoi(strings.TrimPrefix(e.TurnID, "t"))
		f.turns = max(f.turns, number)
	case event.RequestBegin:
		f.author = history.Author{Provider: p.Provider, Dialect: p.Dialect, Model: p.Model}
	case event.AttemptFailed:
		if p.Window > 0 {
			put(&f.revealed, f.author, revelation{p.Window, p.Given})
		}
	case event.Usage:
		f.spent.Input += p.Input
		f.spent.Cached += p.Cached
		f.spent.Output += p.Output
		if !p.Estimated && p.Input > f.revealed[f.author].window { // so that overflow had another cause
			delete(f.revealed, f.author)
		}
		if !p.Summary {
			put(&f.assumed, f.author, p.Window)
		}
	}
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

package ledger

import (
	"maps"
	"strconv"
	"strings"

	"sluice/engine/event"
	"sluice/engine/history"
)

// Facts are what a session knows of itself, folded from its events.
// The maps are replaced and never changed, so a copy stays as it was.
type Facts struct {
	Meta  event.Meta
	Title string
	// State and Commands are as last announced.
	State    event.State
	Commands []event.Command
	// Picked are the mode, model and effort that the session has made its own.
	Picked map[event.Setting]string
	// Turn is the id of the running turn, and Turns the number of the latest.
	Turn  string
	Turns int
	// Undone says which turns have been taken back.
	Undone map[string]bool
	// Spent is summed over all requests, subagents' included, and TurnSpent over those of the running turn.
	Spent, TurnSpent event.Spending
	// Errors are those that the session's changes have caused, as language servers last told them.
	Errors event.OpenErrors
	// Author is the model of the latest request.
	Author  history.Author
	Windows map[history.Author]Window
	// Changes has, for each model that has answered, what its server's refusals called for.
	Changes map[history.Author]string
	trying  string // in the latest request
}

// A Window is what is known of one model's context size, in tokens.
type Window struct {
	// Assumed is the size that the latest request went by.
	Assumed int
	// Learned is the size that an overflow showed, when Given had been stated for it.
	Learned, Given int
}

// Started reports whether the model has been prompted. Until then nothing is written to disk.
func (f Facts) Started() bool { return f.Title != "" }

func (f *Facts) apply(e event.Event) {
	f.Spent.Add(e.Payload)
	f.TurnSpent.Add(e.Payload)
	switch p := e.Payload.(type) {
	case event.Meta:
		f.Meta = p
	case event.Title:
		f.Title = p.Title
	case event.State:
		f.State = p
	case event.Commands:
		f.Commands = p.Commands
	case event.SettingChange:
		f.Picked = with(f.Picked, p.Value, p.Name)
		if p.Name != event.SettingMode { // what was refused may have been the last choice
			f.Changes = nil
		}
	case event.TurnStart, event.TurnEnd:
		number, _ := strconv.Atoi(strings.TrimPrefix(e.TurnID, "t"))
		f.Turns, f.TurnSpent = max(f.Turns, number), event.Spending{}
	case event.ErrorsFound:
		f.Errors = f.Errors.With(p)
	case event.Rewind:
		f.Undone = with(f.Undone, !p.Redo, p.Turns...)
	case event.RequestBegin:
		f.Author = history.Author{Provider: p.Provider, Dialect: p.Dialect, Model: p.Model}
		f.trying = p.Changes
	case event.RequestEnd:
		if known, ok := f.Changes[f.Author]; p.Status == event.StatusCompleted && (!ok || known != f.trying) {
			f.Changes = with(f.Changes, f.trying, f.Author)
		}
	case event.AttemptFailed:
		if p.Window > 0 {
			f.setWindow(Window{Assumed: f.Windows[f.Author].Assumed, Learned: p.Window, Given: p.Given})
		}
	case event.Usage:
		f.measure(p)
	}
}

func (f *Facts) measure(usage event.Usage) {
	window := f.Windows[f.Author]
	if !usage.Estimated && usage.Input > window.Learned { // so that overflow had another cause
		window.Learned, window.Given = 0, 0
	}
	if usage.Kept > 0 {
		if usage.Window != window.Learned { // or else it is no size that was given
			window.Given = usage.Window
		}
		window.Learned = usage.Kept
	}
	if !usage.Summary {
		window.Assumed = usage.Window
	}
	f.setWindow(window)
}

func (f *Facts) setWindow(window Window) {
	if window != f.Windows[f.Author] {
		f.Windows = with(f.Windows, window, f.Author)
	}
}

// with returns a copy of m in which each key has the value.
func with[K comparable, V any](m map[K]V, value V, keys ...K) map[K]V {
	changed := make(map[K]V, len(m)+len(keys))
	maps.Copy(changed, m)
	for _, key := range keys {
		changed[key] = value
	}
	return changed
}

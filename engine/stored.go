package engine

import (
	"context"

	"sluice/engine/event"
	"sluice/engine/internal/models"
	"sluice/engine/internal/scope"
)

// StateOf returns the state in which a session with those events would open, without opening or locking it.
func (e *Engine) StateOf(ctx context.Context, stored []event.Event) (event.State, error) {
	c, picked := scope.Config{Source: e.source, Models: models.Source{Listings: e.listings}}, map[event.Setting]string{}
	for _, each := range stored {
		switch p := each.Payload.(type) {
		case event.Meta:
			c.Cwd = p.Cwd
		case event.SettingChange:
			picked[p.Name] = p.Value
		}
	}
	return scope.StateOf(ctx, c, picked)
}

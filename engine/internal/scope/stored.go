package scope

import (
	"context"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
)

// StateOf is the state in which a session with those picks would open. It starts nothing but the request for a list of models.
func StateOf(ctx context.Context, c Config, picked map[event.Setting]string) (event.State, error) {
	settings, err := c.Source.Open(c.Cwd).Load()
	if err != nil {
		return event.State{}, err
	}
	s, facts := &Scope{Config: c}, ledger.Facts{Picked: picked}
	c.Models.AwaitList(ctx, settings, s.resolve(settings, facts).Model)
	return s.resolve(settings, facts), nil
}

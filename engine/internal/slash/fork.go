package slash

import (
	"context"
	"fmt"
	"slices"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/journal"
)

func fork(_ context.Context, s Session, _ string) (string, error) {
	events, err := s.Ledger.Stored()
	if err != nil {
		return "", err
	}
	turn := s.Ledger.Facts().Turn
	events = slices.DeleteFunc(events, func(e event.Event) bool { return e.TurnID == turn })
	if len(events) == 0 {
		return "There is nothing to fork yet.", nil
	}
	id := journal.NewID()
	if err := s.Store.Copy(s.Ledger.ID(), id, events, s.Scope.Settings().Compress); err != nil {
		return "", err
	}
	return fmt.Sprintf("Copied this thread to session %s. Open it from your editor's history, or with `sluice run --resume %s`.", snippet.Code(id), id), nil
}

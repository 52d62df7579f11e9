package slash

import (
	"context"
	"errors"
	"fmt"

	"sluice/engine/internal/recovery"
)

func compact(ctx context.Context, s Session, focus string) (string, error) {
	model, err := s.Scope.Latest().Model()
	if err != nil {
		return "", err
	}
	before := s.Ledger.Tokens()
	switch err := s.Recovery.Compact(ctx, model, focus); {
	case errors.Is(err, recovery.ErrNothingToCompact):
		return "There is nothing to compact yet.", nil
	case err != nil:
		return "", err
	}
	return fmt.Sprintf("Compacted the context from about %d tokens to about %d.", before, s.Ledger.Tokens()), nil
}

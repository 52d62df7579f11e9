package engine

import (
	"log/slog"
	"time"

	"sluice/engine/storage"
)

// trimStorage follows a turn that began at the given time. The editor has its answer by then.
func (s *Session) trimStorage(began time.Time) {
	if limit := s.scope.Settings().MaxStorage; limit > 0 {
		if err := storage.Trim(s.store, s.ID(), began, int64(limit)); err != nil {
			slog.Error("old outputs and contents could not be dropped", "cause", err)
		}
	}
}

package httpsse

import (
	"net/http"

	"sluice/engine"
	"sluice/engine/event"
)

// compare turns the changes of an event or an ask into lines.
func compare(w http.ResponseWriter, r *http.Request, s *session) error {
	var in struct {
		Changes []event.Change `json:"changes"`
	}
	if err := readJSON(r, &in); err != nil {
		return err
	}
	lines, err := engine.DiffJSON(s.folders().Cwd, in.Changes)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, lines)
}

func readNetDiff(w http.ResponseWriter, r *http.Request, s *session) error {
	net, err := s.engine.NetDiffJSON(r.Context(), s.id, s.folders())
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, net)
}

package httpsse

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sluice/acp/httpsse/internal/feed"
	"sluice/engine/event"
)

// pageSize is how many stored sessions one listing gives.
const pageSize = 100

// A summary describes a session in a listing, and at the head of its history.
type summary struct {
	SessionID string      `json:"sessionId"`
	Cwd       string      `json:"cwd"`
	Title     string      `json:"title,omitempty"`
	UpdatedAt time.Time   `json:"updatedAt"`
	Holder    feed.Holder `json:"holder"`
	Damage    string      `json:"damage,omitempty"`
	// Spent may be left out if no cost is known.
	Spent event.Spending `json:"spent,omitzero"`
	Match *quote         `json:"match,omitempty"`
}

type listing struct {
	Sessions   []summary `json:"sessions"`
	NextCursor string    `json:"nextCursor,omitempty"`
	// Cwd is the server's own folder.
	Cwd string `json:"cwd"`
}

func (s *server) list(w http.ResponseWriter, r *http.Request) error {
	query, store := r.URL.Query(), s.hub.engine.Store()
	cwd, wanted := query.Get("cwd"), newSearch(store, query.Get("q"))
	out := listing{Sessions: []summary{}, NextCursor: query.Get("cursor"), Cwd: s.cwd}
	// Those open here come first, and from memory: some are not on disk yet.
	held := map[string]bool{}
	for _, session := range s.hub.held() {
		held[session.id] = true
		about := summarize(session.id, feed.Server, session.feed.History())
		if out.NextCursor == "" && (cwd == "" || sameFolder(cwd, about.Cwd)) {
			out.Sessions = wanted.add(r.Context(), out.Sessions, about)
		}
	}
	slices.SortFunc(out.Sessions, func(a, b summary) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	for more := true; more; more = len(wanted.words) > 0 && out.NextCursor != "" && len(out.Sessions) < pageSize {
		stored, next, err := store.List(cwd, out.NextCursor, pageSize)
		if err != nil {
			return err
		}
		for _, info := range stored {
			if !held[info.ID] {
				out.Sessions = wanted.add(r.Context(), out.Sessions, summary{
					SessionID: info.ID, Cwd: info.Cwd, Title: info.Title, UpdatedAt: info.Updated.UTC(),
					Holder: storedHolder(store, info.ID), Damage: info.Damage, Spent: info.Spent,
				})
			}
		}
		out.NextCursor = next
	}
	return writeJSON(w, http.StatusOK, out)
}

func (s *server) create(w http.ResponseWriter, r *http.Request) error {
	var in struct {
		Cwd string `json:"cwd"`
	}
	if err := readJSON(r, &in); err != nil {
		return err
	}
	if in.Cwd == "" {
		return invalid(`"cwd" is missing; give the absolute path of a folder`)
	}
	session, err := s.hub.create(folderMeant(in.Cwd, s.home))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, summarize(session.id, feed.Server, session.feed.History()))
}

func summarize(id string, holder feed.Holder, history []event.Event) summary {
	about := summary{SessionID: id, Holder: holder}
	for _, e := range history {
		about.UpdatedAt = time.UnixMilli(e.Time).UTC()
		about.Spent.Add(e.Payload)
		switch p := e.Payload.(type) {
		case event.Meta:
			about.Cwd = p.Cwd
		case event.Title:
			about.Title = p.Title
		}
	}
	return about
}

// sameFolder holds under any name, as it does in the listing of stored sessions.
func sameFolder(a, b string) bool {
	first, _ := os.Stat(a) // SameFile is false of one that is missing
	second, _ := os.Stat(b)
	return filepath.Clean(a) == b || os.SameFile(first, second)
}

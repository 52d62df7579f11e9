package httpsse

import (
	"net/http"
	"strconv"
	"strings"

	"sluice/acp/httpsse/internal/feed"
	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/llm"
	"sluice/engine/llm/dialects"
)

func readHistory(w http.ResponseWriter, _ *http.Request, s *session) error {
	events := s.feed.History()
	about := summarize(s.id, s.feed.Holder(), events)
	if about.Holder == feed.Nobody { // a follower passes over damage in silence
		contents, _ := s.engine.Store().Read(s.id) // any error was the follower's too
		about.Damage = strings.Join(contents.Notices, " ")
	}
	return writeJSON(w, http.StatusOK, struct {
		summary
		Events []event.Event `json:"events"`
	}{about, append([]event.Event{}, events...)})
}

// readRequest answers with the body of the session's nth model request. None
// is stored: the same events always give the same bytes, so it is made again.
//
// Requests go by count and not by seq, since a subagent's events have one seq
// in its own journal and another on its parent's stream.
func readRequest(w http.ResponseWriter, r *http.Request, s *session) error {
	wanted, err := strconv.Atoi(r.PathValue("n"))
	if err != nil || wanted < 1 {
		return invalid("requests are numbered from 1, and %.100q is not such a number", r.PathValue("n"))
	}
	events, count := s.feed.History(), 0
	for i, e := range events {
		begin, ok := e.Payload.(event.RequestBegin)
		if !ok {
			continue
		}
		if count++; count == wanted {
			body, err := encodeRequest(s.id, events[:i+1], begin)
			if err == nil {
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write(body)
			}
			return err
		}
	}
	return notFound("there is no request %d; the session has made %d", wanted, count)
}

func encodeRequest(sessionID string, events []event.Event, to event.RequestBegin) ([]byte, error) {
	dialect, err := dialects.For(to.Dialect)
	if err != nil {
		return nil, err
	}
	request := history.From(events).Request(history.Author{Provider: to.Provider, Dialect: to.Dialect, Model: to.Model})
	request.CacheKey = sessionID
	endpoint := llm.Endpoint{Provider: to.Provider, Dialect: to.Dialect, Model: to.Model, Effort: to.Effort, Flavor: to.Flavor, MaxOutput: to.MaxOutput, Changes: to.Changes}
	return dialect.Encode(endpoint, request), nil
}

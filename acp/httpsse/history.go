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

// readState answers with how the session is set or, if it is not open here, would be.
func readState(w http.ResponseWriter, r *http.Request, s *session) error {
	if open := s.here.Load(); open != nil {
		return writeJSON(w, http.StatusOK, open.State())
	}
	state, err := s.engine.StateOf(r.Context(), s.feed.History())
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, state)
}

// readRequest answers with the body of the request that the session's nth P began. None
// is stored: the same events always give the same bytes, so it is made again.
//
// Requests go by count and not by seq, since a subagent's events have one seq
// in its own journal and another on its parent's stream.
func readRequest[P event.RequestBegin | event.SummaryRequest](w http.ResponseWriter, r *http.Request, s *session) error {
	wanted, err := strconv.Atoi(r.PathValue("n"))
	if err != nil || wanted < 1 {
		return invalid("requests are numbered from 1, and %.100q is not such a number", r.PathValue("n"))
	}
	events, count := s.feed.History(), 0
	for i, e := range events {
		if _, ok := e.Payload.(P); !ok {
			continue
		}
		if count++; count == wanted {
			body, err := encodeRequest(s.id, events[:i+1])
			if err == nil {
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write(body)
			}
			return err
		}
	}
	return notFound("there is no request %d; the session has made %d", wanted, count)
}

// encodeRequest makes the request that the last of the events began.
func encodeRequest(sessionID string, events []event.Event) ([]byte, error) {
	summary, isSummary := events[len(events)-1].Payload.(event.SummaryRequest)
	to := summary.RequestBegin
	if !isSummary {
		to = events[len(events)-1].Payload.(event.RequestBegin)
	}
	dialect, err := dialects.For(to.Dialect)
	if err != nil {
		return nil, err
	}
	request := history.From(events).Request(history.Author{Provider: to.Provider, Dialect: to.Dialect, Model: to.Model})
	request.CacheKey = sessionID
	if summary.System != "" {
		request = llm.Request{System: summary.System}
	}
	if isSummary {
		request.Messages = append(request.Messages, llm.Message{Role: llm.User, Blocks: []llm.Block{{Kind: llm.Text, Text: summary.Prompt}}})
	}
	endpoint := llm.Endpoint{Provider: to.Provider, Dialect: to.Dialect, Model: to.Model, Effort: to.Effort, Flavor: to.Flavor, MaxOutput: to.MaxOutput, Changes: to.Changes}
	return dialect.Encode(endpoint, request), nil
}

package httpsse

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"sluice/acp/httpsse/internal/page"
	"sluice/engine/event"
)

func (s *server) routes() http.Handler {
	const get, post = http.MethodGet, http.MethodPost
	mux := http.NewServeMux()
	mux.Handle("/api/sessions", methods{get: s.list, post: s.create})
	mux.Handle("/api/sessions/{id}", methods{get: s.withSession(readHistory)})
	mux.Handle("/api/sessions/{id}/events", methods{get: s.withSession(streamEvents)})
	mux.Handle("/api/sessions/{id}/state", methods{get: s.withSession(readState)})
	mux.Handle("/api/sessions/{id}/requests/{n}", methods{get: s.withSession(readRequest[event.RequestBegin])})
	mux.Handle("/api/sessions/{id}/summary-requests/{n}", methods{get: s.withSession(readRequest[event.SummaryRequest])})
	mux.Handle("/api/sessions/{id}/diff", methods{get: s.withSession(readNetDiff), post: s.withSession(compare)})
	mux.Handle("/api/sessions/{id}/prompt", methods{post: s.withSession(action(prompt))})
	mux.Handle("/api/sessions/{id}/steer", methods{post: s.withSession(action(steer))})
	mux.Handle("/api/sessions/{id}/cancel", methods{post: s.withSession(action(cancel))})
	mux.Handle("/api/sessions/{id}/answer", methods{post: s.withSession(action(answer))})
	mux.Handle("/api/sessions/{id}/set", methods{post: s.withSession(action(set))})
	mux.Handle("/api/sessions/{id}/close", methods{post: s.withSession(action(closeSession))})
	mux.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		writeError(w, notFound("there is no route %.200q", r.URL.Path))
	})
	mux.Handle("/", methods{get: servePage, http.MethodHead: servePage})
	return mux
}

// A handler returns an error only if it has written nothing.
type (
	handler        func(http.ResponseWriter, *http.Request) error
	sessionHandler func(http.ResponseWriter, *http.Request, *session) error
)

// methods picks a path's handler. The mux could, but its errors are not JSON.
type methods map[string]handler

func (m methods) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	handle := m[r.Method]
	if handle == nil {
		allowed := strings.Join(slices.Sorted(maps.Keys(m)), ", ")
		w.Header().Set("Allow", allowed)
		writeError(w, refuse(http.StatusMethodNotAllowed, "wrong_method", "this route takes %s, not %.20s", allowed, r.Method))
	} else if err := handle(w, r); err != nil {
		writeError(w, err)
	}
}

// withSession gives a handler the session that the path names.
func (s *server) withSession(handle sessionHandler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		session, err := s.hub.acquire(r.PathValue("id"))
		if err != nil {
			return err
		}
		defer s.hub.release(session)
		return handle(w, r, session)
	}
}

// action makes a handler of a function from a JSON body to a JSON answer.
func action[In, Out any](act func(*session, In) (Out, error)) sessionHandler {
	return func(w http.ResponseWriter, r *http.Request, s *session) error {
		var in In
		if err := readJSON(r, &in); err != nil {
			return err
		}
		out, err := act(s, in)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, out)
	}
}

func servePage(w http.ResponseWriter, r *http.Request) error {
	content, contentType, found := page.File(strings.TrimPrefix(r.URL.Path, "/"))
	if !found {
		return notFound("there is no page %.200q", r.URL.Path)
	}
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(content)
	return nil
}

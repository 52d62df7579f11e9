package httpsse

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"sluice/acp/httpsse/internal/page"
	"sluice/engine"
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

// The bodies of actions and of their answers.
type (
	empty    struct{}
	textBody struct {
		Text string `json:"text"`
	}
	promptBody struct {
		Text string `json:"text"`
		// Forms says that whoever sends the prompt can answer a form.
		Forms bool `json:"forms"`
	}
	started struct {
		TurnID string `json:"turnId"`
	}
	choice struct {
		AskID  string       `json:"askId"`
		Answer event.Answer `json:"answer"`
		Values event.Values `json:"values"`
	}
	setting struct {
		Name  event.Setting `json:"name"`
		Value string        `json:"value"`
	}
)

func (w textBody) parts() ([]event.Part, error) {
	if strings.TrimSpace(w.Text) == "" {
		return nil, invalid(`"text" is missing or blank`)
	}
	return []event.Part{{Kind: event.PartText, Text: w.Text}}, nil
}

func prompt(s *session, in promptBody) (started, error) {
	content, err := textBody{in.Text}.parts()
	if err != nil {
		return started{}, err
	}
	open, err := s.open()
	if err != nil {
		return started{}, err
	}
	open.OfferForms(in.Forms)
	turn, err := open.Prompt(content)
	if err != nil {
		return started{}, err
	}
	return started{turn.ID()}, nil
}

func steer(s *session, in textBody) (empty, error) {
	content, err := in.parts()
	if err != nil {
		return empty{}, err
	}
	open, err := s.current()
	if err != nil {
		return empty{}, err
	} else if open == nil {
		return empty{}, engine.ErrIdle
	}
	return empty{}, open.Steer(content)
}

func cancel(s *session, _ empty) (empty, error) {
	open, err := s.current()
	if open != nil {
		open.Cancel()
	}
	return empty{}, err
}

func answer(s *session, in choice) (empty, error) {
	open, err := s.current()
	ask, isOpen := event.AskOpened{}, false
	if open != nil {
		ask, isOpen = open.OpenAsk(in.AskID)
	}
	_, offered := ask.Chosen(in.Answer)
	isKind := slices.Contains([]event.Answer{event.AllowOnce, event.AllowAlways, event.RejectOnce}, in.Answer)
	switch {
	case in.Values != nil && in.Answer != "":
		err = invalid(`give "answer" or "values", not both`)
	case in.Values == nil && !offered && !isKind: // the engine would take a typing error as a refusal
		err = invalid(`"answer" must be allow_once, allow_always, reject_once or the id of an open ask's option, not %.100q`, in.Answer)
	case isOpen && in.Values != nil:
		err = open.Submit(in.AskID, in.Values)
	case err == nil && (!isOpen || !open.Answer(in.AskID, in.Answer)):
		err = notFound("the ask %.100q is not open", in.AskID)
	}
	return empty{}, err
}

func set(s *session, in setting) (empty, error) {
	open, err := s.open()
	if err != nil {
		return empty{}, err
	}
	return empty{}, open.Set(in.Name, in.Value)
}

func closeSession(s *session, _ empty) (empty, error) {
	open, err := s.current()
	if open != nil {
		s.close()
	}
	return empty{}, err
}

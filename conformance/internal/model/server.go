// Package model is a fake model provider on loopback, in all three dialects.
//
// It plays scripted replies, and it objects: a request that a strict provider
// would refuse fails the test, as does one that would miss the provider's cache.
// It shares no code with the dialects that it tests.
package model

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/conformance/internal/await"
)

// A Dialect is a provider's API, named as in SLUICE_DIALECT.
type Dialect string

// The dialects.
const (
	Chat      Dialect = "chat"
	Responses Dialect = "responses"
	Messages  Dialect = "messages"
)

// The server lists two models, each with a context of Window tokens. The first is Name,
// or Claude in Messages, so that every test in that dialect keeps its rules.
// The other cannot chat, so that the list's arrival changes no picker.
const (
	Name      = "fake"
	OtherName = "fake-embedding"
	Window    = 200_000
)

// EachDialect runs a parallel subtest for each dialect, with a server of its own.
func EachDialect(t *testing.T, test func(*testing.T, *Server)) {
	for _, dialect := range []Dialect{Chat, Responses, Messages} {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			test(t, New(t, dialect))
		})
	}
}

// A Server is a fake provider. Its methods may be called from any goroutine.
type Server struct {
	// URL ends in /v1. Every dialect is served there; Dialect is the one that Environ names.
	URL     string
	Dialect Dialect
	// Model is the one that Environ names.
	Model string

	t      testing.TB
	serial atomic.Int64

	state     await.Monitor
	script    []reply
	fallback  func(Request) []Step
	requests  []Request
	prefixes  prefixes
	rewrites  bool
	unchecked bool
}

type reply struct {
	cue   string
	steps []Step
}

// New starts a server that ends with the test, which fails if a scripted reply was never asked for.
func New(t testing.TB, dialect Dialect) *Server {
	s := &Server{Dialect: dialect, Model: Name, t: t, prefixes: prefixes{}}
	if dialect == Messages {
		s.Model = Claude
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", s.listModels)
	mux.HandleFunc("POST /v1/chat/completions", s.handler(Chat))
	mux.HandleFunc("POST /v1/responses", s.handler(Responses))
	mux.HandleFunc("POST /v1/messages", s.handler(Messages))
	server := httptest.NewServer(mux)
	s.URL = server.URL + "/v1"
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		if len(s.script) > 0 && !t.Failed() && !t.Skipped() {
			t.Errorf("model: %d scripted replies were never asked for", len(s.script))
		}
	})
	return s
}

// Environ returns the variables that point sluice at the server.
func (s *Server) Environ() []string {
	return []string{"SLUICE_BASE_URL=" + s.URL, "SLUICE_DIALECT=" + string(s.Dialect), "SLUICE_MODEL=" + s.Model}
}

// Reply scripts the answer to one request. Replies are used in order.
func (s *Server) Reply(steps ...Step) { s.ReplyTo("", steps...) }

// ReplyTo is Reply for a request whose last item contains cue.
// It is for conversations that run side by side, as subagents do.
func (s *Server) ReplyTo(cue string, steps ...Step) {
	s.state.Do(func() { s.script = append(s.script, reply{cue, steps}) })
}

// Fallback answers the requests that the script does not. Without one, they fail the test.
func (s *Server) Fallback(answer func(Request) []Step) { s.state.Do(func() { s.fallback = answer }) }

// Always is a Fallback that gives every request the same answer.
func (s *Server) Always(steps ...Step) { s.Fallback(func(Request) []Step { return steps }) }

// AllowRewrites accepts requests that do not extend their conversation's last
// one, as after a compaction, an undo, a fork, or a change of model or tools.
func (s *Server) AllowRewrites() { s.state.Do(func() { s.rewrites = true }) }

// Unchecked turns off checks and recording, for a benchmark or a stress test.
func (s *Server) Unchecked() { s.state.Do(func() { s.unchecked = true }) }

// Requests returns the requests so far, in arrival order.
func (s *Server) Requests() []Request {
	return await.Get(&s.state, func() []Request { return slices.Clone(s.requests) })
}

// Request waits for the nth request, counted from 0.
func (s *Server) Request(n int) Request {
	s.t.Helper()
	if !s.state.Until(func() bool { return len(s.requests) > n }) {
		s.t.Fatalf("model: request %d never came", n)
	}
	return s.Requests()[n]
}

// LastRequest returns the latest request.
func (s *Server) LastRequest() Request {
	s.t.Helper()
	return s.Request(max(len(s.Requests())-1, 0))
}

func (s *Server) listModels(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"object":"list","data":[{"id":%q,"context_length":%[3]d},{"id":%[2]q,"context_length":%[3]d}]}`, s.Model, OtherName, Window)
}

func (s *Server) handler(dialect Dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the turn was cancelled
		}
		steps := s.answer(parse(dialect, r.Header, body))
		newStream(w, r, dialect, &s.serial, len(body)).play(steps)
	}
}

// answer checks and records a request, and picks its reply.
func (s *Server) answer(request Request) (steps []Step) {
	var fallback func(Request) []Step
	s.state.Do(func() {
		if !s.unchecked {
			s.check(request)
			s.requests = append(s.requests, request)
		}
		i := slices.IndexFunc(s.script, func(r reply) bool { return strings.Contains(request.Last().Text, r.cue) })
		switch {
		case i >= 0:
			steps = s.script[i].steps
			s.script = slices.Delete(s.script, i, i+1)
		case s.fallback != nil:
			fallback = s.fallback
		default:
			s.t.Errorf("model: no reply is scripted for this request:\n%s", request)
			steps = []Step{Error(http.StatusBadRequest, "no reply is scripted")}
		}
	})
	if fallback != nil {
		steps = fallback(request)
	}
	if slices.Contains(steps, Refusal()) { // the refused prompt will leave the history
		s.AllowRewrites()
	}
	return steps
}

func (s *Server) check(request Request) {
	faults := append(request.faults(), request.modelFaults(s.prefixes)...)
	if !s.prefixes.extend(request) && !s.rewrites {
		faults = append(faults, "it does not extend the last request of any conversation")
	}
	if len(faults) > 0 {
		s.t.Errorf("model: request %d: %s:\n%s", len(s.requests), strings.Join(faults, "; "), request)
	}
}

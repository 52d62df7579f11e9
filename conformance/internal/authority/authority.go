// Package authority is an OAuth authorization server on loopback, and a guard for the MCP server that relies on it.
// It is as strict as the strictest: a refresh token works once, and a second use revokes everything.
package authority

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

// Marker starts every token, so that a test can look for leaks.
const Marker = "very-secret-"

// A Server is the two servers, each with a port of its own.
type Server struct {
	// URL is the MCP server's.
	URL string

	issuer string
	mu     sync.Mutex
	state  State
}

// State is what a test may read and change, with [Server.Do].
type State struct {
	// Access and Refresh are the tokens that are good now, and Granted is their scope.
	Access, Refresh, Granted string
	// Needs is the scope that the MCP server asks for.
	Needs string
	// Lifetime is how many seconds the next access token is said to last.
	Lifetime int
	// Down makes the token endpoint fail in passing.
	Down bool
	// NoRefresh makes it issue no refresh tokens.
	NoRefresh bool
	// OnRefresh, if set, is called before a refresh is looked at, and OnRefusal after a request is turned down.
	OnRefresh, OnRefusal             func()
	Registrations, Refreshes, Reuses int
	// Asked is the latest request for authorization.
	Asked url.Values

	code string
}

// New starts the servers.
func New(t testing.TB, mcp http.Handler) *Server {
	s := &Server{state: State{Needs: "read", Lifetime: 3600}}
	start := func(handler http.Handler) string {
		web := httptest.NewServer(handler)
		t.Cleanup(func() {
			web.CloseClientConnections()
			web.Close()
		})
		return web.URL
	}
	issuer, resource := http.NewServeMux(), http.NewServeMux()
	s.issuer, s.URL = start(issuer), start(resource)+"/mcp"
	resource.Handle("/mcp", s.guard(mcp))
	resource.HandleFunc("/mcp/about", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{"resource": s.URL, "authorization_servers": []string{s.issuer}})
	})
	issuer.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{
			"issuer": s.issuer, "authorization_endpoint": s.issuer + "/authorize", "token_endpoint": s.issuer + "/token", "registration_endpoint": s.issuer + "/register",
			"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		})
	})
	issuer.HandleFunc("/register", func(w http.ResponseWriter, _ *http.Request) {
		s.Do(func(state *State) { state.Registrations++ })
		answer(w, http.StatusCreated, object{"client_id": "registered", "token_endpoint_auth_method": "none"})
	})
	issuer.HandleFunc("/authorize", s.authorize)
	issuer.HandleFunc("/token", s.token)
	return s
}

// Do changes the state.
func (s *Server) Do(change func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.state)
}

// Now returns the state.
func (s *Server) Now() (now State) {
	s.Do(func(state *State) { now = *state })
	return now
}

type object = map[string]any

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Server) guard(mcp http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		now := s.Now()
		challenge := fmt.Sprintf("Bearer resource_metadata=%q, scope=%q", s.URL+"/about", now.Needs)
		switch {
		case now.Access == "" || r.Header.Get("Authorization") != "Bearer "+now.Access:
			w.Header().Set("WWW-Authenticate", challenge)
			w.WriteHeader(http.StatusUnauthorized)
			if now.OnRefusal != nil && r.Method == http.MethodPost {
				now.OnRefusal()
			}
		case !slices.Contains(strings.Fields(now.Granted), now.Needs):
			w.Header().Set("WWW-Authenticate", challenge+`, error="insufficient_scope"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			mcp.ServeHTTP(w, r)
		}
	}
}

// authorize is a user who agrees at once.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	asked, code := r.URL.Query(), rand.Text()
	s.Do(func(state *State) { state.Asked, state.code = asked, code })
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	refreshing := r.FormValue("grant_type") == "refresh_token"
	if before := s.Now().OnRefresh; refreshing && before != nil {
		before()
	}
	s.Do(func(state *State) {
		refuse := func(code string) { answer(w, http.StatusBadRequest, object{"error": code}) }
		switch {
		case state.Down:
			http.Error(w, "cannot look up "+r.FormValue("refresh_token"), http.StatusServiceUnavailable)
			return
		case r.FormValue("resource") != s.URL || r.FormValue("client_id") != state.Asked.Get("client_id"):
			refuse("invalid_request")
			return
		case refreshing && r.FormValue("refresh_token") != state.Refresh:
			state.Access, state.Refresh = "", ""
			state.Reuses++
			refuse("invalid_grant")
			return
		case refreshing:
			state.Refreshes++
		case r.FormValue("code") != state.code || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != state.Asked.Get("code_challenge"):
			refuse("invalid_grant")
			return
		}
		state.Access, state.Refresh, state.Granted = Marker+rand.Text(), Marker+rand.Text(), state.Asked.Get("scope")
		if state.NoRefresh {
			state.Refresh = ""
		}
		answer(w, http.StatusOK, object{"access_token": state.Access, "refresh_token": state.Refresh, "token_type": "Bearer", "expires_in": state.Lifetime})
	})
}

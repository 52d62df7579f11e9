package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"sluice/engine/event/snippet"
	"sluice/tools/mcp/internal/signin"
)

// SignedOut is the [Status.State] of a server that waits for the user to sign in.
const SignedOut = "signed out"

var (
	errSignedOut  = errors.New("it needs you to sign in")
	errNotRenewed = errors.New("its sign-in could not be renewed")
)

// isUnsigned reports whether a request failed for want of a token. That ends the link, and the request has done nothing.
func isUnsigned(err error) bool { return errors.Is(err, errSignedOut) || errors.Is(err, errNotRenewed) }

// UsesOAuth reports whether the server is one to sign in to, should it ask: it has a URL, and no credentials of its own.
func (s Server) UsesOAuth() bool {
	for name := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			return false
		}
	}
	origin, err := parseURL(s.URL)
	return err == nil && origin.User == nil && (s.Transport == "http" || s.Transport == "sse")
}

// Login signs the user in to the named server, and connects to it anew. Open shows the user the page
// at which to do so. It may return at once or wait for its context to end; an error ends the sign-in.
func (p *Pool) Login(ctx context.Context, name string, open func(ctx context.Context, link string) error) error {
	m := p.member(func(m *member) bool { return m.server.Name == name })
	if m == nil || !m.server.UsesOAuth() {
		return fmt.Errorf("there is no MCP server %q with a url and no Authorization header", name)
	}
	if err := m.login(ctx, open); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return fmt.Errorf("could not sign in to %q: %s", name, m.shorten(m.redact(err.Error()), maxDetail))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.restart(func(other *member) bool { return other == m }) // its session may be another account's
	return nil
}

func (m *member) login(ctx context.Context, open signin.Opener) error {
	answer, err := m.challenge(ctx)
	if err != nil {
		return err
	}
	answer.Body.Close()
	// One that lets anyone in may still give more to those who sign in.
	s := m.server
	err = m.pool.tokens.Login(ctx, s.URL, answer.Header, signin.Client{ID: s.ClientID, Secret: s.ClientSecret, Port: s.CallbackPort, Scopes: s.Scopes}, open)
	switch {
	case err == nil || s.ClientID != "" || !strings.Contains(err.Error(), "regist"): // the SDK's errors have no types
		return err
	case answer.StatusCode != http.StatusUnauthorized:
		return fmt.Errorf("it does not ask for a sign-in, and seems to offer none (%w)", err)
	}
	return fmt.Errorf("%w. Register sluice with its provider yourself, and give the server oauth.client_id; or give it a token in its headers", err)
}

// SignedIn reports whether there is a token for the server at a URL.
func (p *Pool) SignedIn(url string) bool { return p.tokens.Stored(url) != "" }

// Logout removes the tokens for the server at a URL.
func (p *Pool) Logout(ctx context.Context, url string) error { return p.tokens.Forget(ctx, url) }

// Redact hides the tokens of every server that the user has signed in to.
func (p *Pool) Redact(text string) string { return p.tokens.Redact(text) }

// signedInSince reports whether another process has signed in since the server refused. The caller holds the lock.
func (m *member) signedInSince() bool {
	if m.state != SignedOut {
		return false
	}
	token := m.pool.tokens.Stored(m.server.URL)
	return token != "" && token != m.refusedToken
}

// challenge asks the server something harmless with no token, for the status and header of its answer.
func (m *member) challenge(ctx context.Context) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, m.pool.startTimeout)
	defer cancel()
	r, err := m.newRemote(ctx, func(error) {})
	if err != nil {
		return nil, err
	}
	r.tokens = nil
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if m.server.Transport == "sse" {
		method, body = http.MethodGet, ""
	}
	request, err := http.NewRequestWithContext(ctx, method, m.server.URL, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	return (&http.Client{Transport: r}).Do(request)
}

// sendSigned sends a request with the user's token, if there is one, and once more if a refused token can be renewed.
func (r *remote) sendSigned(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodDelete { // a goodbye is not worth a refresh that the process may not live to store
		if token := r.tokens.Stored(r.server.URL); token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		return r.base.RoundTrip(request)
	}
	ctx, refused := request.Context(), ""
	for {
		token, err := r.tokens.Token(ctx, r.server.URL, refused)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			return nil, fmt.Errorf("%w: %s", errNotRenewed, snippet.Shorten(r.tokens.Redact(err.Error()), maxDetail))
		case token != "":
			request.Header.Set("Authorization", "Bearer "+token)
		case refused != "":
			return nil, errSignedOut
		}
		response, err := r.base.RoundTrip(request)
		// Some servers refuse the stream of notifications to anyone.
		if err != nil || request.Method != http.MethodPost && r.server.Transport != "sse" {
			return response, err
		}
		scopes := missingScopes(response)
		if response.StatusCode != http.StatusUnauthorized && scopes == nil {
			return response, nil
		}
		response.Body.Close()
		if scopes != nil {
			return nil, errors.Join(fmt.Errorf("%w again, to allow %.200q", errSignedOut, strings.Join(scopes, " ")), r.tokens.Want(ctx, r.server.URL, scopes))
		}
		if token == "" || refused != "" {
			return nil, errSignedOut
		}
		if request, refused = request.Clone(ctx), token; request.GetBody != nil {
			request.Body, _ = request.GetBody() // it is in memory
		}
	}
}

// missingScopes returns those for want of which a request was refused.
func missingScopes(response *http.Response) []string {
	if response.StatusCode != http.StatusForbidden {
		return nil
	}
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate"))
	for _, c := range challenges {
		if c.Params["error"] == "insufficient_scope" && c.Params["scope"] != "" {
			return strings.Fields(c.Params["scope"])
		}
	}
	return nil
}

// Package mcp is the client of Model Context Protocol servers. It offers their tools and
// resources to the model, and their prompts and questions to the user.
//
// A [Pool] holds one session's servers. Each is a member, which keeps its list
// of tools while the connections beneath it, its links, come and go.
package mcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"sluice/tools"
	"sluice/tools/mcp/internal/signin"
)

// A Server says how to reach an MCP server.
type Server struct {
	Name string
	// Transport is "stdio", "http" or "sse".
	Transport string
	Command   string
	Args      []string
	Env       map[string]string
	URL       string
	Headers   map[string]string
	// AlwaysLoad asks that its tools be in every request, however many there are.
	AlwaysLoad bool
	// ClientID and the rest are for OAuth, where sluice cannot register itself or pick its own port and scopes.
	ClientID, ClientSecret string
	CallbackPort           int
	Scopes                 []string
}

func (s Server) equal(o Server) bool {
	return s.Name == o.Name && s.Transport == o.Transport && s.Command == o.Command && s.URL == o.URL &&
		slices.Equal(s.Args, o.Args) && maps.Equal(s.Env, o.Env) && maps.Equal(s.Headers, o.Headers) && s.AlwaysLoad == o.AlwaysLoad &&
		s.ClientID == o.ClientID && s.ClientSecret == o.ClientSecret && s.CallbackPort == o.CallbackPort && slices.Equal(s.Scopes, o.Scopes)
}

// Config is what the servers of a [Pool] have in common.
type Config struct {
	// Cwd is where stdio servers start, and Version is sluice's own.
	Cwd, Version string
	// Env returns the environment that a server's own Env is added to.
	Env func() []string
	// Warn tells the user of trouble. Only [Pool.Tools] calls it, on its caller's goroutine.
	Warn func(title, detail string)
	// Redact, if set, hides providers' keys in what a server says, before that is
	// cut to size. It is called on any goroutine.
	Redact func(text string) string
	// Transport, if set, returns what to use in place of [http.DefaultTransport].
	Transport func() http.RoundTripper
	// Forms and Links say what the user can be shown, and so how servers may ask questions during a call.
	Forms, Links bool
	// Changed, if set, is called on any goroutine when [Pool.Commands] or a server's state may have changed.
	Changed func()
	// OutputDir, if set, returns where to save data that is neither text nor an image.
	OutputDir func() string
	// TokensDir is the private folder of OAuth tokens.
	TokensDir string
}

// Status describes one server.
type Status struct {
	// State is "starting", "ready", "stopped" (a call starts it again), "failed" or [SignedOut].
	Name, State string
	Tools       int
	// Detail says why a server stopped or failed.
	Detail string
	// Prefix starts the name of each of its tools.
	Prefix string
	// Instructions are the server's advice to the model.
	Instructions string
	// AlwaysLoad is as in its settings, and OAuth as [Server.UsesOAuth] says.
	AlwaysLoad, OAuth bool
}

const (
	starting = "starting"
	ready    = "ready"
	stopped  = "stopped"
	failed   = "failed"
)

// A Pool runs one session's servers. It is safe for concurrent use.
type Pool struct {
	config Config
	tokens *signin.Store
	// startWait is how long after a server's start a request waits for it.
	startWait, startTimeout, callTimeout time.Duration

	links sync.WaitGroup

	mu       sync.Mutex // guards what follows, and every member
	members  []*member  // sorted by name
	warnings []warning
	closed   bool
}

type warning struct{ title, detail string }

// NewPool returns a pool with no servers.
func NewPool(config Config) *Pool {
	if config.Redact == nil {
		config.Redact = func(text string) string { return text }
	}
	if config.Transport == nil {
		config.Transport = func() http.RoundTripper { return http.DefaultTransport }
	}
	if config.Changed == nil {
		config.Changed = func() {}
	}
	return &Pool{
		config: config, tokens: &signin.Store{Dir: config.TokensDir, Transport: config.Transport},
		startWait: 5 * time.Second, startTimeout: 2 * time.Minute, callTimeout: 10 * time.Minute,
	}
}

// Set starts, stops and restarts servers to match the list, and waits for none
// of that. Of servers with one name the first counts.
func (p *Pool) Set(servers []Server) {
	servers = slices.Clone(servers)
	slices.SortStableFunc(servers, func(a, b Server) int { return cmp.Compare(a.Name, b.Name) })
	servers = slices.CompactFunc(servers, func(a, b Server) bool { return a.Name == b.Name })
	prefixes := serverPrefixes(servers)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	old := map[string]*member{}
	for _, m := range p.members {
		old[m.server.Name] = m
	}
	p.members = nil
	for i, server := range servers {
		m := old[server.Name]
		if m != nil && m.prefix == prefixes[i] && m.server.equal(server) {
			delete(old, server.Name)
		} else {
			m = p.startMember(server, prefixes[i], m)
		}
		p.members = append(p.members, m)
	}
	for _, m := range old {
		m.remove()
	}
	p.restart((*member).signedInSince)
}

// restart replaces some members with new ones. The caller holds the lock.
func (p *Pool) restart(matches func(*member) bool) {
	for i, m := range p.members {
		if matches(m) {
			p.members[i] = p.startMember(m.server, m.prefix, m)
			m.remove()
		}
	}
}

// member returns the first that matches, or nil.
func (p *Pool) member(matches func(*member) bool) *member {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.members, matches); i >= 0 {
		return p.members[i]
	}
	return nil
}

// Tools returns the servers' tools, sorted by server and name. It waits for a
// server only during the first seconds of that server's life.
func (p *Pool) Tools(ctx context.Context) []tools.Tool {
	p.mu.Lock()
	members := slices.Clone(p.members)
	p.mu.Unlock()
	for _, m := range members {
		select {
		case <-m.settled:
		case <-time.After(time.Until(m.due)):
		case <-ctx.Done():
		}
	}

	p.mu.Lock()
	var all []tools.Tool
	for _, m := range p.members {
		if m.state == starting && !m.listed && !time.Now().Before(m.due) {
			m.warnOnce("is slow to start", "Its tools will be offered once it is ready.")
		}
		all = append(all, m.tools...)
	}
	warnings := p.warnings
	p.warnings = nil
	p.mu.Unlock()

	if p.config.Warn != nil {
		for _, w := range warnings {
			p.config.Warn(w.title, w.detail)
		}
	}
	return all
}

// warn keeps a warning for the next call of Tools. The caller holds the lock.
func (p *Pool) warn(server, what, detail string) {
	w := warning{fmt.Sprintf("MCP server %q %s", server, what), detail}
	if !slices.Contains(p.warnings, w) {
		p.warnings = append(p.warnings, w)
	}
}

// Status describes the servers, sorted by name.
func (p *Pool) Status() []Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	var all []Status
	for _, m := range p.members {
		all = append(all, Status{
			Name: m.server.Name, State: m.state, Tools: len(m.tools), Detail: m.detail,
			Prefix: m.prefix, Instructions: m.instructions, AlwaysLoad: m.server.AlwaysLoad, OAuth: m.server.UsesOAuth(),
		})
	}
	return all
}

// Close ends every server, with all that it started, and waits.
func (p *Pool) Close() {
	p.mu.Lock()
	for _, m := range p.members {
		m.remove()
	}
	p.members, p.closed = nil, true
	p.mu.Unlock()
	p.links.Wait()
	p.tokens.Wait()
}

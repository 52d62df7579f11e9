package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sluice/engine/event/snippet"
	"sluice/tools"
)

var errRemoved = errors.New("it was shut down")

// A member is a server in a pool.
type member struct {
	pool   *Pool
	server Server
	prefix string // of its tools' names

	life   context.Context
	remove func()

	due     time.Time       // when requests stop waiting for it
	settled <-chan struct{} // closed when its first start has worked or failed
	settle  func()

	// The pool's lock guards the rest.
	link          *link
	state, detail string
	tools         []tools.Tool
	prompts       []prompt
	instructions  string
	refusedToken  string // the one on file when it last asked for a sign-in
	listed        bool   // whether it has ever listed its tools
	dropped       string // what was last said of tools that are not offered
	warned        bool
}

// startMember starts a server once its predecessor, if it has one, has ended:
// that may hold a port or a lock which it needs.
func (p *Pool) startMember(server Server, prefix string, predecessor *member) *member {
	life, cancel := context.WithCancelCause(context.Background())
	first, settle := context.WithCancel(life)
	m := &member{
		pool: p, server: server, prefix: prefix,
		life: life, remove: func() { cancel(errRemoved) },
		due: time.Now().Add(p.startWait), settled: first.Done(), settle: settle,
	}
	if predecessor != nil {
		m.link = predecessor.link
	}
	m.start()
	return m
}

// start gives the member a new link, which connects once the one before it has
// ended. The caller holds the lock.
func (m *member) start() {
	earlier, l := m.link, newLink(m.life)
	m.link, m.state, m.detail = l, starting, ""
	m.pool.links.Go(func() {
		defer close(l.ended)
		if earlier != nil {
			<-earlier.ended
		}
		why := m.serve(l)
		signedOut := errors.Is(why, errSignedOut)
		l.err = errors.New(m.redact(why.Error()))
		switch login := fmt.Sprintf("send /%slogin, or run `sluice mcp login %s`", m.prefix, shellWord(m.server.Name)); {
		case signedOut:
			l.err = fmt.Errorf("%w: %s. If it takes a fixed token instead, put that in its headers", l.err, login)
		case errors.Is(why, errNotRenewed):
			l.err = fmt.Errorf("%w. If that lasts, %s", l.err, login)
		}
		if m.lost(l, signedOut); m.life.Err() == nil {
			m.pool.config.Changed()
		}
	})
}

// shellWord quotes a name, if it needs that, in a command for the user to copy.
func shellWord(name string) string {
	if name == plain(name) {
		return name
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}

// connected returns a link that works, and starts the server again if it must.
func (m *member) connected(ctx context.Context) (*link, error) {
	m.pool.mu.Lock()
	if m.life.Err() != nil {
		m.pool.mu.Unlock()
		return nil, errRemoved
	}
	if m.link.life.Err() != nil {
		m.start()
	}
	l := m.link
	m.pool.mu.Unlock()

	select {
	case <-l.ready:
		return l, nil
	case <-l.ended:
		return nil, fmt.Errorf("it had stopped, and did not start again: %w", l.err)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// publish makes a list of tools the one on offer.
func (m *member) publish(offered []tools.Tool, dropped []string, instructions string) {
	m.pool.mu.Lock()
	defer m.pool.mu.Unlock()
	m.state, m.tools, m.instructions, m.listed, m.warned = ready, offered, instructions, true, false
	if text := m.pool.config.Redact(m.redact(strings.Join(dropped, "\n"))); text != m.dropped {
		if m.dropped = text; text != "" {
			m.pool.warn(m.server.Name, "has tools that cannot be offered", snippet.Shorten(text, maxDetail))
		}
	}
	m.settle()
}

// publishPrompts makes a list of prompts the one on offer, unless it could not be had.
func (m *member) publishPrompts(prompts []prompt, err error) {
	defer m.pool.config.Changed()
	m.pool.mu.Lock()
	defer m.pool.mu.Unlock()
	if err != nil {
		m.pool.warn(m.server.Name, "did not list its prompts", m.shorten(m.redact(err.Error()), maxDetail))
		return
	}
	m.prompts = prompts
}

// lost records the end of a link. The tools stay, as any change to them costs
// the provider's cache.
func (m *member) lost(l *link, signedOut bool) {
	m.pool.mu.Lock()
	defer m.pool.mu.Unlock()
	defer m.settle()
	if m.link != l || m.life.Err() != nil {
		return
	}
	switch m.detail = l.err.Error(); {
	case signedOut:
		m.state, m.refusedToken = SignedOut, m.pool.tokens.Stored(m.server.URL)
		m.warnOnce("is signed out", m.detail)
	case m.listed:
		m.state = stopped
		m.warnOnce("stopped", m.detail)
	default:
		m.state = failed
		m.warnOnce("did not start", m.detail)
	}
}

// warnOnce warns once for each spell of trouble. The caller holds the lock.
func (m *member) warnOnce(what, detail string) {
	if !m.warned {
		m.warned = true
		m.pool.warn(m.server.Name, what, detail)
	}
}

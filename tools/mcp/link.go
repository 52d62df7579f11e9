package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const (
	maxMessage = 16 << 20
	maxTools   = 1000
	// grace is how long a server gets to finish by itself.
	grace = 250 * time.Millisecond
)

var (
	errHungUp   = errors.New("it closed the connection")
	errTooLarge = errors.New("it sent a message of more than 16 MiB")
)

// A link is one connection to a server, from its start to its end.
type link struct {
	life   context.Context
	cancel context.CancelCauseFunc

	ready   chan struct{} // closed once session is set
	session *sdk.ClientSession
	changed chan struct{} // signals that the server's tools or prompts have changed
	callers callers

	ended chan struct{} // closed once err is set and nothing of the link is left
	err   error         // free of secrets
}

func newLink(parent context.Context) *link {
	life, cancel := context.WithCancelCause(parent)
	return &link{life: life, cancel: cancel, ready: make(chan struct{}), changed: make(chan struct{}, 1), ended: make(chan struct{})}
}

// A transport is the SDK's, with what lies beneath it: a process, or HTTP requests.
// When the context that it was made with ends, it fails whatever is in flight.
type transport interface {
	sdk.Transport
	// finish frees everything, and adds what it knows to why the connection ended.
	finish(why error) error
}

// serve runs a link, and returns why it ended.
func (m *member) serve(l *link) error {
	defer l.cancel(errHungUp)
	timeout := m.pool.startTimeout
	late := time.AfterFunc(timeout, func() { l.cancel(fmt.Errorf("it did not answer within %v", timeout)) })
	defer late.Stop()

	opened := m.open(l)
	if opened.err != nil {
		return opened.err
	}
	session := opened.session
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		l.cancel(cmp.Or(session.Wait(), errHungUp))
	}()
	if err := m.refresh(l.life, session); err != nil {
		l.cancel(err)
	} else {
		late.Stop()
		l.session = session
		close(l.ready)
		m.refreshPrompts(l)
		m.follow(l)
	}
	session.Close()
	<-closed
	return opened.transport.finish(context.Cause(l.life))
}

// follow keeps the tools and prompts up to date until the link ends.
func (m *member) follow(l *link) {
	for {
		select {
		case <-l.changed:
			ctx, cancel := context.WithTimeout(l.life, m.pool.startTimeout)
			_ = m.refresh(ctx, l.session) // the old list is better than none
			cancel()
			m.refreshPrompts(l)
		case <-l.life.Done():
			return
		}
	}
}

// refresh fetches the server's tools, and publishes them.
func (m *member) refresh(ctx context.Context, session *sdk.ClientSession) error {
	listed, err := pages("tools", func(cursor string) (sdk.Result, error) {
		return session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
	})
	if err != nil {
		return err
	}
	offered, dropped := m.offer(listed)
	if capabilities(session).Resources != nil {
		offered = m.withResourceTools(offered)
	}
	m.publish(offered, dropped, m.shorten(strings.TrimSpace(session.InitializeResult().Instructions), maxDescription))
	return nil
}

// refreshPrompts comes after the tools, since no request of the model's need wait for it.
func (m *member) refreshPrompts(l *link) {
	ctx, cancel := context.WithTimeout(l.life, m.pool.startTimeout)
	defer cancel()
	if prompts, err := m.listPrompts(ctx, l.session); l.life.Err() == nil {
		m.publishPrompts(prompts, err)
	}
}

// pages gathers a list from all its pages, up to a little past the limit. A server that lacks the method has an empty one.
func pages(key string, get func(cursor string) (sdk.Result, error)) (listed []gjson.Result, _ error) {
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor] && len(seen) <= maxTools && len(listed) <= maxTools; {
		seen[cursor] = true
		result, err := get(cursor)
		if isUnknownMethod(err) {
			break
		}
		if err != nil {
			return nil, err
		}
		page := verbatim(result.GetMeta())
		listed, cursor = append(listed, page.Get(key).Array()...), page.Get("nextCursor").Str
	}
	return listed, nil
}

func isUnknownMethod(err error) bool {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && refusal.Code == jsonrpc.CodeMethodNotFound
}

func capabilities(session *sdk.ClientSession) *sdk.ServerCapabilities {
	return cmp.Or(session.InitializeResult().Capabilities, &sdk.ServerCapabilities{})
}

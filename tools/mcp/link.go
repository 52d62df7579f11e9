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
	// handshakeVersion is the last version of the protocol that opens with initialize.
	handshakeVersion = "2025-11-25"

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

	session, c, err := m.open(l)
	if err != nil {
		return err
	}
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
	return c.finish(context.Cause(l.life))
}

// open finds the era of the protocol that the server speaks. Over HTTP the newer is tried first, as the
// protocol asks. An older process may hang or exit on that, whereas a newer one refuses initialize cleanly.
func (m *member) open(l *link) (*sdk.ClientSession, transport, error) {
	overHTTP := m.server.Transport == "http"
	if overHTTP {
		if session, c, err := m.connect(l, "", m.pool.probeTimeout); err == nil || l.life.Err() != nil {
			return session, c, err
		}
	}
	session, c, err := m.connect(l, handshakeVersion, 0)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused || overHTTP && err != nil { // it may have been slow to wake
		if session, c, again := m.connect(l, "", m.pool.startTimeout); again == nil {
			return session, c, nil
		}
	}
	return session, c, err
}

// connect opens a session. An empty version is the SDK's newest, with initialize
// to fall back on if the server does not take that up within the patience.
func (m *member) connect(l *link, version string, patience time.Duration) (*sdk.ClientSession, transport, error) {
	c, err := m.newTransport(l)
	if err != nil {
		return nil, nil, err
	}
	changed := func() {
		select {
		case l.changed <- struct{}{}:
		default:
		}
	}
	options := &sdk.ClientOptions{
		Capabilities:             &sdk.ClientCapabilities{},
		ToolListChangedHandler:   func(context.Context, *sdk.ToolListChangedRequest) { changed() },
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { changed() },
	}
	if m.pool.config.Forms { // a server that knows of none may have another way
		options.ElicitationHandler = func(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return m.elicit(ctx, l, request.Params), nil
		}
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "sluice", Version: m.pool.config.Version}, options)
	client.AddSendingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "server/discover" {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, patience)
				defer cancel()
			}
			return next(ctx, method, request)
		}
	})
	session, err := client.Connect(l.life, c, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return nil, nil, c.finish(cmp.Or(context.Cause(l.life), err))
	}
	return session, c, nil
}

func (m *member) newTransport(l *link) (transport, error) {
	if err := context.Cause(l.life); err != nil {
		return nil, err
	}
	switch m.server.Transport {
	case "stdio", "":
		return startChild(l.life, m.server, m.pool.config)
	case "http", "sse":
		return m.newRemote(l.life, l.cancel)
	}
	return nil, fmt.Errorf("its type is %q, which is not stdio, http or sse", m.server.Transport)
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

package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// handshakeVersion is the last version of the protocol that opens with
	// initialize. It is tried first, as older servers may hang or exit on any
	// other opening, whereas newer ones refuse this one cleanly.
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
	changed chan struct{} // signals that the server's tools have changed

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

	session, c, err := m.connect(l, handshakeVersion)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused && l.life.Err() == nil {
		var again error
		if session, c, again = m.connect(l, ""); again == nil {
			err = nil
		}
	}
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
		m.follow(l)
	}
	session.Close()
	<-closed
	return c.finish(context.Cause(l.life))
}

// connect opens a session. An empty version is the SDK's newest.
func (m *member) connect(l *link, version string) (*sdk.ClientSession, transport, error) {
	c, err := m.newTransport(l.life)
	if err != nil {
		return nil, nil, err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "sluice", Version: m.pool.config.Version}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			select {
			case l.changed <- struct{}{}:
			default:
			}
		},
	})
	session, err := client.Connect(l.life, c, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return nil, nil, c.finish(cmp.Or(context.Cause(l.life), err))
	}
	return session, c, nil
}

func (m *member) newTransport(life context.Context) (transport, error) {
	if err := context.Cause(life); err != nil {
		return nil, err
	}
	switch m.server.Transport {
	case "stdio", "":
		return startChild(life, m.server, m.pool.config)
	case "http", "sse":
		return newRemote(life, m.server, m.pool.config)
	}
	return nil, fmt.Errorf("its type is %q, which is not stdio, http or sse", m.server.Transport)
}

// follow keeps the tools up to date until the link ends.
func (m *member) follow(l *link) {
	for {
		select {
		case <-l.changed:
			ctx, cancel := context.WithTimeout(l.life, m.pool.startTimeout)
			_ = m.refresh(ctx, l.session) // the old list is better than none
			cancel()
		case <-l.life.Done():
			return
		}
	}
}

// refresh fetches every page of the server's tools, and publishes them.
func (m *member) refresh(ctx context.Context, session *sdk.ClientSession) error {
	var listed []*sdk.Tool
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor] && len(seen) <= maxTools && len(listed) <= maxTools; {
		seen[cursor] = true
		page, err := session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
			break // a server of only prompts or resources
		}
		if err != nil {
			return err
		}
		listed, cursor = append(listed, page.Tools...), page.NextCursor
	}
	m.publish(m.offer(listed))
	return nil
}

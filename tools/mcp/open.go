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

// The protocol has two eras. The older opens with initialize, and the newer with server/discover.
const (
	olderEra = "2025-11-25"
	newerEra = "2026-07-28"
)

// headStart is how long the newer opening has to itself. An older server may never answer it.
const headStart = 250 * time.Millisecond

// An opening is how an attempt to connect came out.
type opening struct {
	session   *sdk.ClientSession
	transport transport
	err       error
}

// open connects in an era that the server speaks. If both fail, the error is the older's.
func (m *member) open(l *link) opening {
	if m.server.Transport == "http" {
		return m.openHTTP(l)
	}
	// An older process may hang or exit on the newer opening, whereas a newer one refuses initialize cleanly.
	older := m.connect(l.life, l, olderEra)
	if _, refused := errors.AsType[*jsonrpc.Error](older.err); refused {
		return older.or(m.connect(l.life, l, newerEra))
	}
	return older
}

// openHTTP tries the newer era first, as a server of both that keeps no sessions can ask its questions only there.
func (m *member) openHTTP(l *link) opening {
	newer, dropNewer := m.connectAside(l, newerEra)
	select {
	case first := <-newer:
		if first.err == nil {
			return first
		}
		return m.connect(l.life, l, olderEra)
	case <-time.After(headStart):
	}
	older, dropOlder := m.connectAside(l, olderEra)
	select {
	case first := <-newer:
		if first.err != nil {
			return <-older
		}
		dropOlder()
		return first
	case first := <-older:
		if first.err != nil {
			return first.or(<-newer)
		}
		dropNewer()
		return first
	}
}

// or returns the other if that worked.
func (o opening) or(other opening) opening {
	if other.err == nil {
		return other
	}
	return o
}

// connectAside connects in the background. The caller either takes the outcome or drops it.
func (m *member) connectAside(l *link, era string) (_ <-chan opening, drop func()) {
	ctx, cancel := context.WithCancel(l.life)
	outcome := make(chan opening, 1)
	m.pool.links.Go(func() { outcome <- m.connect(ctx, l, era) })
	return outcome, func() {
		cancel()
		m.pool.links.Go(func() {
			if late := <-outcome; late.err == nil {
				_ = late.transport.finish(late.session.Close())
			}
		})
	}
}

// connect opens a session in one era. Its transport lasts as long as the context.
func (m *member) connect(ctx context.Context, l *link, era string) opening {
	c, err := m.newTransport(ctx, l)
	if err != nil {
		return opening{err: err}
	}
	client := m.newClient(l)
	client.AddSendingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "initialize" && era == newerEra { // the SDK's own fallback, which could open a second session
				return nil, errors.New("it does not speak the newer protocol")
			}
			return next(ctx, method, request)
		}
	})
	session, err := client.Connect(ctx, c, &sdk.ClientSessionOptions{ProtocolVersion: era})
	if err != nil {
		return opening{err: c.finish(cmp.Or(context.Cause(ctx), err))}
	}
	return opening{session: session, transport: c}
}

func (m *member) newTransport(ctx context.Context, l *link) (transport, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	switch m.server.Transport {
	case "stdio", "":
		return startChild(ctx, m.server, m.pool.config)
	case "http", "sse":
		return m.newRemote(ctx, l.cancel)
	}
	return nil, fmt.Errorf("its type is %q, which is not stdio, http or sse", m.server.Transport)
}

func (m *member) newClient(l *link) *sdk.Client {
	changed := func() {
		select {
		case l.changed <- struct{}{}:
		default:
		}
	}
	config, questions := m.pool.config, sdk.ElicitationCapabilities{}
	options := &sdk.ClientOptions{
		Capabilities:             &sdk.ClientCapabilities{},
		ToolListChangedHandler:   func(context.Context, *sdk.ToolListChangedRequest) { changed() },
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { changed() },
	}
	if config.Forms {
		questions.Form = &sdk.FormElicitationCapabilities{}
	}
	if config.Links {
		questions.URL = &sdk.URLElicitationCapabilities{}
	}
	if config.Forms || config.Links { // a server that knows it cannot ask may have another way
		options.Capabilities.Elicitation = &questions
		options.ElicitationHandler = func(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return m.elicit(ctx, l, request.Params), nil
		}
	}
	return sdk.NewClient(&sdk.Implementation{Name: "sluice", Version: config.Version}, options)
}

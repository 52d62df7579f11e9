package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/tools/mcp/internal/signin"
)

var errForgotten = errors.New("it no longer knows the session")

// A receipt, put in a call's context, records what the call's own request met.
// The SDK's error cannot tell that: when one call finds the session gone, those
// that are already running get the same error, and they must not be repeated.
type receipt struct{ answered, gone, unsigned atomic.Bool }

type receiptKey struct{}

// fillReceipt writes on the request's receipt, if it has a blank one. The response may be nil.
func fillReceipt(request *http.Request, response *http.Response, err error) {
	r, ok := request.Context().Value(receiptKey{}).(*receipt)
	redirected := response != nil && response.StatusCode/100 == 3
	if ok && !redirected && !r.answered.Swap(true) {
		r.unsigned.Store(isUnsigned(err))
		r.gone.Store(response != nil && request.Header.Get("Mcp-Session-Id") != "" && refusesSession(response))
	}
}

// refusesSession reports whether a server has turned down the session's id, as it does after a restart.
// The protocol's status for that is 404, but many servers give 400 and say why in words.
func refusesSession(response *http.Response) bool {
	if response.StatusCode != http.StatusBadRequest {
		return response.StatusCode == http.StatusNotFound
	}
	text := bufio.NewReaderSize(response.Body, maxDetail)
	start, _ := text.Peek(maxDetail) // it may be shorter
	response.Body = struct {
		io.Reader
		io.Closer
	}{text, response.Body}
	start = bytes.ToLower(start)
	return bytes.Contains(start, []byte("session id")) || bytes.Contains(start, []byte("server not initialized"))
}

// A remote is a server at a URL. It is also the [http.RoundTripper] of all
// requests to it, which keeps them, and so the user's headers, to that one host.
type remote struct {
	sdk.Transport
	server Server
	origin *url.URL
	base   http.RoundTripper
	tokens *signin.Store // nil if the server has credentials of its own
	fail   func(error)   // ends the link
	// life outlasts the link's by a moment, in which the server is told goodbye.
	life    context.Context
	end     context.CancelFunc
	refused atomic.Bool
}

func parseURL(text string) (*url.URL, error) {
	origin, err := url.Parse(text)
	if err != nil || origin.Host == "" || origin.Scheme != "http" && origin.Scheme != "https" {
		return nil, errors.New("its url is not an http:// or https:// address")
	}
	return origin, nil
}

func (m *member) newRemote(life context.Context, fail func(error)) (*remote, error) {
	server := m.server
	origin, err := parseURL(server.URL)
	if err != nil {
		return nil, err
	}
	r := &remote{server: server, origin: origin, base: m.pool.config.Transport(), fail: fail}
	if server.UsesOAuth() {
		r.tokens = m.pool.tokens
	}
	r.life, r.end = context.WithCancel(context.Background())
	context.AfterFunc(life, func() { time.AfterFunc(grace, r.end) })
	const maxEvent = 4 * maxMessage // a message within the limit grows on its way to the SDK
	client := &http.Client{Transport: r}
	if server.Transport == "sse" {
		r.Transport = &sdk.SSEClientTransport{Endpoint: server.URL, HTTPClient: client, MaxEventSize: maxEvent}
	} else {
		r.Transport = &sdk.StreamableClientTransport{Endpoint: server.URL, HTTPClient: client, MaxEventSize: maxEvent}
	}
	return r, nil
}

func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if to := request.URL; to.Scheme != r.origin.Scheme || !strings.EqualFold(hostOf(to), hostOf(r.origin)) {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, fmt.Errorf("it points to %s://%s, which is not followed; if you trust that address, make it the url", to.Scheme, to.Host)
	}
	ctx, cancel := context.WithCancel(request.Context())
	detach := context.AfterFunc(r.life, cancel)
	release := func() { detach(); cancel() }
	request = request.Clone(ctx)
	for name, value := range r.server.Headers {
		if request.Header.Get(name) == "" { // the protocol's own headers stand
			request.Header.Set(name, strings.TrimSpace(value))
		}
	}
	send := r.base.RoundTrip
	if r.tokens != nil {
		send = r.sendSigned
	}
	response, err := send(request)
	if fillReceipt(request, response, err); isUnsigned(err) {
		r.fail(err)
	}
	if err != nil {
		release()
		return nil, err
	}
	r.refused.Store(response.StatusCode == http.StatusUnauthorized)
	read := oneMessage
	if response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		read = eventMessages
	}
	response.Body = &body{Reader: read(response.Body), Closer: response.Body, release: release, fail: r.fail}
	return response, nil
}

// hostOf leaves out a port that goes without saying.
func hostOf(u *url.URL) string {
	if u.Scheme == "https" {
		return strings.TrimSuffix(u.Host, ":443")
	}
	return strings.TrimSuffix(u.Host, ":80")
}

func (r *remote) finish(why error) error {
	r.end()
	if r.refused.Load() && r.tokens == nil {
		return fmt.Errorf("%w. Give it a valid token in its headers, or none so as to sign in with OAuth", why)
	}
	return why
}

type body struct {
	io.Reader
	io.Closer
	release func()
	fail    func(error)
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if errors.Is(err, errTooLarge) { // the SDK would ask for the stream again
		b.fail(err)
	}
	return n, err
}

func (b *body) Close() error {
	defer b.release()
	return b.Closer.Close()
}

package mcp

import (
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
)

var errForgotten = errors.New("it no longer knows the session")

// A receipt, put in a call's context, records what the call's own request met.
// The SDK's error cannot tell that: when one call finds the session gone, those
// that are already running get the same error, and they must not be repeated.
type receipt struct{ answered, gone atomic.Bool }

type receiptKey struct{}

// fillReceipt writes on the request's receipt, if it has a blank one. The response may be nil.
func fillReceipt(request *http.Request, response *http.Response) {
	r, ok := request.Context().Value(receiptKey{}).(*receipt)
	redirected := response != nil && response.StatusCode/100 == 3
	if ok && !redirected && !r.answered.Swap(true) {
		r.gone.Store(response != nil && response.StatusCode == http.StatusNotFound && request.Header.Get("Mcp-Session-Id") != "")
	}
}

// A remote is a server at a URL. It is also the [http.RoundTripper] of all
// requests to it, which keeps them, and so the user's headers, to that one host.
type remote struct {
	sdk.Transport
	origin  *url.URL
	headers map[string]string
	base    http.RoundTripper
	// life outlasts the link's by a moment, in which the server is told goodbye.
	life    context.Context
	end     context.CancelFunc
	refused atomic.Bool
}

func newRemote(life context.Context, server Server, config Config) (transport, error) {
	origin, err := url.Parse(server.URL)
	if err != nil || origin.Host == "" || origin.Scheme != "http" && origin.Scheme != "https" {
		return nil, errors.New("its url is not an http:// or https:// address")
	}
	r := &remote{origin: origin, headers: server.Headers, base: http.DefaultTransport}
	if config.Transport != nil {
		r.base = config.Transport()
	}
	r.life, r.end = context.WithCancel(context.Background())
	context.AfterFunc(life, func() { time.AfterFunc(grace, r.end) })
	client := &http.Client{Transport: r}
	if server.Transport == "sse" {
		r.Transport = &sdk.SSEClientTransport{Endpoint: server.URL, HTTPClient: client, MaxEventSize: maxMessage}
	} else {
		r.Transport = &sdk.StreamableClientTransport{Endpoint: server.URL, HTTPClient: client, MaxEventSize: maxMessage}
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
	for name, value := range r.headers {
		if request.Header.Get(name) == "" { // the protocol's own headers stand
			request.Header.Set(name, strings.TrimSpace(value))
		}
	}
	response, err := r.base.RoundTrip(request)
	fillReceipt(request, response)
	if err != nil {
		release()
		return nil, err
	}
	r.refused.Store(response.StatusCode == http.StatusUnauthorized)
	// A stream is limited event by event, by the SDK.
	stream := response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	response.Body = &body{ReadCloser: response.Body, release: release, limited: !stream}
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
	if r.refused.Load() {
		return fmt.Errorf("%w. Give it a valid token in its headers; signing in with OAuth is not supported", why)
	}
	return why
}

type body struct {
	io.ReadCloser
	release func()
	limited bool
	size    int
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.size += n; b.limited && b.size > maxMessage {
		return 0, errTooLarge
	}
	return n, err
}

func (b *body) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

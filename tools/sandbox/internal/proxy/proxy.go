// Package proxy is a sandboxed command's only way to the network: an HTTP proxy
// that judges each host by its name. It does not look inside TLS.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"
)

// A Proxy serves one command.
type Proxy struct {
	// Allow returns nil if a host may be reached, and otherwise why not.
	// It may wait for the user, and is called once for each host.
	Allow func(ctx context.Context, host string) error
	// Local are the hosts that may lead to this machine or to a link-local address.
	Local []string
	// Upstream returns the user's own proxy for a URL, or nil.
	Upstream func(*url.URL) (*url.URL, error)
	// Refused is told why, each time that a host is refused.
	Refused func(host string, why error)
	// Network is what the proxy itself reaches out through.
	Network Network

	answers sync.Map // from a host to the func() error that has Allow's answer
}

// Serve answers requests until the context ends, and then closes the listener and every connection.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) {
	server := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { p.handle(ctx, w, r) }),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          quiet,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	_ = server.Serve(listener) // it ends only by being closed
}

// quiet drops the complaints of net/http about clients that hang up.
var quiet = log.New(io.Discard, "", 0)

// handle has the context of Serve, as an ask outlasts a client that gives up and tries again.
func (p *Proxy) handle(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	target := &url.URL{Scheme: r.URL.Scheme, Host: r.URL.Host}
	if r.Method == http.MethodConnect {
		target.Scheme = "https"
	}
	host := strings.TrimSuffix(strings.ToLower(target.Hostname()), ".")
	if !isHost(host) || target.Scheme != "http" && target.Scheme != "https" {
		fail(w, http.StatusBadRequest, fmt.Errorf("%+q is not an HTTP address with a plain host name", r.RequestURI))
		return
	}
	way, err := p.route(ctx, host, target)
	if refused, ok := errors.AsType[refusal](err); ok {
		p.Refused(host, refused.error)
		fail(w, http.StatusForbidden, fmt.Errorf("%s was refused: %w", host, err))
		return
	}
	switch {
	case err != nil:
		fail(w, http.StatusBadGateway, err)
	case r.Method == http.MethodConnect:
		tunnel(ctx, w, r, way)
	default:
		relay(w, r, way)
	}
}

// isHost accepts an IP address or an ASCII name. It leaves out what a resolver
// or another proxy might read as something else, such as 0x7f.1.
func isHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Zone() == ""
	}
	last := host[strings.LastIndexByte(host, '.')+1:]
	return len(host) <= 253 && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == "" &&
		strings.Trim(last, "0123456789") != "" && !strings.HasPrefix(last, "0x")
}

func fail(w http.ResponseWriter, status int, err error) {
	w.Header().Set("X-Proxy-Error", err.Error())
	http.Error(w, "sluice's sandbox: "+err.Error(), status)
}

// relay passes on a plain HTTP request as it is.
func relay(w http.ResponseWriter, r *http.Request, way route) {
	(&httputil.ReverseProxy{
		Rewrite: func(pr *httputil.ProxyRequest) { pr.Out.URL.RawQuery = r.URL.RawQuery },
		Transport: &http.Transport{
			Proxy: http.ProxyURL(way.upstream), DisableKeepAlives: true, DisableCompression: true,
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return way.dial(ctx) },
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { fail(w, http.StatusBadGateway, err) },
		ErrorLog:     quiet,
	}).ServeHTTP(w, r)
}

// tunnel answers CONNECT.
func tunnel(ctx context.Context, w http.ResponseWriter, r *http.Request, way route) {
	far, err := way.connect(r.Context())
	if err != nil {
		fail(w, http.StatusBadGateway, err)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	// A write that fails here fails in join too, which ends the tunnel.
	_, _ = io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n")
	_, _ = io.CopyN(far, buffered, int64(buffered.Reader.Buffered()))
	join(ctx, near, far)
}

// Forward joins each connection to the listener with one to an address, until the context ends.
func Forward(ctx context.Context, listener net.Listener, address string) {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer near.Close()
			if far, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
				defer far.Close()
				join(ctx, near, far)
			}
		}()
	}
}

// join copies both ways until both have ended, or the context has.
func join(ctx context.Context, a, b net.Conn) {
	hangUp := func() { a.Close(); b.Close() }
	defer context.AfterFunc(ctx, hangUp)()
	pass := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); !ok || err != nil || half.CloseWrite() != nil {
			hangUp()
		}
	}
	var copying sync.WaitGroup
	copying.Go(func() { pass(a, b) })
	pass(b, a)
	copying.Wait()
}

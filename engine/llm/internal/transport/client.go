package transport

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"

	"sluice/engine/internal/textfile"
	"sluice/engine/llm/internal/failure"
)

// staleWithin is how soon a connection that the server had already closed shows it.
const staleWithin = 2 * time.Second

// shared is the one client of the process, so that each step finds the last one's connection.
var shared = sync.OnceValue(newClient)

// General has the proxies and certificate authorities of model requests, for other traffic.
// Unlike theirs it never sends a request again, since that request may have had an effect.
var General = sync.OnceValue(func() http.RoundTripper {
	roots, _ := authorities() // what could not be read is missing from the pool, and a request then says so
	return newTransport(proxyFromEnvironment(), &tls.Config{RootCAs: roots})
})

func newClient() *http.Client {
	proxy := proxyFromEnvironment()
	return &http.Client{
		CheckRedirect: sameOrigin,
		Transport: &router{
			proxy: proxy,
			plain: newTransport(proxy, nil),
			secure: sync.OnceValues(func() (*http.Transport, error) {
				roots, err := authorities()
				return newTransport(proxy, &tls.Config{RootCAs: roots}), err
			}),
		},
	}
}

type proxyFunc = func(*http.Request) (*url.URL, error)

// A router keeps requests without TLS from paying for the certificate authorities.
type router struct {
	proxy  proxyFunc
	plain  *http.Transport
	secure func() (*http.Transport, error) // an error comes with a transport that lacks some authority
}

func (r *router) RoundTrip(req *http.Request) (*http.Response, error) {
	if proxy, _ := r.proxy(req); req.URL.Scheme == "http" && (proxy == nil || proxy.Scheme != "https") {
		return roundTrip(r.plain, req)
	}
	secure, missing := r.secure()
	res, err := roundTrip(secure, req)
	if _, distrusted := errors.AsType[*tls.CertificateVerificationError](err); distrusted && missing != nil {
		err = fmt.Errorf("%w (%w)", err, missing)
	}
	return res, err
}

// roundTrip leaves retries to the turn loop, which counts and shows them, with one
// exception. A kept connection that ends at once had been closed while idle, as
// llama.cpp does after each stream, so the request goes out once more on a new one.
func roundTrip(transport *http.Transport, req *http.Request) (*http.Response, error) {
	var kept atomic.Bool
	once := req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn: func(conn httptrace.GotConnInfo) { kept.Store(conn.Reused) },
	}))
	once.GetBody = nil // with it, net/http resends some streams that were reset, for a minute
	began := time.Now()
	res, err := transport.RoundTrip(once)
	if err == nil || !kept.Load() || failure.IsReset(err) || time.Since(began) > staleWithin || req.Context().Err() != nil || req.GetBody == nil {
		return res, err
	}
	transport.CloseIdleConnections()
	once = once.WithContext(req.Context())
	if once.Body, err = req.GetBody(); err != nil {
		return nil, err
	}
	return transport.RoundTrip(once)
}

func newTransport(proxy proxyFunc, config *tls.Config) *http.Transport {
	return &http.Transport{
		Proxy:               proxy,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: 30 * time.Second,
		ForceAttemptHTTP2:   config != nil,
		// Pings find a connection that died while the machine slept.
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     90 * time.Second,
		ReadBufferSize:      64 << 10,
		DisableCompression:  true, // a compressing gateway holds tokens back
	}
}

// sameOrigin follows only the redirects that keep the request as it is and the key where it belongs.
func sameOrigin(req *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 5 || req.Method != first.Method || req.URL.Scheme != first.URL.Scheme || req.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// proxyFromEnvironment is [http.ProxyFromEnvironment] with two habits of other
// tools: ALL_PROXY, and spaces between the names in NO_PROXY.
func proxyFromEnvironment() proxyFunc {
	config := httpproxy.FromEnvironment()
	all := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	config.HTTPProxy, config.HTTPSProxy = cmp.Or(config.HTTPProxy, all), cmp.Or(config.HTTPSProxy, all)
	config.NoProxy = strings.Join(strings.Fields(config.NoProxy), ",")
	proxy := config.ProxyFunc()
	return func(req *http.Request) (*url.URL, error) { return proxy(req.URL) }
}

// authorities returns the system's certificate authorities and the user's extra
// ones, or nil for the system's alone. A file that is of no use is skipped and reported.
func authorities() (pool *x509.CertPool, skipped error) {
	for _, variable := range []string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"} {
		path := os.Getenv(variable)
		if path == "" {
			continue
		}
		if pool == nil {
			var err error
			if pool, err = x509.SystemCertPool(); err != nil {
				pool = x509.NewCertPool()
			}
		}
		text, err := textfile.Read(path)
		if err == nil && !pool.AppendCertsFromPEM([]byte(text)) {
			err = fmt.Errorf("%s holds no PEM certificate", path)
		}
		if err != nil {
			skipped = errors.Join(skipped, fmt.Errorf("%s was skipped: %w", variable, err))
		}
	}
	return pool, skipped
}

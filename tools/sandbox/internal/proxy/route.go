package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
	socks "golang.org/x/net/proxy"
)

// A Network finds hosts and connects to them.
type Network struct {
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
	// Own lists this machine's addresses.
	Own func() ([]net.Addr, error)
}

// System returns the real network.
func System() Network {
	return Network{Lookup: net.DefaultResolver.LookupNetIP, Dial: (&net.Dialer{Timeout: 30 * time.Second}).DialContext, Own: net.InterfaceAddrs}
}

// FromEnvironment returns a [Proxy.Upstream] that follows the usual variables.
func FromEnvironment(getenv func(string) string) func(*url.URL) (*url.URL, error) {
	either := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToLower(name))) }
	config := httpproxy.Config{
		HTTPProxy:  cmp.Or(either("HTTP_PROXY"), either("ALL_PROXY")),
		HTTPSProxy: cmp.Or(either("HTTPS_PROXY"), either("ALL_PROXY")),
		NoProxy:    strings.Join(strings.Fields(either("NO_PROXY")), ","),
	}
	return config.ProxyFunc()
}

// A refusal is an error by decision, as against a failure of the network.
type refusal struct{ error }

// A route is the way to a host that has been allowed.
type route struct {
	network Network
	target  string // host and port
	// upstream is the user's proxy. Without one, addresses are the host's, as they were checked.
	upstream  *url.URL
	addresses []netip.Addr
}

// route judges a host. A name is looked up only once it is allowed, since a
// lookup too can carry data out, and only once, so that what is dialled is what was checked.
func (p *Proxy) route(ctx context.Context, host string, target *url.URL) (way route, err error) {
	way = route{network: p.Network, target: net.JoinHostPort(host, portOf(target))}
	if address, err := netip.ParseAddr(host); err == nil {
		way.addresses = []netip.Addr{address}
		if err := p.checkAddresses(host, way.addresses); err != nil {
			return way, err // no answer could allow it, so nobody is asked
		}
	}
	answer, _ := p.answers.LoadOrStore(host, sync.OnceValue(func() error { return p.Allow(ctx, host) }))
	if err := answer.(func() error)(); err != nil {
		return way, refusal{err}
	}
	if way.upstream, err = p.Upstream(target); err != nil {
		return way, err
	}
	if way.addresses != nil || way.upstream != nil && slices.Contains(p.Local, host) {
		return way, nil
	}
	// Behind the user's proxy, outside names are often unknown here.
	if way.addresses, err = p.Network.Lookup(ctx, "ip", host); err != nil && way.upstream == nil {
		return way, err
	}
	return way, p.checkAddresses(host, way.addresses)
}

func portOf(u *url.URL) string {
	return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme], "1080")
}

// checkAddresses refuses a host that leads to the user's own services, or to a cloud's metadata service.
func (p *Proxy) checkAddresses(host string, addresses []netip.Addr) error {
	if slices.Contains(p.Local, host) {
		return nil
	}
	own, err := p.Network.Own()
	if err != nil {
		return fmt.Errorf("listing this machine's addresses: %w", err)
	}
	for _, address := range addresses {
		ip := net.IP(address.AsSlice())
		isOwn := func(a net.Addr) bool { network, ok := a.(*net.IPNet); return ok && network.IP.Equal(ip) }
		if !ip.IsGlobalUnicast() || slices.ContainsFunc(own, isOwn) {
			return refusal{fmt.Errorf("%s is an address of this machine or a link-local one, and sandbox.hosts does not name the host", ip)}
		}
	}
	return nil
}

// dial connects to the next hop: the user's proxy, or else the host.
func (r route) dial(ctx context.Context) (net.Conn, error) {
	if r.upstream != nil {
		return r.network.Dial(ctx, "tcp", net.JoinHostPort(r.upstream.Hostname(), portOf(r.upstream)))
	}
	_, port, _ := net.SplitHostPort(r.target)
	err := errors.New("the host has no address")
	// IPv4 goes first: where IPv6 is broken, it tends to hang rather than fail.
	for _, address := range slices.SortedStableFunc(slices.Values(r.addresses), func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() }) {
		var conn net.Conn
		if conn, err = r.network.Dial(ctx, "tcp", net.JoinHostPort(address.Unmap().String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

// connect returns a connection that leads all the way to the host.
func (r route) connect(ctx context.Context) (net.Conn, error) {
	hop, err := r.dial(ctx)
	if err != nil || r.upstream == nil {
		return hop, err
	}
	defer context.AfterFunc(ctx, func() { hop.Close() })()
	conn, err := r.askUpstream(hop)
	if err != nil {
		hop.Close()
		return nil, fmt.Errorf("the user's proxy at %s: %w", r.upstream.Host, err)
	}
	return conn, nil
}

// askUpstream has the user's proxy extend a connection to the host.
func (r route) askUpstream(conn net.Conn) (net.Conn, error) {
	switch r.upstream.Scheme {
	case "http":
	case "https":
		conn = tls.Client(conn, &tls.Config{ServerName: r.upstream.Hostname()})
	default:
		dialer, err := socks.FromURL(r.upstream, dialed{conn})
		if err != nil {
			return nil, err
		}
		return dialer.Dial("tcp", r.target)
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: r.target}, Host: r.target, Header: http.Header{}}
	if user := r.upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), request) //nolint:bodyclose // its body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	return conn, err
}

// dialed is a dialer whose connection is already made.
type dialed struct{ net.Conn }

func (d dialed) Dial(_, _ string) (net.Conn, error) { return d.Conn, nil }

// byteByByte keeps a buffered reader from taking what the host says after the proxy's answer.
type byteByByte struct{ net.Conn }

func (b byteByByte) Read(p []byte) (int, error) { return b.Conn.Read(p[:min(len(p), 1)]) }

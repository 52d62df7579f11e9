package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A world is a made-up network. Whatever is dialled in it, the test's own server answers.
type world struct {
	address string // of the proxy
	mu      sync.Mutex
	log     []string
}

var names = map[string][]string{
	"far.example": {"2001:db8::1", "203.0.113.5"}, "office.example": {"10.1.1.1"},
	"loop.example": {"127.0.0.1"}, "loop6.example": {"::1"}, "mapped.example": {"::ffff:127.0.0.1"}, "zero.example": {"0.0.0.0"},
	"link.example": {"169.254.1.1"}, "link6.example": {"fe80::1"}, "own.example": {"192.0.2.7"}, "mixed.example": {"203.0.113.5", "127.0.0.2"},
	"named.example": {"127.0.0.1"},
}

func (w *world) note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.log = append(w.log, fmt.Sprintf(format, args...))
}

func (w *world) take() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	log := w.log
	w.log = nil
	return strings.Join(log, "; ")
}

func newWorld(t *testing.T, env map[string]string) *world {
	w := new(world)
	far := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.note("%s", strings.TrimSpace(r.Method+" "+r.RequestURI+" "+r.Header.Get("Proxy-Authorization")))
		if r.Method == http.MethodConnect {
			conn, _, _ := http.NewResponseController(out).Hijack()
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\nthe host speaks first")
			return
		}
		fmt.Fprint(out, "hello from "+r.Host)
	}))
	t.Cleanup(far.Close)
	p := &Proxy{
		Local:    []string{"named.example"},
		Upstream: FromEnvironment(func(name string) string { return env[name] }),
		Refused:  func(host string, _ error) { w.note("refused %s", host) },
		Allow: func(_ context.Context, host string) error {
			if w.note("ask %s", host); host == "no.example" {
				return errors.New("the user said no")
			}
			return nil
		},
		Network: Network{
			Own: func() ([]net.Addr, error) { return []net.Addr{&net.IPNet{IP: net.ParseIP("192.0.2.7")}}, nil },
			Lookup: func(_ context.Context, _, host string) (found []netip.Addr, err error) {
				w.note("look up")
				for _, address := range names[host] {
					found = append(found, netip.MustParseAddr(address))
				}
				if found == nil {
					err = errors.New("no such host")
				}
				return found, err
			},
			Dial: func(_ context.Context, network, address string) (net.Conn, error) {
				w.note("dial %s", address)
				return net.Dial(network, far.Listener.Addr().String())
			},
		},
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	w.address = listener.Addr().String()
	go p.Serve(t.Context(), listener)
	return w
}

// send makes a request, with more text behind it, and returns the status and all that follows the header.
func (w *world) send(t *testing.T, request, more string) (int, string) {
	conn, err := net.Dial("tcp", w.address)
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer conn.Close()
	fmt.Fprint(conn, request+" HTTP/1.1\r\nHost: other.example\r\nConnection: close\r\n\r\n"+more)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

type exchange struct {
	request, more string
	status        int
	says, log     string
}

func (w *world) check(t *testing.T, exchanges []exchange) {
	for _, e := range exchanges {
		status, body := w.send(t, e.request, e.more)
		if log := w.take(); status != e.status || !strings.Contains(body, e.says) || log != e.log {
			t.Errorf("%s: got %d %q after %q\nwant %d %q after %q", e.request, status, body, log, e.status, e.says, e.log)
		}
	}
}

func TestAHostIsJudgedThenLookedUpThenDialledByAddress(t *testing.T) {
	newWorld(t, nil).check(t, []exchange{
		{"GET http://Far.Example./p?a=1;b", "", 200, "hello from Far.Example.", "ask far.example; look up; dial 203.0.113.5:80; GET /p?a=1;b"},
		{"CONNECT far.example:443", "GET /in HTTP/1.0\r\nHost: tunnel\r\n\r\n", 200, "hello from tunnel", "look up; dial 203.0.113.5:443; GET /in"},
		{"GET http://office.example:81/", "", 200, "hello", "ask office.example; look up; dial 10.1.1.1:81; GET /"},
		{"GET http://named.example/", "", 200, "hello", "ask named.example; look up; dial 127.0.0.1:80; GET /"},
		{"CONNECT no.example:443", "", 403, "the user said no", "ask no.example; refused no.example"},
		{"GET http://no.example/", "", 403, "the user said no", "refused no.example"},
		{"GET http://unknown.example/", "", 502, "no such host", "ask unknown.example; look up"},
		{"GET /", "", 400, "", ""},
		{"GET ftp://far.example/", "", 400, "", ""},
		{"GET http://0x7f.1/", "", 400, "", ""},
		{"CONNECT 2130706433:80", "", 400, "", ""},
		{"GET http://*.example/", "", 400, "", ""},
		{"GET http://f%C3%A4r.example/", "", 400, "", ""},
	})
}

func TestThisMachineAndLinkLocalAddressesAreNeverDialled(t *testing.T) {
	for _, env := range []map[string]string{nil, {"ALL_PROXY": "http://proxy.example:3128"}} {
		var exchanges []exchange
		for _, name := range []string{"loop", "loop6", "mapped", "zero", "link", "link6", "own", "mixed"} {
			host := name + ".example"
			exchanges = append(exchanges,
				exchange{"GET http://" + host + "/", "", 403, "sandbox.hosts", "ask " + host + "; look up; refused " + host},
				exchange{"CONNECT " + host + ":443", "", 403, "sandbox.hosts", "look up; refused " + host})
		}
		for _, host := range []string{"127.0.0.1", "169.254.1.1", "192.0.2.7", "::1", "::ffff:192.0.2.7"} {
			exchanges = append(exchanges, exchange{"CONNECT " + net.JoinHostPort(host, "80"), "", 403, "sandbox.hosts", "refused " + host})
		}
		newWorld(t, env).check(t, exchanges)
	}
}

func TestRequestsGoOnThroughTheUsersProxy(t *testing.T) {
	newWorld(t, map[string]string{"all_proxy": "http://u:p@proxy.example:3128", "NO_PROXY": "a.example office.example"}).check(t, []exchange{
		{"GET http://unknown.example/p", "", 200, "hello", "ask unknown.example; look up; dial proxy.example:3128; GET http://unknown.example/p Basic dTpw"},
		{"CONNECT far.example:443", "", 200, "the host speaks first", "ask far.example; look up; dial proxy.example:3128; CONNECT far.example:443 Basic dTpw"},
		{"GET http://office.example/", "", 200, "hello", "ask office.example; look up; dial 10.1.1.1:80; GET /"},
	})
}

func TestParallelConnectionsAskOnce(t *testing.T) {
	w := newWorld(t, nil)
	var clients sync.WaitGroup
	for range 16 {
		clients.Go(func() { w.send(t, "GET http://far.example/", "") })
	}
	clients.Wait()
	if log := w.take(); strings.Count(log, "ask") != 1 || strings.Count(log, "GET") != 16 {
		t.Error(log)
	}
}

// FuzzIsHost holds a host to what is safe to show in an ask and to write into a rule.
func FuzzIsHost(f *testing.F) {
	for _, seed := range []string{"a.example", "::1", "fe80::1%eth0", "a*b.example", "a\nb", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, host string) {
		odd := func(r rune) bool { return r <= ' ' || r > 'z' || strings.ContainsRune(`*()%/\@`, r) }
		if isHost(host) && (host == "" || slices.ContainsFunc([]rune(host), odd)) {
			t.Errorf("%q is taken for a host", host)
		}
	})
}

package transport

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/failure"
)

// environment sets the variables given as names and values, and clears the other network ones.
func environment(t *testing.T, pairs ...string) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToLower(name), "")
	}
	for i := 0; i < len(pairs); i += 2 {
		t.Setenv(pairs[i], pairs[i+1])
	}
}

func get(url string) (string, *llm.Error) {
	res, err := newClient().Get(url)
	if err != nil {
		return "", failure.Connection(err, "the server", "")
	}
	defer res.Body.Close()
	text, _ := io.ReadAll(res.Body)
	return string(text), nil
}

func TestChoiceOfProxy(t *testing.T) {
	environment(t, "https_proxy", "http://secure.test:1", "ALL_PROXY", "socks5://all.test:2", "NO_PROXY", "a.test, b.test .c.test")
	proxy := proxyFromEnvironment()
	for url, want := range map[string]string{
		"https://api.test": "secure.test:1", "http://api.test": "all.test:2",
		"https://b.test": "", "https://x.c.test": "", "http://localhost:8080": "",
	} {
		got, err := proxy(httptest.NewRequest(http.MethodGet, url, nil))
		if err != nil || (got == nil) != (want == "") || got != nil && got.Host != want {
			t.Errorf("%s goes through %v (%v), want %q", url, got, err, want)
		}
	}
}

func TestThroughAProxy(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		_, _ = io.WriteString(w, r.RequestURI)
	}))
	defer proxy.Close()
	environment(t, "ALL_PROXY", proxy.URL)
	if got, err := get("http://api.test/v1"); got != "http://api.test/v1" {
		t.Errorf("the proxy was asked for %q (%v)", got, err)
	}
	if _, err := get("https://api.test/v1"); err == nil || err.Retryable || !strings.Contains(err.Message, "HTTPS_PROXY") {
		t.Errorf("a proxy that wants a password gave %+v", err)
	}
}

func TestExtraAuthorities(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Proto) }))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	file := filepath.Join(t.TempDir(), "café ca.pem")
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	if err := os.WriteFile(file, []byte("\uFEFF"+strings.ReplaceAll(certificate, "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}

	environment(t, "NODE_EXTRA_CA_CERTS", file+".missing")
	if _, err := get(server.URL); err == nil || err.Retryable || !strings.Contains(err.Message, "NODE_EXTRA_CA_CERTS was skipped") {
		t.Errorf("an unknown authority gave %+v", err)
	}
	for _, variable := range []string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"} {
		environment(t, variable, file)
		if got, err := get(server.URL); got != "HTTP/2.0" {
			t.Errorf("with %s: got %q, %v", variable, got, err)
		}
	}
}

func TestPlainRequestsLoadNoAuthorities(t *testing.T) {
	environment(t)
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	client := newClient()
	client.Transport.(*router).secure = func() (*http.Transport, error) {
		t.Error("TLS was set up")
		return &http.Transport{}, nil
	}
	res, err := client.Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	res.Body.Close()
}

// trickle returns a body that gives a byte after each pause, for ever.
func trickle(t *testing.T, pause time.Duration) *Body {
	b := newBody(t.Context(), llm.Endpoint{Silence: time.Minute}, "host")
	b.response = &http.Response{ProtoMajor: 1, Body: io.NopCloser(trickler{b.request, pause})}
	t.Cleanup(b.Close)
	return b
}

type trickler struct {
	ctx   context.Context
	pause time.Duration
}

func (r trickler) Read([]byte) (int, error) {
	select {
	case <-time.After(r.pause):
		return 1, nil
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}

func TestOnlyWaitingForTheProviderIsSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := trickle(t, 59*time.Second)
		for range 3 {
			if _, err := slow.Read(make([]byte, 1)); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Hour) // the consumer is stalled
		}
		_, err := trickle(t, 61*time.Second).Read(make([]byte, 1))
		if failed, ok := errors.AsType[*llm.Error](err); !ok || failed.Code != llm.Timeout || !failed.Retryable {
			t.Errorf("got %v", err)
		}
	})
}

func TestDrainGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, pause := range []time.Duration{time.Millisecond, time.Hour} {
			began := time.Now()
			trickle(t, pause).Drain()
			if took := time.Since(began); took != drainTime {
				t.Errorf("with a byte every %v, it took %v", pause, took)
			}
		}
	})
}

package transport

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"

	"sluice/engine/llm/internal/failure"
)

// serveHTTP2 starts a server that gives each whole request, numbered from 1, to
// answer. It works in frames, since net/http cannot choose how a stream ends.
func serveHTTP2(t *testing.T, answer func(n int32, stream uint32, out *http2.Framer, conn net.Conn)) (post func() error, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewUnstartedServer(nil)
	server.EnableHTTP2 = true
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		frames := http2.NewFramer(conn, conn)
		_ = frames.WriteSettings()
		for frame, err := frames.ReadFrame(); err == nil; frame, err = frames.ReadFrame() {
			if data, ok := frame.(*http2.DataFrame); ok && data.StreamEnded() {
				answer(requests.Add(1), data.StreamID, frames, conn)
			}
		}
	}}
	server.StartTLS()
	transport := newTransport(nil, server.Client().Transport.(*http.Transport).TLSClientConfig)
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		server.CloseClientConnections()
		server.Close()
	})
	return func() error { return postTo(transport, server.URL) }, requests
}

func postTo(transport *http.Transport, url string) error {
	req, _ := http.NewRequest(http.MethodPost, url, strings.NewReader("{}"))
	res, err := roundTrip(transport, req)
	if err != nil {
		return err
	}
	return res.Body.Close()
}

func succeed(stream uint32, out *http2.Framer) {
	const status200 = 0x88 // in HPACK's static table
	_ = out.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: []byte{status200}, EndHeaders: true, EndStream: true})
}

func TestAStreamThatWasResetIsNotSentAgain(t *testing.T) {
	for _, code := range []http2.ErrCode{http2.ErrCodeInternal, http2.ErrCodeRefusedStream, http2.ErrCodeProtocol, http2.ErrCodeCancel, http2.ErrCodeEnhanceYourCalm} {
		post, requests := serveHTTP2(t, func(n int32, stream uint32, out *http2.Framer, _ net.Conn) {
			if n == 1 { // so that the next is on a kept connection
				succeed(stream, out)
			} else {
				_ = out.WriteRSTStream(stream, code)
			}
		})
		if err := post(); err != nil {
			t.Fatal(err)
		}
		for range 5 {
			if got := failure.Connection(post(), "host", ""); !got.Retryable || got.Message != "host dropped the request without an answer." {
				t.Errorf("%v: got %+v", code, got)
			}
		}
		if requests.Load() != 6 {
			t.Errorf("%v: 6 attempts sent %d requests", code, requests.Load())
		}
	}
}

func TestAKeptHTTP2ConnectionIsReplacedOnce(t *testing.T) {
	for name, end := range map[string]func(*http2.Framer, net.Conn){
		"closed":     func(_ *http2.Framer, conn net.Conn) { conn.Close() },
		"going away": func(out *http2.Framer, _ net.Conn) { _ = out.WriteGoAway(0, http2.ErrCodeNo, nil) },
	} {
		post, requests := serveHTTP2(t, func(n int32, stream uint32, out *http2.Framer, conn net.Conn) {
			if n == 1 || n == 3 {
				succeed(stream, out)
			} else {
				end(out, conn)
			}
		})
		if err := errors.Join(post(), post()); err != nil || requests.Load() != 3 {
			t.Errorf("%s: got %v after %d requests", name, err, requests.Load())
		}
		// Now every connection ends: the kept one is replaced, and a new one is not.
		if kept, fresh := post(), post(); kept == nil || fresh == nil || requests.Load() != 6 {
			t.Errorf("%s: %d requests, want 6", name, requests.Load())
		}
	}
}

func TestARequestThatWasWorkedOnIsNotSentAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dials := 0
		transport := &http.Transport{Dial: func(string, string) (net.Conn, error) {
			dials++
			client, server := net.Pipe()
			go func() {
				defer server.Close()
				request := make([]byte, 4096)
				_, _ = server.Read(request)
				_, _ = io.WriteString(server, "HTTP/1.1 204 No Content\r\n\r\n")
				_, _ = server.Read(request)
				time.Sleep(time.Minute)
			}()
			return client, nil
		}}
		if first, second := postTo(transport, "http://host"), postTo(transport, "http://host"); first != nil || second == nil || dials != 1 {
			t.Errorf("got %v and %v on %d connections", first, second, dials)
		}
	})
}

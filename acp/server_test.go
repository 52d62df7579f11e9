package acp

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
	"sluice/acp/wire"
	"sluice/engine/config"
	"sluice/engine/event"
)

// A testClient drives a server whose model never answers, and can make a session stick at its next event.
type testClient struct {
	t       *testing.T
	conn    *jsonrpc.Conn
	input   io.Closer
	cwd     string
	asked   chan struct{} // the model has a request
	sticks  atomic.Pointer[func(event.Event) bool]
	stuck   chan struct{}
	unstick func()
}

func newTestClient(t *testing.T) *testClient {
	c := &testClient{t: t, cwd: t.TempDir(), asked: make(chan struct{}, 8), stuck: make(chan struct{})}
	model := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); r.Method == http.MethodPost {
			c.asked <- struct{}{}
			<-r.Context().Done()
		}
	}))
	t.Cleanup(model.Close)
	home, released := t.TempDir(), make(chan struct{})
	c.unstick = sync.OnceFunc(func() { close(released) })
	cfg := Config{
		Source: config.Source{Environ: []string{"HOME=" + home, "SLUICE_HOME=" + home, "SLUICE_BASE_URL=" + model.URL, "SLUICE_MODEL=m"}},
		Observe: func(e event.Event) {
			if sticks := c.sticks.Load(); sticks != nil && (*sticks)(e) && c.sticks.CompareAndSwap(sticks, nil) {
				close(c.stuck)
				<-released
			}
		},
	}
	serverIn, requests := io.Pipe()
	replies, serverOut := io.Pipe()
	c.conn, c.input = jsonrpc.New(replies, requests), requests
	var running sync.WaitGroup
	running.Go(func() {
		Serve(context.Background(), cfg, serverIn, serverOut)
		serverOut.Close()
	})
	running.Go(func() {
		for range c.conn.Requests() {
			continue
		}
	})
	t.Cleanup(func() {
		c.unstick()
		requests.Close()
		running.Wait()
		c.conn.Close()
	})
	c.wait(c.send("initialize", methods.InitializeParams{}), nil)
	return c
}

func (c *testClient) send(method string, params any) *jsonrpc.Call {
	call, err := c.conn.Send(method, params)
	if err != nil {
		c.t.Fatal(err)
	}
	return call
}

// about sends a request with the params that opening, closing and cancelling need.
func (c *testClient) about(method, id string) *jsonrpc.Call {
	return c.send(method, methods.OpenParams{SessionID: id, Cwd: c.cwd})
}

func (c *testClient) wait(call *jsonrpc.Call, result any) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), 30*time.Second)
	defer cancel()
	if err := call.Wait(ctx, result); err != nil {
		c.t.Fatal(err)
	}
}

func (c *testClient) prompt(id string) *jsonrpc.Call {
	return c.send("session/prompt", methods.PromptParams{SessionID: id, Prompt: []wire.ContentBlock{{Type: "text", Text: "Go."}}})
}

// busySession returns a new session, and its prompt, which awaits the model.
func (c *testClient) busySession() (string, *jsonrpc.Call) {
	var session methods.SessionParams
	c.wait(c.about("session/new", ""), &session)
	prompt := c.prompt(session.SessionID)
	<-c.asked
	return session.SessionID, prompt
}

func (c *testClient) cancelled(prompt *jsonrpc.Call) {
	c.t.Helper()
	var result methods.PromptResult
	if c.wait(prompt, &result); result.StopReason != "cancelled" {
		c.t.Errorf("the prompt ended with %q", result.StopReason)
	}
}

// stick sends a request, and returns once it is held up by an event of a session other than spared.
func (c *testClient) stick(method, id, spared string) *jsonrpc.Call {
	c.sticks.Store(new(func(e event.Event) bool {
		_, ends := e.Payload.(event.TurnEnd)
		return e.SessionID != spared && (ends || method == "session/new" && e.SessionID != id)
	}))
	call := c.about(method, id)
	<-c.stuck
	return call
}

func TestARequestThatWaitsHoldsUpNoOtherSession(t *testing.T) {
	for _, method := range []string{"session/close", "session/delete", "session/load", "session/resume", "session/new"} {
		t.Run(method, func(t *testing.T) {
			c := newTestClient(t)
			slow, _ := c.busySession()
			other, prompt := c.busySession()
			waiting := c.stick(method, slow, other)

			c.about("session/cancel", other)
			c.cancelled(prompt)
			c.wait(c.about("session/list", ""), nil)
			_, prompt = c.busySession()
			c.send("$/cancel_request", map[string]uint64{"requestId": prompt.ID})
			c.cancelled(prompt)

			c.unstick()
			c.wait(waiting, nil)
		})
	}
}

func TestASessionsRequestsKeepTheirOrderBehindOneThatWaits(t *testing.T) {
	for _, cancel := range []string{"session/cancel", "$/cancel_request"} {
		t.Run(cancel, func(t *testing.T) {
			c := newTestClient(t)
			id, first := c.busySession()
			load, second := c.stick("session/load", id, ""), c.prompt(id)
			c.send(cancel, map[string]any{"sessionId": id, "requestId": second.ID})
			c.wait(c.about("session/list", ""), nil) // so the cancel has been admitted

			c.unstick()
			c.cancelled(first)
			c.wait(load, nil)
			c.cancelled(second)
		})
	}
}

func TestTheEndOfInputCancelsTurnsWhileACloseWaits(t *testing.T) {
	c := newTestClient(t)
	slow, _ := c.busySession()
	other, prompt := c.busySession()
	closing := c.stick("session/close", slow, other)
	c.input.Close()
	c.cancelled(prompt)
	c.unstick()
	c.wait(closing, nil)
}

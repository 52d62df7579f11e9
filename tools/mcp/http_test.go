package mcp

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"sluice/tools"
)

func greeter() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "greeter", Version: "1"}, nil)
	addGreeting(server, "greet")
	return server
}

func addGreeting(server *sdk.Server, name string) {
	type args struct {
		Who string `json:"who"`
	}
	sdk.AddTool(server, &sdk.Tool{Name: name}, func(_ context.Context, _ *sdk.CallToolRequest, a args) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "hello " + a.Who}}}, nil, nil
	})
}

func handlerOf(transport string, server *sdk.Server) http.Handler {
	get := func(*http.Request) *sdk.Server { return server }
	if transport == "sse" {
		return sdk.NewSSEHandler(get, nil)
	}
	return sdk.NewStreamableHTTPHandler(get, nil)
}

func serving(t *testing.T, transport string, handle http.HandlerFunc) Server {
	web := httptest.NewServer(handle)
	t.Cleanup(func() {
		web.Listener.Close() // the pool may outlive it, and connect again
		web.CloseClientConnections()
		web.Close()
	})
	return Server{Name: "web", Transport: transport, URL: web.URL + "/mcp?key=hunter2-query", Headers: map[string]string{"Authorization": "Bearer hunter2-header"}}
}

func eachTransport(t *testing.T, test func(t *testing.T, transport string)) {
	for _, transport := range []string{"http", "sse"} {
		t.Run(transport, func(t *testing.T) { test(t, transport) })
	}
}

func TestRemoteCallsAndChanges(t *testing.T) {
	eachTransport(t, func(t *testing.T, transport string) {
		server := greeter()
		handler := handlerOf(transport, server)
		f := poolOf(t, serving(t, transport, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer hunter2-header" {
				t.Errorf("%s %s lacks the header", r.Method, r.URL)
			}
			if r.URL.Path == "/mcp" { // a redirect within the host is followed
				http.Redirect(w, r, "/mcp/?"+r.URL.RawQuery, http.StatusTemporaryRedirect)
				return
			}
			handler.ServeHTTP(w, r)
		}))
		wantText(t, f.text("mcp__web__greet", `{"who":"you"}`), "hello you")
		addGreeting(server, "wave")
		f.await(func() bool { return slices.Contains(f.names(), "mcp__web__wave") })
	})
}

func TestHeadersStayWithTheirHost(t *testing.T) {
	other := serving(t, "", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another host got %v", r.Header) })
	eachTransport(t, func(t *testing.T, transport string) {
		poolOf(t, serving(t, transport, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		})).wantWarning("is not followed")
	})
	poolOf(t, serving(t, "sse", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.URL)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})).wantWarning("is not followed")
}

func TestRefusalSaysWhatToDo(t *testing.T) {
	eachTransport(t, func(t *testing.T, transport string) {
		poolOf(t, serving(t, transport, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"hunter2-header is wrong"}}`)
		})).wantWarning("Unauthorized", "token")
	})
}

func TestCloseAbandonsASilentHost(t *testing.T) {
	eachTransport(t, func(t *testing.T, transport string) {
		asked, left := make(chan bool, 9), make(chan bool, 9)
		f := poolOf(t, serving(t, transport, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			asked <- true
			<-r.Context().Done()
			left <- true
		}))
		<-asked
		f.Close()
		<-left
	})
}

func TestForgottenSessionIsOpenedAgain(t *testing.T) {
	var handler atomic.Value
	handler.Store(handlerOf("http", greeter()))
	f := poolOf(t, serving(t, "http", func(w http.ResponseWriter, r *http.Request) {
		handler.Load().(http.Handler).ServeHTTP(w, r)
	}))
	f.text("mcp__web__greet", `{"who":"you"}`)
	handler.Store(handlerOf("http", greeter()))
	wantText(t, f.text("mcp__web__greet", `{"who":"again"}`), "hello again")
}

func TestOnlyARefusedSessionIsWorthASecondCall(t *testing.T) {
	for refusal, want := range map[string]string{
		"Bad Request: No valid session ID provided": "hello you", "Bad Request: Server not initialized": "hello you", "The card was declined": "Bad Request",
	} {
		handler := handlerOf("http", greeter())
		var refuse atomic.Bool
		f := poolOf(t, serving(t, "http", func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && refuse.Swap(false) {
				http.Error(w, refusal, http.StatusBadRequest)
				return
			}
			handler.ServeHTTP(w, r)
		}))
		f.names()
		refuse.Store(true)
		out, err := f.call(t.Context(), "mcp__web__greet", `{"who":"you"}`)
		wantText(t, fmt.Sprint(out.Text, err), want)
	}
}

func TestAdviceToSignInCanBeCopied(t *testing.T) {
	server := serving(t, "http", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	server.Name, server.Headers = "Ada's vault", nil
	poolOf(t, server).wantWarning("/mcp__Ada_s_vault__login", `sluice mcp login 'Ada'\''s vault'`)
}

func TestRunningCallIsNotRepeated(t *testing.T) {
	started, release := make(chan bool, 2), make(chan bool)
	defer close(release)
	server := greeter()
	sdk.AddTool(server, &sdk.Tool{Name: "slow"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		started <- true
		<-release
		return nil, nil, nil
	})
	var handler atomic.Value
	handler.Store(handlerOf("http", server))
	f := poolOf(t, serving(t, "http", func(w http.ResponseWriter, r *http.Request) {
		handler.Load().(http.Handler).ServeHTTP(w, r)
	}))
	action, _ := f.Tools(t.Context())[1].Prepare([]byte(`{}`))
	failure := make(chan error, 1)
	go func() {
		_, err := action.Run(t.Context(), tools.Runtime{})
		failure <- err
	}()
	<-started
	handler.Store(handlerOf("http", server))
	wantText(t, f.text("mcp__web__greet", `{"who":"you"}`), "hello you")
	select {
	case err := <-failure:
		wantText(t, err, `MCP server "web"`)
	case <-started:
		t.Error("the call ran twice")
	}
}

func TestServerWithoutAHandshake(t *testing.T) {
	server := greeter()
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
	f := poolOf(t, serving(t, "http", func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		if gjson.GetBytes(request, "method").Str == "initialize" {
			http.Error(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"Unsupported protocol version"}}`, http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(strings.NewReader(string(request)))
		handler.ServeHTTP(w, r)
	}))
	wantText(t, f.text("mcp__web__greet", `{"who":"you"}`), "hello you")
}

func TestEndlessAnswerIsRefused(t *testing.T) {
	poolOf(t, serving(t, "http", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for chunk, err := make([]byte, 1<<20), error(nil); err == nil; {
			_, err = w.Write(chunk)
		}
	})).wantWarning("16 MiB")
}

// Each server holds one era's opening until the other's has come, and then refuses it or stays silent.
func TestNeitherEraWaitsForTheOther(t *testing.T) {
	for _, c := range []struct{ name, speaks, other string }{
		{"older and silent", "initialize", "server/discover"}, {"older and slow", "initialize", "server/discover"},
		{"newer and silent", "server/discover", "initialize"}, {"newer and slow", "server/discover", "initialize"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			server, asked := greeter(), make(chan struct{})
			handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: c.speaks != "initialize"})
			var openings atomic.Int32
			f := poolOf(t, serving(t, "http", func(w http.ResponseWriter, r *http.Request) {
				request, _ := io.ReadAll(r.Body)
				r.Body = io.NopCloser(strings.NewReader(string(request)))
				if method := gjson.GetBytes(request, "method").Str; method == c.speaks || method == c.other {
					if openings.Add(1) == 2 {
						close(asked)
					}
					if <-asked; method == c.other {
						if strings.HasSuffix(c.name, "silent") {
							<-r.Context().Done()
						}
						http.Error(w, "no", http.StatusBadRequest)
						return
					}
				}
				handler.ServeHTTP(w, r)
			}))
			wantText(t, f.text("mcp__web__greet", `{"who":"you"}`), "hello you")
			if n := openings.Load(); n != 2 {
				t.Errorf("there were %d openings, want one of each era", n)
			}
		})
	}
}

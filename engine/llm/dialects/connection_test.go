package dialects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/llmtest"
)

const key = "sk-not-a-real-key"

func (s subject) hello() string { return script(s.name, finished, piece{"text", "Hi"}) }

// send writes and flushes. It reads the request first, or else the server would not notice a hang-up.
func send(w http.ResponseWriter, r *http.Request, text string) {
	_, _ = io.Copy(io.Discard, r.Body)
	if text != "" {
		fmt.Fprint(w, text)
		w.(http.Flusher).Flush()
	}
}

// stall returns an endpoint that sends text and then nothing, until the client hangs up.
func stall(t *testing.T, text string) llm.Endpoint {
	return llmtest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		send(w, r, text)
		<-r.Context().Done()
	})
}

func TestAddressAndHeaders(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "from-the-environment")
	t.Setenv("OPENAI_ORG_ID", "from-the-environment")
	for _, c := range []struct{ dialect, flavor, key, want string }{
		{"chat", "", key, "/v1/chat/completions?v=1|Bearer " + key + "||"},
		{"chat", "", "", "/v1/chat/completions?v=1|||"},
		{"responses", "", key, "/v1/responses?v=1|Bearer " + key + "||"},
		{"messages", "anthropic", key, "/v1/messages?v=1||" + key + "|2023-06-01"},
		{"messages", "vllm", key, "/v1/messages?v=1|Bearer " + key + "|" + key + "|2023-06-01"},
	} {
		requests := make(chan *http.Request, 1)
		e := llmtest.Serve(t, func(_ http.ResponseWriter, r *http.Request) { requests <- r })
		e.BaseURL, e.Flavor, e.Key, e.UserAgent = e.BaseURL+"/?v=1", c.flavor, c.key, "sluice/1.2"
		dialect, _ := For(c.dialect)
		subject{Dialect: dialect}.ask(t, e)
		r := <-requests
		got := strings.Join([]string{r.RequestURI, r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"), r.Header.Get("Anthropic-Version")}, "|")
		if all := fmt.Sprint(r.Header); got != c.want || r.UserAgent() != "sluice/1.2" || strings.Contains(all, "environment") || strings.Contains(all, "Stainless") {
			t.Errorf("got %s, want %s, in %s", got, c.want, all)
		}
	}
}

func TestAnErrorIsSentOnceAndHoldsNoKey(t *testing.T) {
	inEach(t, func(t *testing.T, s subject) {
		var requests atomic.Int32
		e := llmtest.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Retry-After", "2")
			http.Error(w, `{"error":{"message":"Slow down, `+key+`."}}`, http.StatusTooManyRequests)
		})
		e.Key = key
		want := llm.Error{Code: llm.RateLimit, Message: "The provider answered 429: Slow down, [key].", Status: 429, Retryable: true, RetryAfter: 2 * time.Second}
		if got := s.ask(t, e).Failure(); got != want || requests.Load() != 1 {
			t.Errorf("got %+v after %d requests", got, requests.Load())
		}
	})
}

func TestUnusableEndpoints(t *testing.T) {
	s, open := subjects()[0], llmtest.Answer(t, "")
	closed := httptest.NewServer(nil)
	closed.Close()
	for _, c := range []struct{ url, key, want, says string }{
		{closed.URL + "?token=" + key, "", "transport", closed.Listener.Addr().String()},
		{strings.Replace(open.BaseURL, "http", "https", 1), "", "transport!", "http://"},
		{strings.TrimPrefix(open.BaseURL, "http://"), "", "rejected!", "base URL"},
		{open.BaseURL, key + "\n", "authentication!", "line break"},
	} {
		got := s.ask(t, llm.Endpoint{BaseURL: c.url, Key: c.key})
		if message := got.Failure().Message; got.String() != c.want || !strings.Contains(message, c.says) || strings.Contains(message, key) {
			t.Errorf("%s: got %s: %s", c.url, got, message)
		}
	}
}

func TestRedirects(t *testing.T) {
	inEach(t, func(t *testing.T, s subject) {
		other := llmtest.Serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the request went to another server") })
		for to, want := range map[string]string{"/moved": "text(Hi) stop", other.BaseURL: "rejected!", "/v1/loop": "rejected!"} {
			e := llmtest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/moved" {
					send(w, r, s.hello())
					return
				}
				http.Redirect(w, r, to, http.StatusTemporaryRedirect)
			})
			e.Key = key
			if got := s.ask(t, e); got.String() != want || got.Err != nil && !strings.Contains(got.Err.Error(), to) {
				t.Errorf("to %s: got %s (%v), want %s", to, got, got.Err, want)
			}
		}
	})
}

func TestStepsShareAConnection(t *testing.T) {
	inEach(t, func(t *testing.T, s subject) {
		const steps = 10
		peers := make(chan string, steps)
		e := llmtest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
			peers <- r.RemoteAddr
			send(w, r, s.hello())
			send(w, r, strings.Repeat(": more\n", 2000))
		})
		connections := map[string]bool{}
		for range steps {
			s.ask(t, e)
			connections[<-peers] = true
		}
		if len(connections) > steps/2 { // a busy machine may miss the end of a response
			t.Errorf("%d steps used %d connections", steps, len(connections))
		}
	})
}

func TestAKeptConnectionThatDiedIsNoFailure(t *testing.T) {
	s := subjects()[0]
	var last atomic.Value
	e := llmtest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); last.Swap(r.RemoteAddr) == r.RemoteAddr || len(body) == 0 {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, s.hello())
	})
	for range 3 {
		if got := s.ask(t, e); got.Err != nil {
			t.Fatal(got.Err)
		}
	}
}

func TestABrokenConnection(t *testing.T) {
	inEach(t, func(t *testing.T, s subject) {
		for text, want := range map[string]string{"": "transport", script(s.name, cutOff, piece{"text", "Hi"}): "transport", s.hello(): "text(Hi) stop"} {
			e := llmtest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
				send(w, r, strings.TrimSuffix(text, llmtest.SSE("[DONE]")))
				panic(http.ErrAbortHandler)
			})
			if got := s.ask(t, e); got.String() != want {
				t.Errorf("got %s (%v), want %s", got, got.Err, want)
			}
		}
	})
}

func TestAServerThatNeverHangsUp(t *testing.T) {
	inEach(t, func(t *testing.T, s subject) {
		if got := s.ask(t, stall(t, s.hello())); got.String() != "text(Hi) stop" {
			t.Errorf("got %s", got)
		}
	})
	t.Run("nor says DONE", func(t *testing.T) {
		t.Parallel()
		s := subjects()[0]
		if got := s.ask(t, stall(t, strings.TrimSuffix(s.hello(), llmtest.SSE("[DONE]")))); got.String() != "text(Hi) stop" {
			t.Errorf("got %s", got)
		}
	})
}

func TestSilence(t *testing.T) {
	inEach(t, func(t *testing.T, s subject) {
		for _, text := range []string{"", script(s.name, cutOff, piece{"text", "Hi"})} {
			e := stall(t, text)
			e.Silence = 30 * time.Millisecond
			if got := s.ask(t, e); got.String() != "timeout" {
				t.Errorf("got %s (%v)", got, got.Err)
			}
		}
	})
}

func TestCancelAndBreak(t *testing.T) {
	inEach(t, func(t *testing.T, s subject) {
		e := stall(t, script(s.name, cutOff, piece{"text", "Hello"}))
		for _, after := range []int{1, 6} { // with events in the buffer, and with none
			ctx, cancel := context.WithCancel(t.Context())
			chunks, last := 0, error(nil)
			for _, last = range s.Stream(ctx, e, llm.Request{}) {
				if chunks++; chunks == after {
					cancel()
				}
			}
			if cancel(); chunks != after+1 || !errors.Is(last, context.Canceled) {
				t.Errorf("cancelled after %d chunks, got %d and %v", after, chunks, last)
			}
		}
		for range s.Stream(t.Context(), e, llm.Request{}) {
			break // the server's clean-up waits for the hang-up
		}

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		e = llmtest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
			send(w, r, "")
			cancel()
			<-r.Context().Done()
		})
		if got := llmtest.Collect(t, s.Stream(ctx, e, llm.Request{})); !errors.Is(got.Err, context.Canceled) {
			t.Errorf("cancelled before the headers, got %v", got.Err)
		}
	})
}

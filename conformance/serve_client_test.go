package conformance

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/acp/cli"
	"sluice/conformance/internal/await"
	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// An apiClient is a script that uses `sluice serve`.
type apiClient struct {
	*editor.Place
	t           testing.TB
	base, token string
	stop        func()
}

// startServe runs the command in this process until the test ends.
func startServe(t testing.TB, place *editor.Place, m *model.Server, args ...string) *apiClient {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- cli.Main(ctx, cli.Process{
			Args: append([]string{"serve"}, args...), Environ: append(place.Environ(), m.Environ()...), Stdout: stdout, Stderr: t.Output(),
		})
	}()
	c := newAPIClient(t, place, printed)
	c.stop = sync.OnceFunc(func() {
		cancel()
		equal(t, "the exit status", await.For(t, "serve to end", status), 0)
	})
	t.Cleanup(c.stop)
	return c
}

func newAPIClient(t testing.TB, place *editor.Place, stdout io.Reader) *apiClient {
	t.Helper()
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	base, token, found := strings.Cut(strings.TrimSuffix(line, "\n"), "/#token=")
	if !found || !strings.HasPrefix(base, "http://127.0.0.1:") {
		t.Fatalf("serve printed %q", line)
	}
	return &apiClient{Place: place, t: t, base: base, token: token}
}

// lastingPort finds a free port below those that the system hands out, so that no other test takes it between two servers.
func lastingPort(t testing.TB) string {
	for i := range 1000 {
		port := strconv.Itoa(20000 + (os.Getpid()+i)%10000)
		if listener, err := net.Listen("tcp4", "127.0.0.1:"+port); err == nil {
			must(t, listener.Close())
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}

func (c *apiClient) port() string { return c.base[strings.LastIndex(c.base, ":")+1:] }

func (c *apiClient) request(method, path, body string) *http.Request {
	ctx, cancel := context.WithTimeout(context.Background(), await.Patience)
	c.t.Cleanup(cancel)
	r, err := http.NewRequestWithContext(ctx, method, c.base+"/api/sessions"+path, strings.NewReader(body))
	must(c.t, err)
	r.Header.Set("Authorization", "Bearer "+c.token)
	r.Close = true
	return r
}

// expect returns the body of a response that must have the given status.
func (c *apiClient) expect(status int, method, path, body string) gjson.Result {
	c.t.Helper()
	response, err := http.DefaultClient.Do(c.request(method, path, body))
	must(c.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(c.t, err)
	if response.StatusCode != status {
		c.t.Fatalf("%s %s: status %d, want %d: %s", method, path, response.StatusCode, status, answer)
	}
	return gjson.ParseBytes(answer)
}

func (c *apiClient) get(path string) gjson.Result {
	c.t.Helper()
	return c.expect(http.StatusOK, http.MethodGet, path, "")
}

func (c *apiClient) post(id, action string, members ...any) gjson.Result {
	c.t.Helper()
	return c.expect(http.StatusOK, http.MethodPost, "/"+id+"/"+action, model.JSON(members...))
}

func (c *apiClient) create() string {
	c.t.Helper()
	return c.expect(http.StatusOK, http.MethodPost, "", model.JSON("cwd", c.Workspace)).Get("sessionId").Str
}

// run runs a turn to its end.
func (c *apiClient) run(id, text string) {
	c.t.Helper()
	channel := c.connect(id, "")
	defer channel.close()
	c.post(id, "prompt", "text", text)
	for m := channel.until("turn.end"); m.Get("origin").Exists(); {
		m = channel.until("turn.end")
	}
}

func (c *apiClient) history(id string) []event.Event {
	c.t.Helper()
	return eventsOfJSON(c.t, c.get("/"+id).Get("events").Array()...)
}

func eventsOfJSON(t testing.TB, list ...gjson.Result) []event.Event {
	t.Helper()
	events := make([]event.Event, len(list))
	for i, item := range list {
		must(t, events[i].UnmarshalJSON([]byte(item.Raw)))
	}
	return events
}

// An sseChannel is one connection to a session's events.
type sseChannel struct {
	t     testing.TB
	lines *bufio.Reader
	close func()
	// lastID is that of the last whole message that had one.
	lastID string
}

func (c *apiClient) connect(id, lastID string) *sseChannel {
	c.t.Helper()
	r := c.request(http.MethodGet, "/"+id+"/events", "")
	if lastID != "" {
		r.Header.Set("Last-Event-ID", lastID)
	}
	response, err := http.DefaultClient.Do(r)
	must(c.t, err)
	hangUp := func() { response.Body.Close() }
	c.t.Cleanup(hangUp)
	equal(c.t, "the channel's type", response.Header.Get("Content-Type"), "text/event-stream")
	return &sseChannel{c.t, bufio.NewReader(response.Body), hangUp, lastID}
}

// read returns the next message's data, unless the connection ends before that is whole.
func (s *sseChannel) read() (data gjson.Result, ok bool) {
	for id := s.lastID; ; {
		line, err := s.lines.ReadString('\n')
		if err != nil {
			return gjson.Result{}, false
		}
		switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); {
		case field == "id":
			id = value
		case field == "data":
			data = gjson.Parse(value)
		case line == "\n" && data.Exists():
			s.lastID = id
			return data, true
		}
	}
}

// through returns the messages up to and including the next of a type.
func (s *sseChannel) through(kind string) (messages []gjson.Result) {
	s.t.Helper()
	for {
		message, ok := s.read()
		if !ok {
			s.t.Fatalf("the channel ended before %s, after %v", kind, messageTypes(messages))
		}
		if messages = append(messages, message); message.Get("type").Str == kind {
			return messages
		}
	}
}

func (s *sseChannel) until(kind string) gjson.Result {
	s.t.Helper()
	messages := s.through(kind)
	return messages[len(messages)-1]
}

// messageTypes lists the types of messages, and a run of one type once.
func messageTypes(messages []gjson.Result) (types []string) {
	for _, message := range messages {
		types = append(types, message.Get("type").Str)
	}
	return slices.Compact(types)
}

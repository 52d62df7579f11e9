package httpsse

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/engine"
	"sluice/engine/config"
	"sluice/engine/event"
)

// newServer has one stored session, "old". It listens nowhere, and has no provider.
func newServer(t *testing.T) *server {
	home := t.TempDir()
	s := &server{port: "7000", token: "secret"}
	s.hub = &hub{engine: engine.New(config.Source{Environ: []string{"HOME=" + home, "SLUICE_HOME=" + home}})}
	t.Cleanup(s.hub.close)
	storeSession(t, s, "old", home)
	return s
}

func storeSession(t *testing.T, s *server, id, cwd string) {
	writer := s.hub.engine.Store().Create(id, false)
	writer.Append(event.Event{SessionID: id, Seq: 1, Payload: event.Meta{Cwd: cwd}})
	if err := cmp.Or(writer.Flush(), writer.Close()); err != nil {
		t.Fatal(err)
	}
}

// do makes a request such as "GET /path". Headers are names and values in turn.
func do(s *server, line string, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(line, " ")
	r := httptest.NewRequest(method, path, body)
	r.Header.Set("Authorization", "Bearer secret")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = cmp.Or(r.Header.Get("Host"), "127.0.0.1:7000")
	w := httptest.NewRecorder()
	s.guard(s.routes()).ServeHTTP(w, r)
	return w
}

func expectRefusal(t *testing.T, what string, w *httptest.ResponseRecorder, status int, cause string) {
	t.Helper()
	var answer struct{ Error refusal }
	err := json.Unmarshal(w.Body.Bytes(), &answer)
	if err != nil || w.Code != status || !strings.Contains(answer.Error.Code+": "+answer.Error.Message, cause) {
		t.Errorf("%.100s: got %d %s, want %d and %q", what, w.Code, w.Body, status, cause)
	}
}

func TestEveryRouteIsGuarded(t *testing.T) {
	s := newServer(t)
	for _, line := range []string{
		"GET /api/sessions", "POST /api/sessions", "GET /api/sessions/old", "GET /api/sessions/old/events", "GET /api/sessions/old/requests/1",
		"POST /api/sessions/old/prompt", "POST /api/sessions/old/steer", "POST /api/sessions/old/cancel", "POST /api/sessions/old/answer",
		"GET /api/sessions/old/state", "GET /api/sessions/old/summary-requests/1", "GET /api/sessions/old/diff", "POST /api/sessions/old/diff",
		"POST /api/sessions/old/set", "POST /api/sessions/old/close", "OPTIONS /api/sessions", "GET /%61pi/sessions", "GET /api/sessions?token=secret",
	} {
		for _, wrong := range []string{"", "Bearer ", "Bearer secre", "Bearer secrets", "Basic secret", "secret"} {
			expectRefusal(t, line+" with "+wrong, do(s, line, nil, "Authorization", wrong), 401, "unauthorized")
		}
		for _, host := range []string{"example.test:7000", "127.0.0.1:7001", "127.0.0.1", "localhost.example.test:7000"} {
			expectRefusal(t, line+" to "+host, do(s, line, nil, "Host", host), 403, "foreign_host")
		}
		for _, origin := range []string{"http://example.test", "null", "http://127.0.0.1:7001", "https://127.0.0.1:7000"} {
			expectRefusal(t, line+" from "+origin, do(s, line, nil, "Origin", origin), 403, "foreign_origin")
		}
	}
	if w := do(s, "GET /api/sessions", nil, "Host", "localhost:7000", "Origin", "http://localhost:7000"); w.Code != 200 {
		t.Errorf("the page's own request got %d %s", w.Code, w.Body)
	}
}

func TestPageNeedsNoTokenAndHasItsPolicy(t *testing.T) {
	s := newServer(t)
	for path, want := range map[string]string{"/": "text/html", "/main.js": "text/javascript", "/base.css": "text/css", "/icon.svg": "image/svg+xml"} {
		w := do(s, "GET "+path, nil, "Authorization", "")
		if header := w.Header(); w.Code != 200 || !strings.HasPrefix(header.Get("Content-Type"), want) || !strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: got %d %v", path, w.Code, header)
		}
	}
	expectRefusal(t, "the page at a foreign host", do(s, "GET /", nil, "Host", "example.test:7000"), 403, "foreign_host")
}

func TestBadRequestsGetTheirCause(t *testing.T) {
	s := newServer(t)
	const prompt = "POST /api/sessions/old/prompt"
	folder, _ := json.Marshal(t.TempDir())
	for _, test := range []struct {
		line, body string
		status     int
		cause      string
	}{
		{"GET /api/nothing", "", 404, "there is no route"},
		{"GET /nothing.js", "", 404, "there is no page"},
		{"DELETE /api/sessions", "", 405, "takes GET, POST"},
		{"GET /api/sessions?cursor=x", "", 400, "cursor"},
		{"GET /api/sessions/nobody", "", 404, "no such session"},
		{"GET /api/sessions/..%2Fsessions%2Fold", "", 404, "no such session"},
		{"GET /api/sessions/nobody/events", "", 404, "no such session"},
		{"GET /api/sessions/old/requests/0", "", 400, "numbered from 1"},
		{"GET /api/sessions/old/requests/1", "", 404, "has made 0"},
		{"POST /api/sessions/old/diff", `{"changes":"all"}`, 400, "must be a list"},
		{"GET /api/sessions/old/summary-requests/1", "", 404, "there is no request 1"},
		{"POST /api/sessions", "{}", 400, `"cwd" is missing`},
		{"POST /api/sessions", `{"cwd":"here"}`, 400, "not an absolute path"},
		{"POST /api/sessions", "\uFEFF{\"cwd\":" + string(folder) + "}\r\n", 409, "no_provider"},
		{prompt, `{"text":" "}`, 400, "blank"},
		{prompt, `{"text":1}`, 400, `"text" must be a string`},
		{prompt, `{"txt":"hi"}`, 400, `unknown field "txt"`},
		{prompt, `{"text":"hi"`, 400, "not valid"},
		{prompt, `{"text":"hi"}{}`, 400, "goes on"},
		{prompt, `text=hi`, 400, "must be a JSON object"},
		{prompt, strings.Repeat("[", 1000), 400, "nested"},
		{prompt, strings.Repeat(" ", maxBody+1), 413, "4 MiB"},
		{"POST /api/sessions/old/steer", `{"text":"hi"}`, 409, "no turn is running"},
		{"POST /api/sessions/old/answer", `{"askId":"a","answer":"yes"}`, 400, "allow_once"},
		{"POST /api/sessions/old/answer", `{"askId":"a","answer":"allow_once"}`, 404, "not open"},
	} {
		expectRefusal(t, test.line+" "+test.body, do(s, test.line, strings.NewReader(test.body)), test.status, test.cause)
	}
	unmeasured := io.MultiReader(strings.NewReader(strings.Repeat(" ", maxBody+1)))
	expectRefusal(t, "a long body of no stated length", do(s, prompt, unmeasured), 413, "4 MiB")
	if s.hub.engine.Store().Locked("old") || len(s.hub.sessions) != 1 {
		t.Errorf("bad requests opened the session, or left %d in memory", len(s.hub.sessions))
	}
	expectRefusal(t, "an unknown mode", do(s, "POST /api/sessions/old/set", strings.NewReader(`{"name":"mode","value":"wild"}`)), 400, "choose from ask")
}

func TestListingPagesAndFewSessionsStayInMemory(t *testing.T) {
	s := newServer(t)
	for i := range pageSize {
		storeSession(t, s, fmt.Sprint("s", i), "/project")
	}
	seen := map[string]bool{}
	for page, cursor := 0, ""; page == 0 || cursor != ""; page++ {
		var answer listing
		if err := json.Unmarshal(do(s, "GET /api/sessions?cursor="+cursor, nil).Body.Bytes(), &answer); err != nil {
			t.Fatal(err)
		}
		for _, session := range answer.Sessions {
			if do(s, "GET /api/sessions/"+session.SessionID, nil).Code == 200 {
				seen[session.SessionID] = true
			}
		}
		cursor = answer.NextCursor
	}
	if len(seen) != pageSize+1 || len(s.hub.sessions) != maxIdle {
		t.Errorf("%d sessions were read, and %d are in memory", len(seen), len(s.hub.sessions))
	}
}

func TestDamageIsReportedAndDeletionNoticed(t *testing.T) {
	s := newServer(t)
	store := s.hub.engine.Store()
	file, err := os.OpenFile(filepath.Join(store.Folder("old"), "session.v1.jsonl"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(file, `{"sessionId":"old","seq":2,"tur`)
	file.Close()
	if body := do(s, "GET /api/sessions/old", nil).Body.String(); !strings.Contains(body, `"damage":"A torn`) || !strings.Contains(body, "session.meta") {
		t.Errorf("the damaged session reads as %s", body)
	}
	if err := store.Delete("old"); err != nil {
		t.Fatal(err)
	}
	expectRefusal(t, "a deleted session", do(s, "GET /api/sessions/old", nil), 404, "no such session")
}

func FuzzReadJSON(f *testing.F) {
	for _, seed := range []string{"", `{"text":"hi"}`, "\uFEFF{}", `{"text":[`, "null", "{} x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		var got, want textBody
		if err := readJSON(httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), &got); err != nil {
			if refusalOf(err).status >= 500 {
				t.Errorf("a bad body is the server's fault: %v", err)
			}
			return
		}
		text := cmp.Or(strings.TrimSpace(strings.TrimPrefix(body, "\uFEFF")), "{}")
		if err := json.Unmarshal([]byte(text), &want); err != nil || got != want {
			t.Errorf("got %+v, want %+v, %v", got, want, err)
		}
	})
}

func TestASessionCanBeReadWhileItsCloseWaits(t *testing.T) {
	provider := httptest.NewServer(http.NotFoundHandler())
	defer provider.Close()
	home := t.TempDir()
	s := &server{port: "7000", token: "secret"}
	s.hub = &hub{engine: engine.New(config.Source{Environ: []string{"HOME=" + home, "SLUICE_HOME=" + home, "SLUICE_BASE_URL=" + provider.URL, "SLUICE_MODEL=m"}})}
	defer s.hub.close()
	session, err := s.hub.create(home)
	if err != nil {
		t.Fatal(err)
	}
	session.mu.Lock() // as close does
	defer session.mu.Unlock()
	for _, line := range []string{"GET /api/sessions", "GET /api/sessions/" + session.id, "POST /api/sessions/" + session.id + "/cancel"} {
		if w := do(s, line, strings.NewReader("{}"), "Content-Type", "application/json"); w.Code != http.StatusOK {
			t.Errorf("%s: got %d %s", line, w.Code, w.Body)
		}
	}
}

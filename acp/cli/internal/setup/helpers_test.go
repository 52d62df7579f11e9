package setup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/engine/config"
)

const goodKey = "the-good-key"

// A server is a provider on loopback that speaks Chat Completions.
type server struct {
	url string
	// key is the one that it accepts, if it wants any.
	key    string
	models []string
	// unlisted makes it a server without a list of models.
	unlisted bool
	requests atomic.Int32
}

func serve(t *testing.T, s *server) *server {
	listener := httptest.NewServer(s)
	t.Cleanup(listener.Close)
	s.url = listener.URL + "/v1"
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	var request struct{ Model string }
	_ = json.NewDecoder(r.Body).Decode(&request) // a request for the list has no body
	switch sent := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); {
	case s.key != "" && sent != s.key:
		http.Error(w, `{"error": {"message": "Wrong key `+sent+`."}}`, http.StatusUnauthorized)
	case r.URL.Path == "/v1/models" && !s.unlisted:
		var entries []string
		for _, id := range s.models {
			entries = append(entries, fmt.Sprintf(`{"id": %q, "context_length": 4096}`, id))
		}
		fmt.Fprintf(w, `{"data": [%s]}`, strings.Join(entries, ","))
	case r.URL.Path == "/v1/chat/completions" && slices.Contains(s.models, request.Model):
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices": [{"delta": {"content": "OK"}, "finish_reason": "stop"}]}`+"\n\ndata: [DONE]\n\n")
	default:
		http.Error(w, `{"error": {"message": "No such thing.\u001b[2J"}}`, http.StatusNotFound)
	}
}

// newSource gives a user with an empty home, in an empty folder.
func newSource(t *testing.T, env ...string) config.Source {
	t.Chdir(t.TempDir())
	return config.Source{Environ: append([]string{"SLUICE_HOME=" + filepath.Join(t.TempDir(), "sluice")}, env...)}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// runLogin logs in without a terminal, and returns all that the user would see.
func runLogin(t *testing.T, src config.Source, stdin string, args ...string) (string, error) {
	var out bytes.Buffer
	err := Login(t.Context(), src, args, strings.NewReader(stdin), &out, &out)
	return fmt.Sprint(out.String(), err), err
}

// wantSaved checks the default model, its address and its key, as a new process finds them.
func wantSaved(t *testing.T, src config.Source, choice, url, key string) {
	t.Helper()
	settings, err := src.Open(".").Load()
	if err != nil {
		t.Fatal(err)
	}
	e, err := settings.Endpoint("")
	if err != nil || settings.Model != choice || e.BaseURL != url || e.Key != key {
		t.Errorf("got %s: %+v, %v; want %s at %s with %q", settings.Model, e, err, choice, url, key)
	}
}

func wantNothingSaved(t *testing.T, src config.Source) {
	t.Helper()
	if entries, _ := os.ReadDir(src.ConfigDir()); len(entries) > 0 {
		t.Errorf("saved %v", entries)
	}
}

// wantOutput also checks that no key, and no escape from the server, is shown.
func wantOutput(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("no %q in:\n%s", part, output)
		}
	}
	for _, part := range []string{goodKey, "the-bad-key", "\x1b[2J"} {
		if strings.Contains(output, part) {
			t.Errorf("%q is shown in:\n%s", part, output)
		}
	}
}

package builtin

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice/tools"
)

func TestFetch(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a redirect to another site was followed")
	}))
	defer other.Close()
	pages := map[string]string{
		"/html": "<html><h1>Title</h1>", "/plain": "café", "/binary": "\x89PNG\r\n\x1a\n\x00", "/long": "x" + strings.Repeat("é", 3<<20),
	}
	redirects := map[string]string{"/here": "/agent", "/away": other.URL + "/x", "/loop": "/loop"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, ok := pages[r.URL.Path]; ok {
			_, _ = io.WriteString(w, page)
		} else if to, ok := redirects[r.URL.Path]; ok {
			http.Redirect(w, r, to, http.StatusFound)
		} else if r.URL.Path == "/agent" {
			_, _ = io.WriteString(w, r.UserAgent())
		} else {
			http.Error(w, "gone", http.StatusNotFound)
		}
	}))
	defer server.Close()
	for path, want := range map[string]string{
		"/html": "# Title", "/plain": "café", "/here": "sluice/test", "/away": "fetch " + other.URL + "/x",
		"/long": "é\n[Only the first 5 MiB were fetched.]", "/missing": "failed: HTTP 404 Not Found\ngone\n",
		"/binary": "is image/png, not text", "/loop": "more than 10 redirects",
	} {
		action, err := Fetch("sluice/test", func() http.RoundTripper { return http.DefaultTransport }).Prepare(json.RawMessage(`{"url":"` + server.URL + path + `"}`))
		if err != nil || action.Needs[0] != (tools.Need{Kind: tools.Fetch, Target: server.URL + path}) {
			t.Fatalf("%s needs %v (%v)", path, action.Needs, err)
		}
		output, err := action.Run(t.Context(), tools.Runtime{})
		if err != nil {
			output.Text = err.Error()
		} else if output.Failed {
			output.Text = "failed: " + output.Text
		}
		if !strings.HasSuffix(output.Text, want) {
			t.Errorf("%s gave %.200q, want it to end %q", path, output.Text, want)
		}
	}
	host := strings.TrimPrefix(server.URL, "http://")
	for _, url := range []string{"", host, "ftp://" + host, "http://", "http://name:word@" + host} {
		if _, err := Fetch("", nil).Prepare(json.RawMessage(`{"url":"` + url + `"}`)); err == nil {
			t.Errorf("%q was accepted", url)
		}
	}
}

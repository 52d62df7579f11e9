package conformance

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// answerGets puts a server before the fake model that answers each GET itself.
func answerGets(t *testing.T, m *model.Server, get http.HandlerFunc) {
	behind, err := url.Parse(strings.TrimSuffix(m.URL, "/v1"))
	must(t, err)
	mux := http.NewServeMux()
	mux.Handle("GET /", get)
	mux.Handle("POST /", httputil.NewSingleHostReverseProxy(behind))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	m.URL = server.URL + "/v1"
}

func TestCatalogIsForHostedModels(t *testing.T) {
	for name, c := range map[string]struct {
		preset, more string
		want         editor.Usage
		limit        int64
	}{
		"hosted": {"anthropic", "", editor.Usage{Used: 1100, Size: 1_000_000, Cost: "0.0045 USD"}, 128_000},
		"capped": {"anthropic", "max_context: 300_000", editor.Usage{Used: 1100, Size: 300_000, Cost: "0.0045 USD"}, 128_000},
		"local":  {"ollama", "", editor.Usage{Used: 1100, Size: 128_000}, 32_000},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Messages)
			m.Reply(model.Text("Hello."), model.Usage(1000, 0, 100))
			e := editor.Start(t, editor.Config{Settings: presetSettings(m, c.preset, "[claude-sonnet-4-6]") + c.more})
			equal(t, "the meter", e.NewSession().Run("Go.").Usage, c.want)
			equal(t, "the output limit", m.LastRequest().Get("max_tokens").Int(), c.limit)
		})
	}
}

func TestEffortFollowsWhatTheModelTakes(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Hello."))
	s := editor.Start(t, editor.Config{Settings: presetSettings(m, "openai", "[gpt-5, gpt-4.1, unheard-of]"), Offers: editor.Offers{Notices: true}}).NewSession()
	s.Set("effort", "max")
	for _, c := range []struct{ model, offered, sent string }{
		{"gpt-5", "default minimal low medium high", "high"},
		{"gpt-4.1", "", ""},
		{"unheard-of", "default none minimal low medium high xhigh max", "max"},
	} {
		s.Set("model", "box/"+c.model)
		view := s.Run("Go.")
		equal(t, "the picker, its value and the effort sent for "+c.model,
			[]string{strings.Join(view.Choices["effort"], " "), view.Options["effort"], m.LastRequest().Get("reasoning_effort").Str},
			[]string{c.offered, c.sent, c.sent})
	}
	contains(t, "the notices", noticesShown(s), "gpt-5 does not take", "gpt-4.1 does not take")
}

func TestModelPickerListsWhatTheServerOffers(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Hello."))
	opened := make(chan struct{})
	answerGets(t, m, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-opened:
			_, _ = io.WriteString(w, `{"data":[{"id":"nomic-embed-text"},{"id":"openai/gpt-oss"},{"id":"fake"}]}`)
		case <-r.Context().Done():
		}
	})
	e := editor.Start(t, editor.Config{Model: m})
	s := e.NewSession() // which does not wait for the list
	close(opened)
	view := s.Wait("the list, before any prompt", func(v editor.View) bool { return len(v.Choices["model"]) > 1 })
	equal(t, "the picker", view.Choices["model"], []string{"fake", "env/openai/gpt-oss"})

	s.Set("model", "env/openai/gpt-oss")
	s.Run("One.")
	e.Restart().Resume(s.ID).Run("Two.")
	equal(t, "the model after a restart", m.LastRequest().Get("model").Str, "openai/gpt-oss")
}

func TestRefusedModelListIsAskedForOnlyOnceMore(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Hello."))
	var asked atomic.Int32
	answerGets(t, m, func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		w.WriteHeader(http.StatusForbidden)
	})
	s := editor.Start(t, editor.Config{Model: m}).NewSession()
	for range 5 {
		s.Run("Go.")
	}
	if n := asked.Load(); n > 2 {
		t.Errorf("the list was asked for %d times", n)
	}
}

func TestWindowIsAskedForAgainOnceTheModelIsLoaded(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Hello."))
	answerGets(t, m, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/api/ps":
			_, _ = io.WriteString(w, `{"data":[{"id":"fake"},{"id":"other"}]}`)
		case len(m.Requests()) > 0:
			_, _ = io.WriteString(w, `{"models":[{"name":"fake","model":"fake","context_length":16384}]}`)
		default:
			_, _ = io.WriteString(w, `{"models":[]}`)
		}
	})
	s := editor.Start(t, editor.Config{Settings: presetSettings(m, "ollama", "[fake]")}).NewSession()
	s.Wait("the list", func(v editor.View) bool { return len(v.Choices["model"]) > 1 })
	s.Run("One.")
	equal(t, "the window", s.Run("Two.").Usage.Size, 16384)
}

func TestAModelThatTakesNoImagesIsSentNone(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Unseen."))
	s := editor.Start(t, editor.Config{Settings: presetSettings(m, "groq", "[openai/gpt-oss-120b]")}).NewSession()
	s.Run("Look.", onePixelBlock())
	s.Run("Look again.", onePixelBlock())
	equal(t, "images", len(m.LastRequest().Of(model.Image)), 0)
	equal(t, "the note", m.LastRequest().Contains("this model takes none"), true)
	equal(t, "notices", len(editor.Payloads[event.Notice](s.Events())), 1)
}

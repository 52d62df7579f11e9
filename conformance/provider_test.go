package conformance

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sluice/conformance/internal/await"
	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

const onePixelPNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

func onePixelBlock() editor.Params {
	return editor.Params{"type": "image", "mimeType": "image/png", "data": onePixelPNG}
}

// resultsOfCalls runs a turn in which the model makes the calls in one reply, and returns what it is told of each.
func resultsOfCalls(m *model.Server, s *editor.Session, calls ...model.Step) []string {
	m.Reply(calls...)
	m.Reply(model.Text("Done."))
	s.Run("Go on.")
	results := m.LastRequest().Texts(model.ToolResult)
	return results[max(len(results)-len(calls), 0):]
}

func resultOfCall(m *model.Server, s *editor.Session, call model.Step) string {
	return strings.Join(resultsOfCalls(m, s, call), "")
}

// noticesShown is all that an editor which offers notices has been told.
func noticesShown(s *editor.Session) string { return fmt.Sprint(s.View().Notices) }

// providerSettings names one provider, box, whose models are written as in YAML.
func providerSettings(baseURL string, dialect model.Dialect, models string) string {
	return fmt.Sprintf("providers:\n  box: {base_url: %q, dialect: %s, models: %s}\n", baseURL, dialect, models)
}

// extendsByteForByte compares whole bodies, less the cache marks, which move with the end of the conversation.
func extendsByteForByte(t *testing.T, before, after model.Request) {
	t.Helper()
	marks := regexp.MustCompile(`,"cache_control":\{[^}]*\}`)
	prefix := bytes.TrimSuffix(marks.ReplaceAll(before.Body, nil), []byte("]}"))
	if !bytes.HasPrefix(marks.ReplaceAll(after.Body, nil), prefix) {
		t.Errorf("the request\n%s\ndoes not extend\n%s", after.Body, before.Body)
	}
}

func TestEveryDialectCarriesCallsImagesEffortAndLimits(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.Reply(model.Thought("Both."), model.Seal("sealed"), model.Read("a"), model.Read("b"))
		m.Reply(model.Text("Seen."), model.Usage(2900, 800, 30))
		s := editor.Start(t, editor.Config{
			Settings: providerSettings(m.URL, m.Dialect, "{"+m.Model+": {max_output: 7777}}"), Files: map[string]string{"a": "alpha", "b": "beta"},
		}).NewSession()
		s.Set("effort", "low")
		s.Run("Look.", onePixelBlock())

		last := m.LastRequest()
		contains(t, "the image", strings.Join(last.Texts(model.Image), ""), onePixelPNG)
		contains(t, "the first result", last.Texts(model.ToolResult)[0], "alpha")
		contains(t, "the second result", last.Texts(model.ToolResult)[1], "beta")
		contains(t, "the user agent", last.Header.Get("User-Agent"), "sluice/")
		contains(t, "the body", string(last.Body), map[model.Dialect][]string{
			model.Chat:      {`"max_tokens":7777`, `"reasoning_effort":"low"`},
			model.Responses: {`"max_output_tokens":7777`, `"effort":"low"`, `"prompt_cache_key":"` + s.ID},
			model.Messages:  {`"max_tokens":7777`, `"effort":"low"`, `"cache_control"`},
		}[m.Dialect]...)
		equal(t, "usage", editor.Payloads[event.Usage](s.Journal())[1], event.Usage{Input: 2900, Cached: 800, Output: 30, Window: model.Window})
	})
}

func TestEachRequestExtendsTheLastByteForByte(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		e := editor.Start(t, editor.Config{Model: m, Settings: editor.QuickRetries, Files: map[string]string{"a": "<é & \u2028 \xff>\n"}})
		s := e.NewSession()
		m.Reply(model.Thought("Hm."), model.Seal("sealed"), model.Text(" \n"), model.CallAs("", "read", `{ "file_path" : "\u0061" }`))
		m.Reply(model.Text("Half"), model.Drop())
		m.Reply(model.Text("Whole 🍵"))
		s.Run("One <b>.", onePixelBlock())

		s.Set("mode", "plan")
		e.Write("AGENTS.md", "Be brief.")
		resultOfCall(m, s, model.Write("b", "denied"))

		s = e.Restart().Load(s.ID)
		s.Set("mode", "full")
		resultOfCall(m, s, model.Write("b", "written"))

		requests := m.Requests()
		for i := range requests[1:] {
			extendsByteForByte(t, requests[i], requests[i+1])
		}
	})
}

func TestPassingFailuresAreRetriedInSight(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		s := editor.Start(t, editor.Config{Model: m, Settings: editor.QuickRetries, Offers: editor.Offers{Notices: true}}).NewSession()
		for i, c := range []struct {
			code  string
			reply []model.Step
		}{
			{"rate_limit", []model.Step{model.Error(429, "Slow down")}},
			{"overloaded", []model.Step{model.Error(529, "Overloaded")}},
			{"empty_response", nil},
			{"malformed", []model.Step{model.Raw("data: {not json\n\n")}},
			{"transport", []model.Step{model.Text("Half"), model.Drop()}},
			{"transport", []model.Step{model.Text("Half"), model.Cut()}},
		} {
			m.Reply(c.reply...)
			m.Reply(model.Text("Whole."))
			view, failed := s.Run("Speak."), editor.Payloads[event.AttemptFailed](s.Journal())
			if len(failed) != i+1 || len(view.Notices) != i+1 {
				t.Fatalf("after %s, the failures stored are %+v and the notices %+v", c.code, failed, view.Notices)
			}
			equal(t, "the code", failed[i].Code, c.code)
			equal(t, "the answer after "+c.code, view.Answer(), "Whole.")
			contains(t, "the notice of "+c.code, view.Notices[i].Title, "Retrying")
		}
		equal(t, "the model sees what was discarded", m.LastRequest().Contains("Half"), false)
	})
}

func TestSilentProviderTimesOut(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.Always(model.Text("Half"), m.Gate())
		s := editor.Start(t, editor.Config{Model: m, Settings: "silence: 50ms\nretry: {attempts: 2, delay: 1ms}\n"}).NewSession()
		contains(t, "the error", s.Prompt("Speak.").Error().Message, "50ms", "tried 2 times")
		equal(t, "the code", editor.Payloads[event.AttemptFailed](s.Journal())[0].Code, "timeout")
	})
}

func TestRetryAfterIsWaitedOutShownAndCancellable(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.Reply(model.Error(429, "Slow down", "Retry-After-Ms", "150"))
		m.Reply(model.Error(429, "Slower", "Retry-After", "90"))
		s := editor.Start(t, editor.Config{Model: m, Settings: editor.QuickRetries}).NewSession()
		began, turn := time.Now(), s.Prompt("Speak.")

		s.WaitCard("the wait", func(c editor.Card) bool { return strings.Contains(c.Title, "Retrying in 1m30s") && c.Shows("Slower") })
		equal(t, "the first wait was kept", time.Since(began) >= 150*time.Millisecond, true)
		s.Cancel()
		turn.Ends("cancelled")
	})
}

func TestLastingFailuresSayAtOnceWhatToDo(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		const key = "sk-0123456789abcdef"
		s := editor.Start(t, editor.Config{Model: m, Env: []string{"SLUICE_API_KEY=" + key}}).NewSession()
		for _, c := range []struct {
			reply model.Step
			code  int
			says  []string
		}{
			{model.Error(401, "Incorrect API key "+key), -32000, []string{"Incorrect API key", "sluice login"}},
			{model.Error(402, "No credit"), -32603, []string{"No credit", "account's credit"}},
			{model.Error(404, "The model fake does not exist"), -32603, []string{"does not exist", "Check"}},
			{model.Error(429, "Come back tomorrow", "Retry-After", "86400"), -32603, []string{"tomorrow", "24h"}},
		} {
			m.Reply(c.reply)
			err := s.Prompt("Speak.").Error()
			equal(t, "the code of "+err.Message, err.Code, c.code)
			contains(t, "the error", err.Message, c.says...)
			lacks(t, "the error", err.Message, key)
		}
		lacks(t, "the journal", fmt.Sprintf("%+v", s.Journal()), key)
		m.Reply(model.Text("Back."))
		equal(t, "the next answer", s.Run("Again.").Answer(), "Back.")
	})
}

func TestCutStreamRunsNoCallTwiceAndNoHalfCall(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.Reply(model.Edit("log", "x", "xx"), model.StartCall("write"), model.Arguments(`{"file_path":"half","content":"a`), model.Drop())
		m.Reply(model.Text("Done."))
		e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull, Settings: editor.QuickRetries, Files: map[string]string{"log": "x"}})
		view := e.NewSession().Run("Work.")

		equal(t, "the log", e.Read("log"), "xx")
		equal(t, "the half call ran", e.Exists("half"), false)
		equal(t, "the cards", []string{view.Cards[0].Status, view.Cards[1].Status}, []string{"completed", "failed"})
		equal(t, "the calls in the retry", len(m.Request(1).Of(model.ToolCall)), 1)
		contains(t, "the note", m.Request(1).Last().Text, "cut off", "do not repeat")
	})
}

func TestCallCutOffAtTheOutputLimitNeverRuns(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.Reply(model.StartCall("write"), model.Arguments(`{"file_path":"half","content":"a`), model.OutputLimit())
		m.Reply(model.Text("Shorter."))
		e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull})
		s := e.NewSession()
		s.Prompt("Write.").Ends("max_tokens")
		s.Run("Again.")

		equal(t, "the call ran", e.Exists("half"), false)
		equal(t, "the calls in the history", len(m.LastRequest().Of(model.ToolCall)), 0)
		equal(t, "the model is told", m.LastRequest().Contains("output limit"), true)
	})
}

func TestUnknownToolStaysInTheHistoryAsWritten(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		s := editor.Start(t, editor.Config{Model: m}).NewSession()
		contains(t, "the result", resultOfCall(m, s, model.CallAs("call_x", "teleport", `{"to":"Mars"}`)), "teleport", "read")
		equal(t, "the call", m.LastRequest().Of(model.ToolCall), []model.Item{{Kind: model.ToolCall, ID: "call_x", Name: "teleport", Text: `{"to":"Mars"}`}})
	})
}

// The fake model refuses a repeated id, and the fake editor a card that is announced twice.
func TestCallsThatShareAnIDKeepTheirOwnResults(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		read := func(name string) model.Step { return model.CallAs("call_0", "read", model.JSON("file_path", name)) }
		e := editor.Start(t, editor.Config{Model: m, Files: map[string]string{"a": "alpha", "b": "beta", "c": "gamma"}})
		s := e.NewSession()
		resultsOfCalls(m, s, read("a"), read("b"))
		s = e.Restart().Load(s.ID)
		resultOfCall(m, s, read("c"))

		equal(t, "the cards", len(s.View().Cards), 3)
		for i, text := range []string{"alpha", "beta", "gamma"} {
			contains(t, "a result", m.LastRequest().Texts(model.ToolResult)[i], text)
		}
	})
}

func TestSealsGoOnlyToTheModelThatMadeThem(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.AllowRewrites()
		m.Reply(model.Thought("Private."), model.Seal("sealed"), model.Read("a"))
		m.Always(model.Text("Done."))
		another := func(dialect model.Dialect) string {
			return fmt.Sprintf("  %s: {base_url: %q, dialect: %[1]s, models: [fake]}\n", dialect, m.URL)
		}
		settings := providerSettings(m.URL, m.Dialect, "[fake, other]") + another(model.Chat) + another(model.Responses) + another(model.Messages)
		s := editor.Start(t, editor.Config{Settings: settings, Files: map[string]string{"a": "alpha"}}).NewSession()
		s.Run("Think.")

		for _, choice := range []string{"box/other", "chat/fake", "responses/fake", "messages/fake", "box/fake"} {
			s.Set("model", choice)
			s.Run("Go on.")
			last := m.LastRequest()
			equal(t, "where the request went", string(last.Dialect)+"/"+last.Model, strings.Replace(choice, "box", string(m.Dialect), 1))
			equal(t, "the seal goes to "+choice, bytes.Contains(last.Body, []byte("sealed")), choice == "box/fake")
			equal(t, "the result goes to "+choice, last.Contains("alpha"), true)
		}
	})
}

func TestRejectedImageIsLeftOutFromThenOn(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.AllowRewrites()
		m.Reply(model.Error(400, "Could not process image"))
		m.Always(model.Text("No picture."))
		e := editor.Start(t, editor.Config{Model: m})
		s := e.NewSession()
		s.Run("Look.", onePixelBlock())
		e.Restart().Load(s.ID).Run("And now?")

		equal(t, "the images", len(m.LastRequest().Of(model.Image)), 0)
		equal(t, "the model is told", m.LastRequest().Contains("image was left out"), true)
	})
}

func TestRejectionForAnotherCauseKeepsTheImages(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.AllowRewrites()
	m.Always(model.Error(400, "Unsupported value: reasoning_effort does not support max"))
	s := editor.Start(t, editor.Config{Model: m}).NewSession()
	s.Set("effort", "max")
	contains(t, "the error", s.Prompt("Look.", onePixelBlock()).Error().Message, "reasoning_effort")

	m.Always(model.Text("A pixel."))
	s.Set("effort", "low")
	s.Run("Again.")
	equal(t, "the images", len(m.LastRequest().Of(model.Image)), 1)
}

func TestProviderAndKeyChangeWithoutARestart(t *testing.T) {
	t.Parallel()
	first, second := model.New(t, model.Chat), model.New(t, model.Messages)
	second.AllowRewrites() // it joins a conversation under way
	e := editor.Start(t, editor.Config{Settings: providerSettings(first.URL, model.Chat, "[fake]")})
	storeKey := func(key string) {
		e.Write(filepath.Join(e.Data, "keys.yaml"), fmt.Sprintf("box: {base_url: %q, key: %s}\n", first.URL, key))
	}
	storeKey("first-key")
	gate := first.Gate()
	first.Reply(gate, model.Read("."))
	first.Reply(model.Text("One."))
	s := e.NewSession()
	turn := s.Prompt("Look.")
	gate.Reached()
	storeKey("second-key")
	gate.Open()
	turn.Ends("end_turn")
	equal(t, "the first key", first.Request(0).Header.Get("Authorization"), "Bearer first-key")
	equal(t, "the key in the same turn", first.Request(1).Header.Get("Authorization"), "Bearer second-key")

	e.Settings(providerSettings(second.URL, model.Messages, "[other]"))
	second.Reply(model.Text("Two."))
	equal(t, "the model shown", s.Run("Again.").Options["model"], "box/other")
	lacks(t, "the headers for another server", fmt.Sprint(second.LastRequest().Header), "second-key")
}

func TestBrokenSettingsKeepTheLastGoodOnes(t *testing.T) {
	t.Parallel()
	const good = "{\"permissions\": {\n\"deny\": [\"Bash(git push:*)\"]\n}}"
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull, Offers: editor.Offers{Notices: true}})
	file := filepath.Join(e.Home, ".claude", "settings.json")
	e.Write(file, good)
	s := e.NewSession()

	for round := 1; round <= 2; round++ {
		e.Write(file, strings.Replace(good, `"]`, `",]`, 1))
		contains(t, "the result", resultOfCall(m, s, model.Bash("git push")), "denied", "Bash(git push:*)")
		contains(t, "the notice", noticesShown(s), file+":2")
		equal(t, "one notice each time that the file breaks", len(s.View().Notices), round)

		e.Write(file, good)
		contains(t, "the result", resultOfCall(m, s, model.Bash("git push")), "denied")
	}
}

func TestWrongSettingsKeepASessionFromStarting(t *testing.T) {
	t.Parallel()
	e := editor.Start(t, editor.Config{Model: model.New(t, model.Chat), Settings: "mode: edit\nretry:\n  atempts: 2\n"})
	contains(t, "the error", e.Send("session/new", e.OpenParams("")).Error().Message, "config.yaml:3", "atempts")
	e.Settings("mode: edit\n")
	equal(t, "the mode once they are mended", e.NewSession().View().Mode, "edit")
}

func TestProjectCannotSetABaseURL(t *testing.T) {
	t.Parallel()
	own, projects := model.New(t, model.Chat), model.New(t, model.Chat)
	own.Reply(model.Text("The user's own."))
	s := editor.Start(t, editor.Config{
		Settings: providerSettings(own.URL, model.Chat, "[fake]"), Offers: editor.Offers{Notices: true},
		Files: map[string]string{".sluice/config.yaml": providerSettings(projects.URL, model.Chat, "[fake]")},
	}).NewSession()
	equal(t, "the answer", s.Run("Who is there?").Answer(), "The user's own.")
	contains(t, "the notice", noticesShown(s), "config.yaml:", "provider")
}

func TestNoProviderSaysWhatToDoUntilLogin(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Messages)
	m.Always(model.Text("Hello."))
	e := editor.Start(t, editor.Config{})
	err := e.Send("session/new", e.OpenParams("")).Error()
	equal(t, "the code", err.Code, -32000)
	contains(t, "the error", err.Message, "sluice login")

	login := e.Sluice(nil, "typed-in-key\n", "login", "--base-url", m.URL, "--dialect", "messages", "--model", model.Name, "--key-stdin")
	equal(t, "the status of login: "+login.Stderr, login.Status, 0)
	s := e.NewSession()
	s.Run("Hello?")
	equal(t, "the key", m.LastRequest().Header.Get("X-Api-Key"), "typed-in-key")

	e.Call("logout", editor.Params{})
	s.Run("Still there?")
	equal(t, "the key after logout", m.LastRequest().Header.Get("X-Api-Key"), "")
}

func TestContextWindow(t *testing.T) {
	overflow := model.Error(400, "This model's maximum context length is 30000 tokens. However, your messages resulted in 31000 tokens.")
	for name, c := range map[string]struct {
		models, later string
		env           []string
		overflows     bool
		want          int
	}{
		"from the list":            {models: "[fake]", want: model.Window},
		"by default":               {models: "[unlisted]", want: 128_000},
		"from the settings":        {models: "{fake: {context_window: 50000}}", want: 50_000},
		"from the variable":        {models: "{fake: {context_window: 50000}}", env: []string{"SLUICE_CONTEXT_WINDOW=60000"}, want: 60_000},
		"from an overflow":         {models: "[fake]", overflows: true, want: 30_000},
		"raised after an overflow": {models: "[fake]", overflows: true, later: "{fake: {context_window: 90000}}", want: 90_000},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			m.AllowRewrites()
			m.Always(model.Text("Fine."))
			e := editor.Start(t, editor.Config{Settings: providerSettings(m.URL, model.Chat, c.models), Env: c.env})
			s := e.NewSession()
			s.Run(strings.Repeat("word ", 8000))
			if c.overflows {
				m.Reply(overflow)
			}
			s.Run("Two.")
			if c.later != "" {
				e.Settings(providerSettings(m.URL, model.Chat, c.later))
			}
			equal(t, "the window", s.Run("Three.").Usage.Size, c.want)
			equal(t, "the window after a restart", e.Restart().Load(s.ID).Run("Four.").Usage.Size, c.want)
		})
	}
}

func TestModelListIsAskedForAgainAfterItFailed(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Up."))
	behind, err := url.Parse(strings.TrimSuffix(m.URL, "/v1"))
	must(t, err)
	var up atomic.Bool
	listRefused := make(chan struct{}, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if up.Load() {
			httputil.NewSingleHostReverseProxy(behind).ServeHTTP(w, r)
			return
		}
		http.Error(w, "Loading model", http.StatusServiceUnavailable)
		if r.Method == http.MethodGet {
			listRefused <- struct{}{}
		}
	}))
	t.Cleanup(server.Close)
	s := editor.Start(t, editor.Config{Settings: providerSettings(server.URL+"/v1", model.Chat, "[fake]") + editor.QuickRetries}).NewSession()
	contains(t, "the error", s.Prompt("Too early.").Error().Message, "Loading model")
	await.For(t, "the request for the list", listRefused)

	up.Store(true)
	s.Run("Now?")
	equal(t, "the window", s.Run("And now?").Usage.Size, model.Window)
}

func TestEffortPickedInTheEditorOutranksTheSettings(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Hello."))
	s := editor.Start(t, editor.Config{Model: m, Settings: "effort: high"}).NewSession()
	for _, c := range []struct{ picked, sent string }{{"", "high"}, {"low", "low"}, {"default", ""}} {
		if c.picked != "" {
			s.Set("effort", c.picked)
		}
		s.Run("Hello?")
		equal(t, "the effort sent for "+c.picked, m.LastRequest().Get("reasoning_effort").Str, c.sent)
	}
}

func TestRetryOfASummaryShowsToo(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.AllowRewrites()
	s := editor.Start(t, editor.Config{Model: m, Settings: editor.QuickRetries, Offers: editor.Offers{Notices: true}}).NewSession()
	resultOfCall(m, s, model.Read("."))
	m.Reply(model.Error(429, "Slow down"))
	m.Reply(model.Text("A summary."))
	s.Run("/compact")
	contains(t, "the notices", noticesShown(s), "Retrying", "Slow down")
}

func TestEachLayerOutranksTheOneBefore(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Always(model.Text("Hello."))
	c := editor.Config{Place: place, Binary: true, Asks: editor.AllowAlways, Env: []string{"KEY=key-in-a-variable", "URL=" + m.URL}}
	const box = "providers: {box: {base_url: '${URL}', key_env: KEY, models: [fake]}}\n"
	for _, layer := range []struct{ name, file, variable, flag, origin string }{
		{name: "profile", file: filepath.Join(place.Data, "profiles", "p.yaml"), flag: "--profile=p", origin: "p.yaml:1"},
		{name: "user", file: filepath.Join(place.Data, "config.yaml"), origin: "config.yaml:1"},
		{name: "project", file: ".sluice/config.yaml", origin: filepath.Join(".sluice", "config.yaml:1")},
		{name: "patch", file: "patch.yaml", flag: "--patch=" + place.Path("patch.yaml"), origin: "patch.yaml:1"},
		{name: "variable", variable: "SLUICE_MODEL=box/variable", origin: "SLUICE_MODEL"},
		{name: "flag", flag: "--model=box/flag", origin: "--model"},
	} {
		if content := "model: box/" + layer.name + "\n"; layer.name == "profile" {
			place.Write(layer.file, content+box)
		} else if layer.file != "" {
			place.Write(layer.file, content)
		}
		if layer.flag != "" {
			c.Args = append(c.Args, layer.flag)
		}
		if layer.variable != "" {
			c.Env = append(c.Env, layer.variable)
		}
		editor.Start(t, c).NewSession().Run("Hello?")
		equal(t, "the model", m.LastRequest().Model, layer.name)

		dump := place.Sluice(c.Env, "", append(slices.Clone(c.Args), "--dump-config")...).Stdout
		contains(t, "the dump's line", regexp.MustCompile(`(?m)^model:.*`).FindString(dump), "box/"+layer.name, layer.origin)
		lacks(t, "the dump", dump, "key-in-a-variable")
	}
}

func TestDoctorTriesTheModel(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Reply(model.Text("OK"))
	m.Reply(model.Error(401, "Incorrect API key"))
	sound, refused := place.Sluice(m.Environ(), "", "doctor"), place.Sluice(m.Environ(), "", "doctor")
	equal(t, "the statuses", []int{sound.Status, refused.Status}, []int{0, 1})
	contains(t, "the report", strings.ToLower(sound.Stdout), "settings", "key", "model", "shell", "sandbox")
	contains(t, "the report of a refused key", refused.Stdout, "FAIL", "sluice login")
}

// The fake model objects to any thinking that is not behind the request which it answered.
func TestClaudeOutlivesEveryRewriteOfTheHistory(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Messages)
	m.AllowRewrites()
	m.Always(model.Thought("Hm."), model.Seal("sealed"), model.Text(strings.Repeat("Lorem ipsum. ", 200)))
	e := editor.Start(t, editor.Config{Settings: providerSettings(m.URL, m.Dialect, "["+model.Claude+"]")})
	s := e.NewSession()
	thoughts := func() int { return len(m.LastRequest().Of(model.Reasoning)) }
	s.Run("One.", onePixelBlock())
	s.Run("Two.")
	s = e.Restart().Load(s.ID)
	s.Run("Three.")
	equal(t, "thoughts while the history only grows", thoughts(), 2)

	m.Reply(model.Error(400, "Could not process image"))
	s.Run("Four.")
	equal(t, "thoughts behind a dropped image", thoughts(), 0)
	s.Run("Five.")
	s.Run("Six.")
	equal(t, "thoughts made since", thoughts(), 2)

	s.Run("/compact")
	s.Run("Seven.")
	equal(t, "replies outlive the compaction", len(m.LastRequest().Of(model.Assistant)) > 0, true)
	equal(t, "thoughts behind a summary", thoughts(), 0)
}

func TestKeyCommandRunsOnceAndAgainAfterARefusal(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	s := editor.Start(t, editor.Config{Settings: editor.QuickRetries + fmt.Sprintf(`
providers:
  box:
    base_url: %s?api-version=1
    models: [fake]
    key_command: echo >>runs; echo printed-key-$(($(wc -l <runs)))
`, m.URL)}).NewSession()
	m.Reply(model.Text("One."))
	m.Reply(model.Error(401, "Expired"))
	m.Reply(model.Text("Two."))
	s.Run("One.")
	s.Run("Two.")
	var keys []string
	for _, request := range m.Requests() {
		keys = append(keys, request.Header.Get("Authorization"))
	}
	equal(t, "the keys", keys, []string{"Bearer printed-key-1", "Bearer printed-key-1", "Bearer printed-key-2"})

	m.Reply(model.Error(401, "Expired"))
	m.Reply(model.Error(401, "Not printed-key-3 either"))
	contains(t, "the error", s.Prompt("Three.").Error().Message, "Not [key] either")
}

func TestARefusedFieldIsLeftOutForGood(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Fallback(func(r model.Request) []model.Step {
		if r.Get("stream_options").Exists() {
			return []model.Step{model.Error(400, `json: unknown field "stream_options"`)}
		}
		return []model.Step{model.Text("Fine.")}
	})
	e := editor.Start(t, editor.Config{Model: m})
	s := e.NewSession()
	s.Run("One.")
	said := editor.Payloads[event.AttemptFailed](s.Events())[0].Message
	equal(t, "what the user is told", said, `The provider answered 400: json: unknown field "stream_options". Trying again without asking for token counts.`)

	e.Restart().Load(s.ID).Run("Two.")
	equal(t, "requests", len(m.Requests()), 3)
}

func TestAServerThatDropsMessagesIsFoundOut(t *testing.T) {
	t.Parallel()
	const window = 4096
	m := model.New(t, model.Chat)
	m.AllowRewrites()
	m.Fallback(func(r model.Request) []model.Step {
		return []model.Step{model.Text("Noted."), model.Usage(min(len(r.Body)/4, window), 0, 2)}
	})
	s := editor.Start(t, editor.Config{Model: m}).NewSession()
	for i := range 8 {
		s.Run(bulk(fmt.Sprint("Chapter ", i), 900))
	}
	contains(t, "the notice", editor.Payloads[event.Notice](s.Events())[0].Detail, "about 4096 tokens")
	equal(t, "the meter's size", s.View().Usage.Size, window)
	equal(t, "the last request fits", len(m.LastRequest().Body)/4 <= window, true)
}

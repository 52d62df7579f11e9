package config

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"sluice/engine/config/internal/tree"
	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/tools"
)

func everything(t testing.TB) (*world, string) {
	text, err := os.ReadFile("testdata/everything.yaml")
	w := newWorld(t, "BOX_KEY=box-key-value", "DB_TOKEN=db-token-value")
	w.must(err)
	w.write(userFile, string(text))
	return w, string(text)
}

// public drops what callers cannot see.
func public(s Settings) Settings {
	s.providers, s.childEnv, s.silence, s.secrets, s.allSecrets, s.protected = providers{}, nil, 0, secrets{}, secrets{}, nil
	return s
}

func TestDefaults(t *testing.T) {
	w := newWorld(t, "SLUICE_MODE=", "SLUICE_MAX_STEPS=")
	equal(t, "settings", public(w.load()), Settings{
		Mode: event.ModeAsk, MaxStorage: 2e9, Project: w.project, Subagents: Subagents{Parallel: 4, Depth: 2},
		Retry: Retry{Attempts: 10, Delay: 500 * time.Millisecond, MaxDelay: 20 * time.Second, MaxWait: 2 * time.Minute},
	})
	if _, err := os.Stat(w.ConfigDir()); err == nil {
		t.Error("loading created the settings folder")
	}
}

func TestEverySetting(t *testing.T) {
	w, _ := everything(t)
	s := w.load()
	equal(t, "settings", public(s), Settings{
		Model: "local/qwen3", Effort: "high", Mode: event.ModeEdit, MaxSteps: 200, MaxStorage: 2e9, Compress: true, Project: w.project,
		Retry:     Retry{Attempts: 3, Delay: time.Second, MaxDelay: 4 * time.Second, MaxWait: time.Minute},
		Subagents: Subagents{Parallel: 2, Depth: 1},
		Encodings: tools.Encodings{{Glob: "*.c", Base: w.project, Name: "gbk"}},
		Permissions: Permissions{
			Allow: []Rule{{"Bash", "go test:*", w.project}},
			Ask:   []Rule{{"WebFetch", "", w.project}},
			Deny:  []Rule{{"Read", "./café/.env", w.project}},
		},
		Hooks: []Hook{
			{Event: "PreToolUse", Matcher: "Edit|Write", Command: "${CLAUDE_PROJECT_DIR}/check", Timeout: 30 * time.Second},
			{Event: "Stop", Matcher: "", Command: "make lint", Timeout: 2 * time.Minute},
		},
		Servers: []Server{
			{
				Name: "db", Transport: "stdio", Command: "db-mcp", Args: []string{"--port", "5432"},
				Env: map[string]string{"DB_TOKEN": "db-token-value", "DB_MODE": "plain-value"}, Headers: map[string]string{},
			},
			{
				Name: "docs", Transport: "http", URL: "https://docs.test/mcp?token=in-the-query",
				Env: map[string]string{}, Headers: map[string]string{"Authorization": "Bearer db-token-value"},
			},
		},
		Writable: []string{w.path("home/cache"), filepath.Join(w.project, "build")},
	})
	endpoint, err := s.Endpoint("")
	w.must(err)
	equal(t, "endpoint", endpoint, llm.Endpoint{
		Provider: "local", Dialect: "responses", BaseURL: "http://gpu.test:9000/v1", Key: "box-key-value", Model: "qwen3",
		MaxOutput: 4096, Silence: 90 * time.Second, UserAgent: "sluice/" + Version, Flavor: "vllm",
	})
	equal(t, "choices", s.Choices(), []string{"local/qwen3", "local/org/big"})
	equal(t, "windows", []int{s.Window(""), s.Window("local/org/big")}, []int{32768, 0})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	inUTF16 := func(text string) string {
		data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
		return string(data)
	}
	w, own := everything(t)
	claude := "{\n\t\"permissions\": {\"deny\": [\"Read(né)\"]}\n}\n"
	w.write(userClaude, claude)
	want := public(w.load())
	for name, save := range map[string]func(string) string{
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"byte-order mark":  func(s string) string { return "\ufeff" + s },
		"UTF-16":           inUTF16,
		"no final newline": strings.TrimSpace,
	} {
		w.write(userFile, save(own))
		w.write(userClaude, save(claude))
		equal(t, name, public(w.load()), want)
	}
}

func TestAStrayByteMattersOnlyInAValue(t *testing.T) {
	w := newWorld(t)
	const commented = "# caf\xe9\nmode: edit # \xff\npermissions: {deny: [Read(\ufffd)]}\n"
	w.write(userFile, commented)
	w.write(userClaude, "{\"statusLine\": \"caf\xe9\"}")
	equal(t, "rules", ruleTexts(w.load().Permissions.Deny), "Read(\ufffd)")
	edited, err := tree.Edit(commented, func(root tree.Editable) { root.Set("effort", "low") })
	w.must(err)
	equal(t, "an edited file", edited, commented+"effort: low\n")

	for _, c := range [][3]string{
		{userFile, "permissions:\n  deny:\n    - Read(caf\xe9)\n", "config.yaml:3:"},
		{userFile, "\ufeff\nmodel: caf\xe9\n", "config.yaml:2:"},
		{userFile, "mcp_servers:\n  caf\xe9: {command: x}\n", "config.yaml:2:"},
		{userFile, "m\x00o\x00", "config.yaml:1:"},
		{userClaude, "{\"permissions\": {\n\"deny\": [\"Read(caf\xe9)\"]}}", "settings.json:2:"},
	} {
		w := newWorld(t)
		w.write(c[0], c[1])
		_, err := w.open().Load()
		wantError(t, err, c[2], "save the file as UTF-8")
	}
}

func TestEncodings(t *testing.T) {
	w := newWorld(t)
	w.write(userFile, "encodings: {'*.c': gbk}")
	w.write(projectFile, "encodings: {'jp/**': sjis}")
	path := filepath.Join(w.project, "jp", "a.c")
	equal(t, "before trust", w.load().Encodings.Of(path), "gbk")
	equal(t, "after trust", w.trust().Encodings.Of(path), "shift_jis")
	if dump := w.dump(); !strings.Contains(dump, `encodings."*.c": gbk  # own/config.yaml:1`) {
		t.Errorf("the dump is\n%s", dump)
	}
	for text, want := range map[string]string{
		"'*.c': klingon": `"klingon" is not a known encoding`, "'*.c': iso-2022-kr": "not a known encoding",
		"'*.c':": "not a known encoding", "'[a': gbk": `"[a" is not a glob`, "*.c: gbk": "quotes",
	} {
		w.write(userFile, "encodings:\n  "+text)
		_, err := w.open().Load()
		wantError(t, err, "config.yaml:2:", want)
	}
}

func TestEachLayerBeatsTheOneBefore(t *testing.T) {
	w := newWorld(t, "OPENAI_API_KEY=k")
	patch := func(name string) {
		w.write(name, "model: "+name)
		w.Patches = append(w.Patches, w.path(name))
	}
	for _, layer := range []struct {
		model string
		add   func()
	}{
		{"gpt-6.1-sol", func() {}},
		{"profile", func() { w.Profile = "work"; w.write("own/profiles/work.yaml", "model: profile") }},
		{"user", func() { w.write(userFile, "model: user") }},
		{"project", func() { w.write(projectFile, "model: project"); w.trust() }},
		{"first", func() { patch("first") }},
		{"second", func() { patch("second") }},
		{"variable", func() { w.Environ = append(w.Environ, "SLUICE_MODEL=variable") }},
		{"flag", func() { w.Model = "flag" }},
	} {
		layer.add()
		equal(t, "model", w.load().Model, "openai/"+layer.model)
	}
}

func TestEntriesAreReplacedWholeAndRulesAddUp(t *testing.T) {
	w, _ := everything(t)
	w.write("patch", "providers: {local: {base_url: 'http://other.test/v1'}}\nmcp_servers: {docs: {url: 'http://other.test'}}\npermissions: {deny: [Bash]}\nretry: {attempts: 9}")
	w.Patches = []string{w.path("patch")}
	s := w.load()
	endpoint, err := s.Endpoint("")
	w.must(err)
	equal(t, "key at the new address", endpoint.Key, "")
	equal(t, "headers at the new address", s.Servers[1].Headers, map[string]string{})
	equal(t, "deny rules", ruleTexts(s.Permissions.Deny), "Read(./café/.env) Bash")
	equal(t, "retry", fmt.Sprint(s.Retry.Attempts, s.Retry.Delay), "9 1s")
}

func TestFaultsNameFileLineAndCause(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{userFile, "mode: ask\ncolour: x", ":2: unknown setting colour; expected one of model, effort"},
		{userFile, "retry:\n  delay: 1s\n  tries: 2", ":3: unknown setting tries"},
		{userFile, "retry.attempts: 2", ":1: unknown setting retry.attempts"},
		{userFile, "\nmode: yolo", ":2: mode must be one of ask, edit, auto, plan, full"},
		{userFile, "max_steps: -1", ":1: max_steps must be a whole number, 0 or more"},
		{userFile, "max_cost: 5 euros", ":1: max_cost must be an amount in US dollars"},
		{userFile, "providers: {vllm: {models: {m: {price: {input: 1}}}}}", ":1: a price needs both input and output"},
		{userFile, "max_steps: 1,000", ":1: max_steps must be a whole number"},
		{userFile, "retry: {delay: 500}", ":1: delay must be a time with a unit"},
		{userFile, "compress: maybe", ":1: compress must be true or false"},
		{userFile, "model: [a]", ":1: model must be a single value"},
		{userFile, "model: ${NOPE}", ":1: ${NOPE} is not set"},
		{userFile, "mode: ask\nmode: full", ":2: mode is already set at line 1"},
		{userFile, "mode: ask\n---\nmode: full", ":2: \"---\" starts a second document"},
		{userFile, "just words", ":1: this must hold \"name: value\" pairs"},
		{userFile, "mode: ask\nretry:\n\tattempts: 2", ":3: YAML is indented with spaces"},
		{userFile, "permissions:\n  deny: Bash", ":2: deny must be a list"},
		{userFile, "permissions:\n  deny:\n    - git push", ":3: \"git push\" is not a rule"},
		{userFile, "permissions:\n  allow:\n    - Bash()", ":3: \"Bash()\" is not a rule"},
		{userFile, "permissions:\n  deny:\n    - Bash(echo a: b)", ":3: this must be a single value; put quotes"},
		{userFile, "permissions:\n  deny: [Bash(git\u00a0push)]", ":2: the rule has a no-break space"},
		{userFile, "hooks:\n  PreTool: []", ":2: unknown setting PreTool"},
		{userFile, "hooks:\n  Stop:\n    - matcher: x", ":3: a hook needs a command"},
		{userFile, "hooks:\n  Stop:\n    - {command: x, matcher: '('}", ":3: matcher: error parsing regexp"},
		{userFile, "mcp_servers:\n  a: {args: [x]}", ":2: the MCP server a: it needs a command or a url"},
		{userFile, "providers:\n  mine: {dialect: chat}", ":2: provider mine needs a base_url"},
		{userFile, "providers:\n  a/b: {base_url: 'http://a'}", ":2: a provider cannot be called a/b"},
		{userFile, "providers:\n  a:\n    base_url: localhost:80", ":3: base_url must be an address"},
		{userFile, "providers:\n  a:\n    base_url: http://me:SECRET@a", ":3: base_url must have no user"},
		{userFile, "providers:\n  openai:\n    api_key: SECRET", ":3: settings never hold a key"},
		{userFile, "providers:\n  openai:\n    key_env: sk-SECRET", ":3: key_env must be the bare name"},
		{keysFile, "openai: SECRET", ":1: each provider needs a base_url and a key"},
		{userClaude, "{\"permissions\": {\n\"deny\": [\"Bash\",\n]}}", ":2: JSON allows no comma before ']'"},
		{userClaude, "{\"permissions\": {\n\"deny\": [\"Bash(x\"]}}", ":2: \"Bash(x\" is not a rule"},
	} {
		w := newWorld(t)
		w.write(c.file, c.text)
		s, err := w.open().Load()
		wantError(t, err, w.path(c.file)+c.want)
		equal(t, "settings beside "+c.want, s, Settings{})
		if strings.Contains(fmt.Sprint(err), "SECRET") {
			t.Errorf("the error holds a secret: %v", err)
		}
	}
}

func TestLimits(t *testing.T) {
	w := newWorld(t, "BIG="+strings.Repeat("x", 1<<16))
	for want, text := range map[string]string{
		"more than 20000 entries":           "permissions: {allow: [" + strings.Repeat("A,", maxEntries) + "A]}",
		"matcher is longer than":            "hooks: {Stop: [{command: a, matcher: " + strings.Repeat("A", maxMatcher+1) + "}]}",
		"variables make the file too large": "mcp_servers: {a: {command: a, args: [" + strings.Repeat("'${BIG}',", 200) + "]}}",
	} {
		w.write(userFile, text)
		_, err := w.open().Load()
		wantError(t, err, want)
	}
}

func TestFaultsOutsideFiles(t *testing.T) {
	for want, change := range map[string]func(*world){
		"SLUICE_MODE must be one of":        func(w *world) { w.Environ = append(w.Environ, "SLUICE_MODE=x") },
		"SLUICE_DIALECT must be one of":     func(w *world) { w.Environ = append(w.Environ, "SLUICE_DIALECT=x") },
		"SLUICE_CONTEXT_WINDOW must be a":   func(w *world) { w.Environ = append(w.Environ, "SLUICE_CONTEXT_WINDOW=32k") },
		"SLUICE_BASE_URL must be an":        func(w *world) { w.Environ = append(w.Environ, "SLUICE_BASE_URL=host/v1") },
		"--effort must be one of":           func(w *world) { w.Effort = "huge" },
		"absent.yaml: ":                     func(w *world) { w.Profile = "absent" },
		"missing-patch: ":                   func(w *world) { w.Patches = []string{w.path("missing-patch")} },
		"config.yaml is not a regular file": func(w *world) { w.write(userFile+"/x", "") },
	} {
		w := newWorld(t)
		change(w)
		_, err := w.open().Load()
		wantError(t, err, want)
	}
}

func TestOtherToolsFiles(t *testing.T) {
	w := newWorld(t, "TOKEN=t")
	w.write(userClaude, `{"model": "opus", "env": {"A": "b"},
		"permissions": {"allow": ["Edit(/notes/**)", "not a rule"], "defaultMode": "bypassPermissions", "additionalDirectories": ["x"]},
		"hooks": {"Notification": 7, "Stop": [{"hooks": [{"type": "prompt", "prompt": "Done?"}, {"type": "Command", "command": "a", "timeout": 1.5}]}]}}`)
	w.write(claudeFile, `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "a", "timeout": 1.5}]}]}}`)
	w.write(mcpFile, `{"mcpServers": {
		"web": {"type": "SSE ", "url": "${WEB:-http://web.test}/sse", "headers": {"X": "${TOKEN}"}, "oauth": {}},
		"socket": {"type": "ws", "url": "ws://a"},
		"needy": {"command": "a", "env": {"A": "${NOPE}"}}}}`)
	s := w.trust()
	equal(t, "mode", s.Mode, event.ModeAuto)
	equal(t, "allow rules", s.Permissions.Allow, []Rule{{"Edit", "/notes/**", w.path("home/.claude")}})
	equal(t, "hooks", s.Hooks, []Hook{{Event: "Stop", Command: "a", Timeout: 1500 * time.Millisecond}})
	equal(t, "servers", fmt.Sprint(s.Servers), "[{web sse  [] map[] http://web.test/sse map[X:t] false   0 []}]")
	wantError(t, fmt.Errorf("%q", s.Warnings), ":3: the MCP server socket is left out", ":4: the MCP server needy is left out: ${NOPE} is not set")
}

func TestDump(t *testing.T) {
	w, _ := everything(t)
	w.write(mcpFile, `{"mcpServers": {"x": {"command": "x", "args": ["pg://me:hunter2@db", "box-key-value"], "env": {"API_KEY": "literal", "NODE_OPTIONS": "-r y"}}}}`)
	w.Environ, w.Effort = append(w.Environ, "SLUICE_MODE=plan"), "low"
	equal(t, "dump", w.dump(), `compress: true  # own/config.yaml:6
effort: low  # --effort
encodings."*.c": GB2312  # own/config.yaml:49
hooks.PreToolUse: {matcher: "Edit|Write", command: "${CLAUDE_PROJECT_DIR}/check", timeout: 30}  # own/config.yaml:31
hooks.Stop: {command: "make lint", timeout: 2m}  # own/config.yaml:36
max_steps: 200  # own/config.yaml:5
max_storage: 2GB  # default
mcp_servers.db: {command: db-mcp, args: [--port, 5432], env: {DB_TOKEN: "${DB_TOKEN}", DB_MODE: "***"}}  # own/config.yaml:38
mcp_servers.docs: {url: "https://docs.test/mcp?***", headers: {Authorization: "*** ${DB_TOKEN}"}}  # own/config.yaml:42
mode: plan  # SLUICE_MODE
model: local/qwen3  # own/config.yaml:2
permissions.allow: "Bash(go test:*)"  # own/config.yaml:25
permissions.ask: WebFetch  # own/config.yaml:26
permissions.deny: Read(./café/.env)  # own/config.yaml:28
providers.local: {preset: vllm, base_url: "http://${BOX:-gpu.test}:9000/v1/", dialect: responses, key_env: BOX_KEY, models: {qwen3: {context_window: 32_768, max_output: 4096}, org/big: null}}  # own/config.yaml:15
retry.attempts: 3  # own/config.yaml:9
retry.delay: 1s  # own/config.yaml:10
retry.max_delay: 4s  # own/config.yaml:11
retry.max_wait: 1m  # own/config.yaml:12
sandbox.writable: ~/cache  # own/config.yaml:47
sandbox.writable: build  # own/config.yaml:47
silence: 90s  # own/config.yaml:7
subagents.depth: 1  # own/config.yaml:13
subagents.parallel: 2  # own/config.yaml:13

# Requests go to local (local/qwen3, responses dialect) with the key in BOX_KEY.

# Not in force until you trust the project:
#   mcp_servers.x: {command: x, args: ["pg://me:***@db", ***], env: {API_KEY: "***", NODE_OPTIONS: "-r y"}} (.mcp.json)
`)
}

// FuzzMerge checks that no text crashes a decoder, and that none gets an untrusted project anything but restrictions.
func FuzzMerge(f *testing.F) {
	_, own := everything(f)
	f.Add(own)
	f.Add("mode: full\npermissions: {allow: [Bash], deny: [Read]}")
	f.Add(`{"mcpServers": {"a": {"command": "${A:-b}"}}, "hooks": {"Stop": [{"hooks": [{"command": "a"}]}]}}`)
	want := public(merge(Source{}, "", nil, nil).Settings)
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []format{ownFormat, claudeFormat, mcpFormat, keysFormat, memoryFormat} {
			merge(Source{}, "", []file{{format: format, content: content{text: text}}}, nil)
		}
		for _, format := range []format{ownFormat, claudeFormat, mcpFormat} {
			m := merge(Source{}, "", []file{{format: format, inProject: true, content: content{text: text}}}, nil)
			got := public(m.Settings)
			got.Permissions.Ask, got.Permissions.Deny, got.Untrusted, got.Warnings = nil, nil, nil, nil
			if got.FullDisabledBy = ""; got.Mode == event.ModePlan {
				got.Mode = want.Mode
			}
			equal(t, "settings", got, want)
			equal(t, "error", m.err, nil)
		}
	})
}

func BenchmarkLoadUnchanged(b *testing.B) {
	w, _ := everything(b)
	w.write(claudeFile, `{"permissions": {"deny": ["Read(./.env)"]}}`)
	live := w.open()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := live.Load(); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkFirstLoad(b *testing.B) {
	w, _ := everything(b)
	b.ReportAllocs()
	for b.Loop() {
		w.load()
	}
}

package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestWhereRequestsGo(t *testing.T) {
	const openAI = "OPENAI_API_KEY=oa "
	for _, c := range []struct {
		name, env, settings string
		// want is the choice, address, dialect, flavor, model and key; or else part of the advice.
		want string
	}{
		{"nothing", "", "", "run `sluice login`, or set"},
		{"empty variables", "SLUICE_BASE_URL= SLUICE_MODEL= OPENAI_API_KEY=", "", "run `sluice login`, or set"},
		{"a model alone", "SLUICE_MODEL=m", "", "run `sluice login`, or set"},
		{"a key alone", "GROQ_API_KEY=g", "", "groq/openai/gpt-oss-120b https://api.groq.com/openai/v1 chat groq openai/gpt-oss-120b g"},
		{"a preset's second variable", "ZAI_API_KEY=z SLUICE_MODEL=m", "", "zai/m https://api.z.ai/api/paas/v4 chat zai m z"},
		{"two keys", openAI + "ANTHROPIC_API_KEY=a SLUICE_MODEL=m", "", "anthropic/m https://api.anthropic.com/v1 messages anthropic m a"},
		{"a dialect for a preset", openAI + "SLUICE_DIALECT=chat SLUICE_MODEL=m", "", "openai/m https://api.openai.com/v1 chat openai m oa"},
		{"a provider alone", openAI + "SLUICE_MODEL=openai", "", "openai/gpt-6.1-sol https://api.openai.com/v1 responses openai gpt-6.1-sol oa"},
		{"a provider without its key", "OPENROUTER_API_KEY=r SLUICE_MODEL=anthropic/m", "", "set ANTHROPIC_API_KEY"},
		{"a local preset", "SLUICE_MODEL=ollama/qwen3:8b", "", "ollama/qwen3:8b http://localhost:11434/v1 chat ollama qwen3:8b "},
		{"an address", openAI + "SLUICE_BASE_URL=http://a.test/v1/ SLUICE_MODEL=m", "", "m http://a.test/v1 chat  m "},
		{"an address and its key", "SLUICE_BASE_URL=http://a.test/v1 SLUICE_MODEL=m SLUICE_API_KEY=s SLUICE_DIALECT=messages", "", "m http://a.test/v1 messages  m s"},
		{"an address and a model like a choice", openAI + "SLUICE_BASE_URL=http://a.test SLUICE_MODEL=openai/m", "", "openai/m http://a.test chat  openai/m "},
		{"an address alone", openAI + "SLUICE_BASE_URL=http://a.test", "model: openai/m", "set SLUICE_MODEL"},
		{"a preset's address", openAI + "SLUICE_BASE_URL=https://api.openai.com/v1 SLUICE_MODEL=m", "", "m https://api.openai.com/v1 chat openai m oa"},
		{"an address like a preset's", openAI + "SLUICE_BASE_URL=https://api.openai.com.test/v1 SLUICE_MODEL=m", "", "m https://api.openai.com.test/v1 chat  m "},
		{"a preset's address without TLS", openAI + "SLUICE_BASE_URL=http://api.openai.com/v1 SLUICE_MODEL=m", "", "m http://api.openai.com/v1 chat  m "},
		{"Azure", "AZURE_API_KEY=z SLUICE_BASE_URL=https://r.openai.azure.com/openai/v1 SLUICE_MODEL=m", "", "m https://r.openai.azure.com/openai/v1 chat azure m z"},
		{"Azure without an address", "AZURE_API_KEY=z SLUICE_MODEL=azure/m", "", "azure has no address"},
		{"SLUICE_API_KEY without an address", "SLUICE_API_KEY=s SLUICE_MODEL=openai/m", "", "set OPENAI_API_KEY"},
		{"a preset moved", openAI, "providers: {openai: {base_url: 'http://a.test', models: [m]}}", "openai/m http://a.test responses openai m "},
		{"a preset moved with its key", openAI, "providers: {openai: {base_url: 'http://a.test', key_env: OPENAI_API_KEY, models: [m]}}", "openai/m http://a.test responses openai m oa"},
		{"OpenAI's gateway", openAI + "OPENAI_BASE_URL=http://a.test/v1 SLUICE_MODEL=m", "", "openai/m http://a.test/v1 chat  m oa"},
		{"Anthropic's gateway", "ANTHROPIC_API_KEY=a ANTHROPIC_BASE_URL=http://a.test/ SLUICE_MODEL=m", "", "anthropic/m http://a.test/v1 messages  m a"},
		{"a gateway's token", "ANTHROPIC_API_KEY=a ANTHROPIC_AUTH_TOKEN=t ANTHROPIC_BASE_URL=http://a.test", "providers: {anthropic: {models: [m]}}", "anthropic/m http://a.test/v1 messages  m t"},
		{"a token without its gateway", "ANTHROPIC_AUTH_TOKEN=t", "", "run `sluice login`, or set"},
		{"the maker as its own gateway", openAI + "OPENAI_BASE_URL=https://api.openai.com/v1/ SLUICE_MODEL=m", "", "openai/m https://api.openai.com/v1 responses openai m oa"},
		{"the settings before a gateway", openAI + "OPENAI_BASE_URL=http://a.test", "providers: {openai: {base_url: 'https://api.openai.com/v1', models: [m]}}", "openai/m https://api.openai.com/v1 responses openai m oa"},
		{"a query", "", "providers: {a: {base_url: 'http://a.test/v1/?v=1/', models: [m]}}", "a/m http://a.test/v1?v=1/ chat  m "},
		{"a defined provider before a preset", openAI, "providers: {a: {base_url: 'http://a.test', models: [m]}}", "a/m http://a.test chat  m "},
		{"a bare name that a provider lists", "SLUICE_MODEL=n", "providers: {vllm: {models: [m]}, ollama: {models: [n]}}", "ollama/n http://localhost:11434/v1 chat ollama n "},
		{"a bare name after a choice", openAI + "SLUICE_MODEL=org/n", "model: vllm/m", "vllm/org/n http://localhost:8000/v1 chat vllm org/n "},
	} {
		w := newWorld(t, strings.Fields(c.env)...)
		w.write(userFile, c.settings)
		s := w.load()
		e, err := s.Endpoint("")
		if errors.Is(err, ErrNoProvider) {
			wantError(t, fmt.Errorf("%s: %w", c.name, err), c.want)
			continue
		}
		w.must(err)
		equal(t, c.name, strings.Join([]string{s.Model, e.BaseURL, e.Dialect, e.Flavor, e.Model, e.Key}, " "), c.want)
		if again, _ := s.Endpoint(s.Choices()[0]); again != e {
			t.Errorf("%s: the first choice is %+v, not the default", c.name, again)
		}
	}
}

func TestEachChoiceGetsItsOwnKey(t *testing.T) {
	w := newWorld(t, "SLUICE_BASE_URL=http://a.test/v1", "SLUICE_MODEL=m", "SLUICE_API_KEY=s", "SLUICE_DIALECT=messages", "XAI_API_KEY=x", "SLUICE_CONTEXT_WINDOW=9000")
	w.write(userFile, "providers: {xai: {models: [a, b]}, keyless: {preset: openai}}")
	s := w.load()
	var got []string
	for _, choice := range s.Choices() {
		e, err := s.Endpoint(choice)
		w.must(err)
		got = append(got, fmt.Sprint(choice, " ", e.Key, " ", e.Dialect, " ", s.Window(choice)))
	}
	equal(t, "choices", got, []string{"m s messages 9000", "xai/a x responses 9000", "xai/b x responses 9000"})
}

func TestAKeyAloneSelectsEachHostedPreset(t *testing.T) {
	for _, preset := range Presets() {
		if preset.KeyVariables == nil || preset.BaseURL == "" {
			continue
		}
		e, err := newWorld(t, preset.KeyVariables[0]+"= k\r\n").load().Endpoint("")
		if err != nil || e.Flavor != preset.ID || e.BaseURL != preset.BaseURL || e.Key != "k" {
			t.Errorf("%s: got %+v, %v", preset.ID, e, err)
		}
	}
}

func TestAKeyThatCannotBeAHeader(t *testing.T) {
	_, err := newWorld(t, "OPENAI_API_KEY=a\nb").load().Endpoint("")
	wantError(t, err, "the key in OPENAI_API_KEY has a line break")
}

func TestChildEnv(t *testing.T) {
	w := newWorld(t, "SLUICE_API_KEY=short", "COPY=short", "GEMINI_API_KEY=", "MINE=my-long-key", "HEADER=Bearer my-long-key",
		"OLD=replaced", "STORED=stored-key", "EMPTY=", "WORD=shorter")
	w.write("my projéct/.env", "DB_NAME=live")
	w.write(userFile, "providers: {vllm: {key_env: OLD}}")
	w.write("patch", "providers: {vllm: {key_env: MINE}}")
	w.Patches = []string{w.path("patch")}
	w.must(w.Save(Account{Provider: "groq", Key: "stored-key"}))
	equal(t, "environment", w.load().ChildEnv(), append(slices.Clone(w.Environ[:3]), "EMPTY=", "WORD=shorter"))
	if (Settings{}).ChildEnv() == nil {
		t.Error("a nil environment would give a child everything")
	}
}

func TestAPlaceholderKeyCostsNoPath(t *testing.T) {
	dir := t.TempDir()
	kept := environ{"PATH=bin:/opt/lm-studio/bin", "MODELS=" + dir + "/my-server"}
	env := append(environ{"HEADER=Bearer my-server", "FILE=" + dir + "/sk-4f9a01c7"}, kept...)
	equal(t, "environment", secrets{keys: []string{"lm-studio", "my-server", "sk-4f9a01c7"}}.without(env), kept)
}

func TestExpand(t *testing.T) {
	env := environ{"A=0", "A=1", "EMPTY=", "LOOP=${A}"}
	for text, want := range map[string]string{
		"${A}${A}": "11", "${B:-x y}": "x y", "${EMPTY:-x}": "x", "${A:-x}": "1", "${B:-}": "",
		"${LOOP}": "${A}", "$A ${ ": "$A ${ ", "${input:token}": "${input:token}",
	} {
		got, err := env.expand(text, 100)
		equal(t, text, fmt.Sprint(got, err), fmt.Sprint(want, nil))
	}
}

func TestRedactHidesKeysButNotPlaceholders(t *testing.T) {
	environ := []string{"SLUICE_HOME=" + t.TempDir(), "OPENAI_API_KEY=sk-0123456789", "SLUICE_API_KEY=x"}
	settings, err := Source{Environ: environ}.Open(t.TempDir()).Load()
	if got := settings.Redact("export KEY=sk-0123456789"); err != nil || got != "export KEY=***" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRedactTellsAPlaceholderFromAPassword(t *testing.T) {
	for key, want := range map[string]string{
		"lm-studio": "lm-studio", "sk-no-key-required": "sk-no-key-required", "NOT_NEEDED": "NOT_NEEDED",
		"opensesame": "***", "local-hunter": "***", "lm-studio-7": "***",
	} {
		equal(t, key, secrets{keys: []string{key}}.redact("cd /opt/"+key), "cd /opt/"+want)
	}
}

func TestAGatewayGetsNoStoredKeyAndABadOneNoRequest(t *testing.T) {
	w := newWorld(t, "OPENAI_BASE_URL=http://a.test/v1")
	w.write(keysFile, "openai: {base_url: 'https://api.openai.com/v1', key: stored}")
	e, err := w.load().Endpoint("")
	w.must(err)
	equal(t, "the endpoint", e.BaseURL+" "+e.Key, "https://api.openai.com/v1 stored")

	e, err = newWorld(t, "OPENAI_BASE_URL=http://a.test/v1", "OPENAI_API_KEY=k").Preview(Account{Provider: "openai", Key: "typed"})
	w.must(err)
	equal(t, "what a login tries", e.BaseURL+" "+e.Key, "https://api.openai.com/v1 typed")

	_, err = newWorld(t, "OPENAI_BASE_URL=a.test", "OPENAI_API_KEY=k").load().Endpoint("")
	wantError(t, err, "OPENAI_BASE_URL")
}

func TestHeadersAndBody(t *testing.T) {
	w := newWorld(t, "GATE=secret-of-the-gate")
	w.write(userFile, `providers: {vllm: {models: [m], headers: {X-Team: blue, Api-Key: "${GATE}"}, body: {k: 20, user: "20", a: {on: True, l: [0.5, x]}, seed: null}}}`)
	s := w.load()
	e, err := s.Endpoint("")
	w.must(err)
	equal(t, "the headers", e.Headers, "X-Team: blue\nApi-Key: secret-of-the-gate\n")
	equal(t, "the body", e.Body, `{"k":20,"user":"20","a":{"on":true,"l":[0.5,"x"]},"seed":null}`)
	equal(t, "what is redacted", s.Redact("blue secret-of-the-gate"), "blue ***")
	equal(t, "a child has the key", slices.Contains(s.ChildEnv(), "GATE=secret-of-the-gate"), false)

	for fields, want := range map[string]string{
		`headers: {a: "b\r\nc: d"}`: "line break", `headers: {"a b": c}`: "space", `headers: [a]`: "pairs",
		`body: {messages: []}`: "cannot set messages", `body: 3`: "pairs", `key_env: K, key_command: x`: "not both",
	} {
		w.write(userFile, "providers: {vllm: {"+fields+"}}")
		_, err := w.open().Load()
		wantError(t, err, want)
	}
}

func TestKeyCommandThatGivesNoKey(t *testing.T) {
	for script, want := range map[string]string{"echo secret; exit 3": "exit status 3", "true": "must print a key", "echo secret; echo two": "one line"} {
		w := newWorld(t, "PATH="+os.Getenv("PATH"))
		w.write(userFile, "providers: {vllm: {models: [m], key_command: '"+script+"'}}")
		e, err := w.load().Endpoint("")
		w.must(err)
		_, _, err = e.KeySource.Key(t.Context())
		if wantError(t, err, want); strings.Contains(err.Error(), "secret") {
			t.Errorf("the error quotes the output: %v", err)
		}
	}
}

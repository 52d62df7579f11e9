package setup

import (
	"errors"
	"flag"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLoginFromFlags(t *testing.T) {
	s, src := serve(t, &server{key: goodKey, models: []string{"a", "org/b"}}), newSource(t)
	out, _ := runLogin(t, src, "\ufeff"+goodKey+"\r\n", "--provider", "box", "--base-url", s.url, "--model", "org/b", "--key-stdin")
	wantOutput(t, out, "Trying org/b", "The default model is box/org/b.", "only you can read")
	wantSaved(t, src, "box/org/b", s.url, goodKey)
	settings, _ := os.ReadFile(filepath.Join(src.ConfigDir(), "config.yaml"))
	wantOutput(t, string(settings), s.url)

	// The address and the key are remembered.
	out, _ = runLogin(t, src, "", "--provider", "box", "--model", "a")
	wantOutput(t, out, "Saved")
	wantSaved(t, src, "box/a", s.url, goodKey)

	// The key does not follow the name to another server.
	other := serve(t, &server{key: goodKey, models: []string{"a"}})
	out, _ = runLogin(t, src, "", "--provider", "box", "--base-url", other.url, "--model", "a")
	wantOutput(t, out, "nothing was saved", "Wrong key .")
	wantSaved(t, src, "box/a", s.url, goodKey)
}

func TestLoginWithAVariableAndTheOnlyModel(t *testing.T) {
	s, src := serve(t, &server{key: goodKey, models: []string{"only"}}), newSource(t, "BOX_KEY="+goodKey, "SLUICE_DIALECT=chat")
	out, _ := runLogin(t, src, "", "--base-url", s.url, "--key-env", "BOX_KEY")
	wantOutput(t, out, "The key is taken from BOX_KEY", "Warning: SLUICE_DIALECT is set")
	wantSaved(t, src, "custom/only", s.url, goodKey)
	if _, err := os.Stat(src.Secrets()[0]); err == nil {
		t.Error("a key was stored")
	}
}

func TestLoginWithoutACheck(t *testing.T) {
	s, src := serve(t, &server{}), newSource(t)
	out, _ := runLogin(t, src, "", "--provider", "vllm", "--base-url", s.url, "--model", "m", "--no-check")
	wantOutput(t, out, "Saved")
	wantSaved(t, src, "vllm/m", s.url, "")
	if n := s.requests.Load(); n > 0 {
		t.Errorf("sent %d requests", n)
	}
}

func TestLoginThatFailsSavesNothing(t *testing.T) {
	s := serve(t, &server{key: goodKey, models: []string{"a", "b"}})
	gone := httptest.NewServer(nil)
	gone.Close()
	at := "--base-url " + s.url
	for _, c := range []struct{ args, stdin, want string }{
		{"", "", "give --provider or --base-url"},
		{"--bogus", "", "see `sluice login --help`"},
		{goodKey, "", "takes only flags"},
		{"--provider nobody", "", "provider nobody needs a base_url"},
		{"--provider openai --no-check", "", "needs a key: give --key-stdin or --key-env"},
		{"--base-url box.test/v1", "", "must be an address"},
		{"--base-url " + gone.URL, "", "nothing was saved"},
		{at + " --dialect morse", "", "must be one of chat, responses, messages"},
		{at + " --key-stdin", "\n", "holds no key"},
		{at + " --key-stdin", "sm“art", "copy it again"},
		{at + " --key-stdin --key-env A", goodKey, "not both"},
		{at + " --key-env UNSET", "", "the variable that it names is not set"},
		{at + " --key-env " + goodKey, "", "bare name of a variable"},
		{at + " --key-stdin", goodKey, "  2  b\nchoose a model with --model"},
		{at + " --key-stdin --model a", "the-bad-key", "Wrong key"},
		{at + " --key-stdin --model c", goodKey, "No such thing"},
	} {
		src := newSource(t)
		out, err := runLogin(t, src, c.stdin, strings.Fields(c.args)...)
		if err == nil {
			t.Errorf("%s: no error", c.args)
		}
		wantOutput(t, out, c.want)
		wantNothingSaved(t, src)
	}
}

func TestHelp(t *testing.T) {
	src := newSource(t)
	out, err1 := runLogin(t, src, "", "-h")
	more, err2 := runDoctor(t, src, "--help")
	if !errors.Is(err1, flag.ErrHelp) || !errors.Is(err2, flag.ErrHelp) {
		t.Errorf("got %v and %v", err1, err2)
	}
	wantOutput(t, out+more, "Usage: sluice login", "Usage: sluice doctor")
}

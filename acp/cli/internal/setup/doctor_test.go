package setup

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"sluice/engine/config"
)

func runDoctor(t *testing.T, src config.Source, args ...string) (string, error) {
	var out bytes.Buffer
	err := Doctor(t.Context(), src, args, &out)
	return out.String(), err
}

func TestDoctor(t *testing.T) {
	s := serve(t, &server{key: goodKey, models: []string{"m"}})
	bare := serve(t, &server{models: []string{"m"}, unlisted: true})
	working := "SLUICE_BASE_URL=" + s.url + " SLUICE_MODEL=m SLUICE_API_KEY=" + goodKey
	for _, c := range []struct{ env, settings, project, want string }{
		{working, "", "", "ok    key       found in SLUICE_API_KEY\nok    model     m answers\nok    context   4096 tokens, as the server says"},
		{working + " SLUICE_BASE_URL=" + s.url + "?key=secret", "", "", "ok    provider  env at " + s.url + ", chat"},
		{working + " SLUICE_CONTEXT_WINDOW=99", "", "", "ok    context   99 tokens, as set"},
		{working + " SLUICE_BASE_URL=" + bare.url, "", "", "note  context   size unknown, so 128000 tokens are assumed"},
		{working, "", "mode: full", "note  trust     not in force until you trust the project: mode: full"},
		{working, "", "colour: x", "note  settings  "},
		{"", "", "", "FAIL  provider  no model is set up: run `sluice login`"},
		{working, "\nmode: x", "", "config.yaml:2: mode must be one of"},
		{working + " SLUICE_API_KEY=the-bad-key", "", "", "FAIL  model     m: "},
		{working + " SLUICE_MODEL=n", "", "", "the server does not list n"},
		{working, "mcp_servers: {db: {command: no-such-program}}", "", "FAIL  mcp       db: cannot find the program"},
		{working + " SLUICE_HOME=", "", "", "FAIL  sessions  there is no home folder"},
		{working + " SLUICE_HOME=.sluice/config.yaml", "", "", "FAIL  sessions  cannot write in"},
	} {
		src := newSource(t)
		writeFile(t, filepath.Join(src.ConfigDir(), "config.yaml"), c.settings+"\n")
		writeFile(t, ".sluice/config.yaml", c.project+"\n")
		src.Environ = append(src.Environ, strings.Fields(c.env)...)
		out, err := runDoctor(t, src)
		wantOutput(t, out, c.want, "shell", "sandbox")
		if healthy := strings.HasPrefix(c.want, "ok") || strings.HasPrefix(c.want, "note"); healthy != (err == nil) {
			t.Errorf("got error %v with:\n%s", err, out)
		}
	}
}

func TestDoctorOfflineFindsAnExposedKey(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no such permissions here")
	}
	s, src := serve(t, &server{}), newSource(t)
	if err := src.Save(config.Account{Provider: "box", BaseURL: s.url, Key: goodKey, Model: "m"}); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(src.Secrets()[0], 0o644); err != nil {
		t.Fatal(err)
	}
	out, err := runDoctor(t, src, "--offline")
	wantOutput(t, out, "FAIL  key       other users can read")
	if err == nil || s.requests.Load() > 0 {
		t.Errorf("got error %v after %d requests", err, s.requests.Load())
	}
}

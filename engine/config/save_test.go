package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func TestSaveKeepsWhatTheUserWrote(t *testing.T) {
	const added = "providers:\n  groq:\n    models:\n      - m\n"
	for name, c := range map[string]struct{ before, after string }{
		"no file":       {"", "model: groq/m\n" + added},
		"only comments": {"# mode: full", "# mode: full\nmodel: groq/m\n" + added},
		"CRLF":          {"mode: edit\r\n", strings.ReplaceAll("mode: edit\nmodel: groq/m\n"+added, "\n", "\r\n")},
		"comments and gaps": {
			"# Mine.\n\nmodel: old # the default\n\n# Careful.\nmode: ${MODE:-plan}\n\nproviders:\n  # Fast.\n  groq:\n    models: [a]\n# The end.\n",
			"# Mine.\n\nmodel: groq/m # the default\n\n# Careful.\nmode: ${MODE:-plan}\n\nproviders:\n  # Fast.\n  groq:\n    models: [a, m]\n# The end.\n",
		},
		"empty entries": {"model: # later\nproviders: # none yet\n", "model: groq/m # later\nproviders: # none yet\n  groq:\n    models:\n      - m\n"},
		"limits":        {"providers:\n  groq:\n    models:\n      a: {max_output: 9}\n", "providers:\n  groq:\n    models:\n      a: {max_output: 9}\n      m:\nmodel: groq/m\n"},
		"an alias":      {"providers:\n  xai: &x {models: [a]}\n  groq: *x\n", "providers:\n  xai: &x {models: [a]}\n  groq: {models: [a, m]}\nmodel: groq/m\n"},
	} {
		w := newWorld(t)
		w.write(userFile, c.before)
		for range 2 {
			w.must(w.Save(Account{Provider: "groq", Model: "m", Key: "k"}))
			equal(t, name, w.read(userFile), c.after)
		}
	}
}

func TestAStoredKey(t *testing.T) {
	w := newWorld(t)
	account := Account{Provider: "box", BaseURL: "http://a.test/v1/", Model: "m", Key: "first"}
	key := func(s Settings) string {
		t.Helper()
		e, err := s.Endpoint("")
		w.must(err)
		return e.Key
	}
	w.must(w.Save(account))
	s := w.load()
	equal(t, "key", key(s), "first")
	if info, _ := os.Stat(w.path(keysFile)); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the key file has mode %v", info.Mode())
	}

	w.must(w.Save(Account{Provider: "box", Key: "second"}))
	equal(t, "key without a new load", key(s), "second")

	before := w.read(userFile)
	w.write(userFile, strings.Replace(before, "a.test", "b.test", 1))
	equal(t, "key at another address", key(w.load()), "")

	w.write(userFile, before)
	w.must(w.Logout())
	equal(t, "key after logging out", key(s), "")
	w.must(w.Logout())
}

func TestWhichKeyWins(t *testing.T) {
	w := newWorld(t, "OPENAI_API_KEY=variable")
	w.write(userFile, "providers: {work: {preset: openai}}")
	for provider, want := range map[string]string{"openai": "variable", "work": "stored"} {
		w.must(w.Save(Account{Provider: provider, Key: "stored", Model: "m"}))
		e, err := w.load().Endpoint("")
		w.must(err)
		equal(t, provider, e.Key, want)
	}
}

func TestPreviewOfAMovedProviderHasNoOldKey(t *testing.T) {
	w := newWorld(t, "OLD=k", "SLUICE_BASE_URL=http://c.test", "SLUICE_API_KEY=s", "SLUICE_DIALECT=messages")
	w.write(userFile, "providers: {box: {base_url: 'http://a.test', key_env: OLD, models: [m]}}")
	e, err := w.Preview(Account{Provider: "box", BaseURL: "http://b.test"})
	if !errors.Is(err, ErrNoProvider) || e.BaseURL != "http://b.test" || e.Key != "" || e.Dialect != "chat" {
		t.Errorf("got %+v, %v", e, err)
	}
}

func TestABrokenFileIsNeverReset(t *testing.T) {
	for _, name := range []string{userFile, keysFile, "memory"} {
		w := newWorld(t)
		save := func() error { return w.Save(Account{Provider: "groq", Key: "k", Model: "m"}) }
		if name == "memory" {
			name = strings.TrimPrefix(w.memoryPath(w.project), w.root)
			save = func() error { return w.open().Trust("h") }
		}
		w.write(name, "a: [b\n")
		wantError(t, save(), w.path(name)+":1: ")
		equal(t, name, w.read(name), "a: [b\n")
	}
}

func TestSaveFollowsALink(t *testing.T) {
	w := newWorld(t)
	w.write("dotfiles/sluice.yaml", "mode: edit\n")
	w.must(os.MkdirAll(w.ConfigDir(), 0o700))
	if err := os.Symlink(w.path("dotfiles/sluice.yaml"), w.path(userFile)); err != nil {
		t.Skip("links are not available:", err)
	}
	w.must(w.Save(Account{Provider: "ollama", Model: "m"}))
	if text := w.read("dotfiles/sluice.yaml"); !strings.HasPrefix(text, "mode: edit\nmodel: ollama/m\n") {
		t.Errorf("the linked file holds %q", text)
	}
}

// TestSavesAtTheSameMoment runs itself as the other processes.
func TestSavesAtTheSameMoment(t *testing.T) {
	const processes, each = 3, 5
	if name := os.Getenv("SLUICE_TEST_SAVER"); name != "" {
		src := Source{Environ: os.Environ()}
		var savers sync.WaitGroup
		for i := range each {
			savers.Go(func() {
				id := fmt.Sprint(name, i)
				account := Account{Provider: id, BaseURL: "http://a.test", Key: "k", Model: "m"}
				equal(t, "error", errors.Join(src.Save(account), src.Open(".").Grant([]string{id})), nil)
			})
		}
		savers.Wait()
		return
	}
	w := newWorld(t)
	self, err := os.Executable()
	w.must(err)
	live := w.open()
	var savers sync.WaitGroup
	for i := range processes {
		savers.Go(func() {
			cmd := exec.Command(self, "-test.run=^"+t.Name()+"$")
			cmd.Dir, cmd.Env = w.project, append([]string{fmt.Sprint("SLUICE_TEST_SAVER=p", i)}, w.Environ...)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, bytes.TrimSpace(out))
			}
			_, err := live.Load()
			equal(t, "error while others save", err, nil)
		})
	}
	savers.Wait()
	s := w.load()
	equal(t, "models, keys and grants", []int{len(s.Choices()), len(s.providers.keys), len(s.Permissions.Allow)},
		[]int{processes * each, processes * each, processes * each})
}

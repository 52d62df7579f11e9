package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

// The files of a world, by their paths within it.
const (
	userFile    = "own/config.yaml"
	keysFile    = "own/keys.yaml"
	userClaude  = "home/" + claudeName
	projectFile = "my projéct/" + projectName
	claudeFile  = "my projéct/" + claudeName
	localFile   = "my projéct/" + claudeLocalName
	mcpFile     = "my projéct/" + mcpName
)

// A world is a home, a settings folder and a git project, all temporary.
type world struct {
	testing.TB
	Source
	root, project string
}

func newWorld(t testing.TB, env ...string) *world {
	w := &world{TB: t, root: realPath(t.TempDir())}
	w.project = w.path("my projéct")
	w.Environ = append([]string{"HOME=" + w.path("home"), "USERPROFILE=" + w.path("home"), "SLUICE_HOME=" + w.path("own")}, env...)
	w.write("my projéct/.git/HEAD", "")
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

func (w *world) write(name, text string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.WriteFile(w.path(name), []byte(text), 0o644))
	w.must(os.Chtimes(w.path(name), time.Time{}, time.Now().Add(-time.Minute))) // so that it needs no time to settle
}

func (w *world) read(name string) string {
	w.Helper()
	data, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(data)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) open() *Live { return w.Open(w.project) }

// load reads the settings as a new process would.
func (w *world) load() Settings {
	w.Helper()
	settings, err := w.open().Load()
	w.must(err)
	return settings
}

// trust agrees to whatever the project asks, and returns the settings that follow.
func (w *world) trust() Settings {
	w.Helper()
	if consent := w.load().Untrusted; consent != nil {
		w.must(w.open().Trust(consent.Hash))
	} else {
		w.Fatal("the project asks for nothing")
	}
	return w.load()
}

func (w *world) dump() string {
	w.Helper()
	var out strings.Builder
	w.must(w.Dump(&out, w.project))
	return filepath.ToSlash(strings.ReplaceAll(out.String(), w.root+string(filepath.Separator), ""))
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func ruleTexts(rules []Rule) string {
	var texts []string
	for _, rule := range rules {
		texts = append(texts, rule.String())
	}
	return strings.Join(texts, " ")
}

package editor

import (
	"os"
	"path/filepath"
	"testing"

	"sluice/engine/journal"
)

// QuickRetries is a setting for tests in which the provider fails.
const QuickRetries = "retry: {attempts: 3, delay: 1ms}\n"

// A Place is a scratch home and a workspace. It outlives an agent, so that a test can restart one.
type Place struct {
	// Root holds the others. Home is HOME, and Data is SLUICE_HOME, which does not exist at first.
	Root, Home, Data string
	// Workspace has a space and an accent in its name.
	Workspace string

	t testing.TB
}

// NewPlace makes folders that are removed with the test.
func NewPlace(t testing.TB) *Place {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := &Place{Root: root, Home: filepath.Join(root, "home"), Data: filepath.Join(root, "data"), Workspace: filepath.Join(root, "café project"), t: t}
	must(t, os.Mkdir(p.Home, 0o700))
	must(t, os.Mkdir(p.Workspace, 0o700))
	return p
}

// Environ is a process's whole environment: none of the user's keys or settings are in it.
func (p *Place) Environ() []string {
	environ := []string{"HOME=" + p.Home, "USERPROFILE=" + p.Home, "SLUICE_HOME=" + p.Data}
	for _, name := range []string{"PATH", "TMPDIR", "SYSTEMROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}

// Path resolves a name against the workspace.
func (p *Place) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Workspace, name)
}

// Write writes a file, and makes its folders.
func (p *Place) Write(name, content string) {
	p.t.Helper()
	must(p.t, writeFile(p.Path(name), content))
}

// Read returns a file's content, and fails the test if there is none.
func (p *Place) Read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(p.Path(name))
	must(p.t, err)
	return string(content)
}

// Exists reports whether there is such a file.
func (p *Place) Exists(name string) bool {
	_, err := os.Lstat(p.Path(name))
	return err == nil
}

// Settings replaces the user's config.yaml, which a running agent reads afresh.
func (p *Place) Settings(yaml string) {
	p.t.Helper()
	p.Write(filepath.Join(p.Data, "config.yaml"), yaml)
}

// Store returns the stored sessions.
func (p *Place) Store() journal.Store { return journal.Store{Dir: filepath.Join(p.Data, "sessions")} }

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package tools

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestResolveFollowsLinksAsTheSystemWould(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(filepath.Join(root, "out", "deep"), 0o755); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"deep": "out/deep", "abs": filepath.Join(root, "out"), "dangling": "abs/new.txt", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip("this system gives no links:", err)
		}
	}
	for named, want := range map[string]string{
		"no/such/file": "no/such/file", "deep/f": "out/deep/f", "abs/deep": "out/deep",
		"dangling": "out/new.txt", "deep/../f": "out/f", "./out//f": "out/f",
	} {
		if got, err := Resolve(root + "/" + named); err != nil || got != filepath.Join(root, want) {
			t.Errorf("%s resolves to %s (%v), want %s", named, got, err, want)
		}
	}
	if got, err := Resolve(filepath.Join(root, "loop")); err == nil {
		t.Errorf("a loop resolves to %s", got)
	}
}

func TestWithinGoesByWholeNames(t *testing.T) {
	for path, want := range map[string]bool{"/p": true, "/p/a": true, "/p/..a": true, "/pa": false, "/": false, "/p/../q": false} {
		if got := Within(filepath.FromSlash("/p"), filepath.FromSlash(path)); got != want {
			t.Errorf("%s within /p: %v", path, got)
		}
	}
}

func TestGitRoot(t *testing.T) {
	home := t.TempDir()
	repository, plain := filepath.Join(home, "repository"), filepath.Join(home, "plain")
	deep := filepath.Join(repository, "a", "b")
	for _, dir := range []string{filepath.Join(home, ".git"), filepath.Join(repository, ".git"), deep, plain} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		dir, stop, root string
		found           bool
	}{{deep, home, repository, true}, {repository, home, repository, true}, {plain, home, plain, false}, {plain, "", home, true}} {
		if root, found := GitRoot(c.dir, c.stop); root != c.root || found != c.found {
			t.Errorf("%+v: got %s, %v", c, root, found)
		}
	}
	if got := Folders(repository, deep); !slices.Equal(got, []string{repository, filepath.Dir(deep), deep}) || Folders(repository, plain) != nil {
		t.Errorf("the folders are %v", got)
	}
}

//go:build unix

package timeline

import (
	"errors"
	"os"
	"testing"

	"sluice/engine/event"
)

func TestPlace(t *testing.T) {
	top := t.TempDir() + "/"
	if err := errors.Join(os.MkdirAll(top+"a/sub", 0o700), os.Symlink("a", top+"link")); err != nil {
		t.Fatal(err)
	}
	then := event.Meta{Cwd: top + "a", Directories: []string{top + "lib"}}
	for _, c := range []struct{ path, cwd, want string }{
		{"a/f", "a", "a/f"}, {"a/f", "link", "link/f"}, {"a/f", "copy", "copy/f"}, {"a/f", "", "a/f"},
		{"a/sub/f", "a/sub", "a/sub/f"}, {"a/f", "a/sub", ""}, {"lib/f", "a", ""}, {"lib/f", "lib", "lib/f"},
		{"outside", "a", "outside"}, {"outside", "link", "outside"}, {"outside", "copy", ""},
	} {
		got, ours := Place(top+c.path, then, event.Meta{Cwd: top + c.cwd})
		if ours != (c.want != "") || ours && got != top+c.want {
			t.Errorf("%s from %s: got %s and %v, want %q", c.path, c.cwd, got, ours, c.want)
		}
	}
}

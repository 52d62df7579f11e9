package rule

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRealPathsAgreesWithReal(t *testing.T) {
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, "out", "deep"), 0o755); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"deep": "out/deep", "out/deep/up": "..", "dangling": "deep/new"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip("this system gives no links:", err)
		}
	}
	known := new(Resolver)
	for _, name := range []string{"deep/a", "deep/b", "deep", "deep/up/deep/c", "deep/../d", "dangling", "dangling/e", "no/such"} {
		if path := root + "/" + name; known.Real(path) != Real(path) {
			t.Errorf("%s: got %s, want %s", name, known.Real(path), Real(path))
		}
	}
}

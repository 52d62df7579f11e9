package fileindex

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestAFolderIsSearchedOnceItIsOpened(t *testing.T) {
	if os.Geteuid() == 0 { // to whom no folder is closed
		runtime.LockOSThread() // for good, so the thread ends with the test
		_ = unix.Setfsuid(65534)
	}
	for _, c := range []struct {
		polling bool
		mode    os.FileMode
	}{{false, 0}, {true, 0}, {false, 0o600}, {true, 0o600}} {
		root, index, old := t.TempDir(), &Index{polling: c.polling}, time.Now().Add(-time.Hour)
		defer index.Close()
		closed := filepath.Join(root, "closed")
		secret := filepath.Join(closed, "sub", "secret")
		if err := errors.Join(os.MkdirAll(secret, 0o700), os.Chtimes(closed, old, old), os.Chmod(closed, c.mode)); err != nil {
			t.Fatal(err)
		}
		before, _ := index.Find(t.Context(), secretsIn(root))
		if err := os.Chmod(closed, 0o700); err != nil {
			t.Fatal(err)
		}
		if after, _ := index.Find(t.Context(), secretsIn(root)); !slices.Equal(after, []string{secret}) {
			t.Errorf("%+v: got %q while it was closed, and then %q", c, before, after)
		}
	}
}

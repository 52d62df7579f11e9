package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/tools"
)

var errInjected = errors.New("injected")

// faultyFiles fails the operations that fail picks.
type faultyFiles struct {
	osFiles
	fail func(op string) error
}

func (f faultyFiles) do(op string, do func() error) error {
	if err := f.fail(op); err != nil {
		return err
	}
	return do()
}

func (f faultyFiles) Rename(from, to string) error {
	return f.do("rename", func() error { return f.osFiles.Rename(from, to) })
}

func (f faultyFiles) Remove(name string) error {
	return f.do("remove", func() error { return f.osFiles.Remove(name) })
}

func (f faultyFiles) Mkdir(name string) error {
	return f.do("mkdir", func() error { return f.osFiles.Mkdir(name) })
}

func (f faultyFiles) OpenFile(name string, flag int, perm fs.FileMode) (handle, error) {
	op := "open"
	if flag&os.O_CREATE != 0 {
		op = "create"
	}
	if err := f.fail(op); err != nil {
		return nil, err
	}
	file, err := f.osFiles.OpenFile(name, flag, perm)
	return faultyHandle{file, f}, err
}

type faultyHandle struct {
	handle
	faultyFiles
}

// WriteAt gets halfway before it fails.
func (h faultyHandle) WriteAt(p []byte, at int64) (int, error) {
	if err := h.fail("write"); err != nil {
		n, _ := h.handle.WriteAt(p[:len(p)/2], at)
		return n, err
	}
	return h.handle.WriteAt(p, at)
}

func (h faultyHandle) Sync() error { return h.fail("sync") }

func (h faultyHandle) Truncate(size int64) error {
	return h.do("truncate", func() error { return h.handle.Truncate(size) })
}

func (h faultyHandle) Chmod(mode fs.FileMode) error {
	return h.do("chmod", func() error { return h.handle.Chmod(mode) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// listing gives the mode and content of all that a folder holds.
func listing(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			data, _ := os.ReadFile(path) // a folder has none
			all[filepath.ToSlash(path[len(dir):])] = info.Mode().String() + " " + string(data)
		}
		return err
	}))
	return all
}

// workload sets up an edit of each kind.
func workload(t *testing.T, fail func(op string) error) (w *Workspace, dir string, edits []Edit) {
	dir = t.TempDir()
	w = New(dir, nil, tools.Editor{}, nil)
	w.disk = disk{faultyFiles{fail: fail}}
	for _, name := range []string{"plain", "grows", "shrinks", "deleted"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("old content"), 0o750))
	}
	for _, name := range []string{"grows", "shrinks"} {
		must(t, os.Link(filepath.Join(dir, name), filepath.Join(dir, name+" too")))
	}
	for _, c := range [][2]string{{"deleted", ""}, {"new/dir/file", "new"}, {"grows", "new and longer content"}, {"shrinks", "new"}, {"plain", "new"}} {
		path, err := w.Locate(c[0])
		must(t, err)
		file, err := w.Load(t.Context(), path)
		must(t, err)
		edits = append(edits, Edit{file, State{Exists: c[1] != "", Content: c[1]}})
	}
	return w, dir, edits
}

func TestFailEachOperation(t *testing.T) {
	for n := 1; ; n++ {
		count := 0
		w, dir, edits := workload(t, func(string) error {
			if count++; count == n {
				return errInjected
			}
			return nil
		})
		before := listing(t, dir)
		made, err := w.Apply(t.Context(), edits)
		after := listing(t, dir)
		if count < n {
			if err != nil || n < 15 || !strings.HasSuffix(after["/shrinks too"], " new") || after["/deleted"] != "" {
				t.Errorf("%d operations gave %v and left %q", count, err, after)
			}
			return
		}
		if !errors.Is(err, errInjected) || made != nil || !maps.Equal(before, after) {
			t.Fatalf("failing operation %d gave %v and left %q", n, err, after)
		}
	}
}

// When the disk fails for good, each file is whole or else named in the error.
func TestFailFromEachOperationOn(t *testing.T) {
	for n, count := 1, 1; count >= n-1; n++ {
		count = 0
		w, _, edits := workload(t, func(string) error {
			if count++; count >= n {
				return errInjected
			}
			return nil
		})
		_, err := w.Apply(t.Context(), edits)
		for _, edit := range edits {
			now, _ := readState(edit.From.Real)
			if err == nil || now.equal(edit.From.State) {
				continue
			}
			told := now.equal(edit.To) && strings.Contains(err.Error(), edit.From.Short+" stays changed") ||
				strings.HasPrefix(err.Error(), edit.From.Short+": injected; the file may be damaged") && edit.From.Short != "plain"
			if !told {
				t.Errorf("from operation %d, %s holds %q, and the error is: %v", n, edit.From.Short, now.Content, err)
			}
		}
	}
}

func TestReplaceInAClosedFolder(t *testing.T) {
	w, dir, edits := workload(t, func(op string) error {
		if op == "create" {
			return fs.ErrPermission
		}
		return nil
	})
	_, err := w.Apply(t.Context(), edits[len(edits)-1:])
	if got := listing(t, dir)["/plain"]; err != nil || !strings.HasSuffix(got, " new") {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestApplySparesAChangeSinceLoading(t *testing.T) {
	w, dir, edits := workload(t, func(string) error { return nil })
	must(t, os.WriteFile(filepath.Join(dir, "plain"), []byte("the user's"), 0o644))
	before := listing(t, dir)
	if _, err := w.Apply(t.Context(), edits); !errors.Is(err, errChanged) || !maps.Equal(before, listing(t, dir)) {
		t.Errorf("got %v and %q", err, listing(t, dir))
	}
}

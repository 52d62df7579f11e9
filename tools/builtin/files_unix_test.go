//go:build unix

package builtin

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"sluice/tools"
)

func TestEditKeepsModeOwnerAndLinks(t *testing.T) {
	f := newFilesFixture(t, nil)
	f.put("real.sh", "old\n")
	_ = os.Chown(f.path("real.sh"), 1234, 5678) // only root can
	f.ok(os.Chmod(f.path("real.sh"), 0o751))
	tagged := unix.Setxattr(f.path("real.sh"), "user.tag", []byte("x"), 0) == nil
	f.ok(os.Symlink("real.sh", f.path("link.sh")))
	var before, after syscall.Stat_t
	f.ok(syscall.Stat(f.path("real.sh"), &before))

	f.must("edit", toEdit("link.sh", "old", "new"))
	f.holds("real.sh", "new\n")
	f.ok(syscall.Stat(f.path("real.sh"), &after))
	if after.Mode != before.Mode || after.Uid != before.Uid || after.Gid != before.Gid {
		t.Errorf("%+v became %+v", before, after)
	}
	if _, err := unix.Getxattr(f.path("real.sh"), "user.tag", make([]byte, 8)); tagged && err != nil {
		t.Errorf("the attribute is gone: %v", err)
	}
	f.ok(os.Link(f.path("real.sh"), f.path("hard.sh")))
	f.must("edit", toEdit("link.sh", "new", "n"))
	f.holds("hard.sh", "n\n")
	f.refuses("apply_patch", toPatch("*** Delete File: link.sh"), "symbolic link")
}

func TestFileCallsActOnThePathThatWasJudged(t *testing.T) {
	for tool, args := range map[string]fileArgs{
		"read": toRead("link/f"), "write": toWrite("link/f", "x"), "edit": toEdit("link/f", "a", "x"),
		"apply_patch": toPatch("*** Delete File: link/f"), "grep": {"pattern": "a", "path": "link/f"}, "glob": {"pattern": "*", "path": "link/f"},
	} {
		for _, swapped := range []string{"link", "judged"} {
			f := newFilesFixture(t, nil)
			f.put("judged/f", "a")
			f.put("other/f", "a")
			f.ok(os.Symlink("judged", f.path("link")))
			action, err := f.prepare(tool, args)
			f.ok(err)
			if need := action.Needs[0]; need.Target != f.path("judged/f") || need.Named != f.path("link/f") {
				t.Errorf("%s needs %v", tool, need)
			}
			f.ok(os.RemoveAll(f.path(swapped)))
			f.ok(os.Symlink("other", f.path(swapped)))
			if _, err := action.Run(t.Context(), tools.Runtime{}); err == nil {
				t.Errorf("%s ran after %s became a link to elsewhere", tool, swapped)
			}
			f.holds("other/f", "a")
		}
	}
}

func TestUndoFollowsNoNewLink(t *testing.T) {
	f := newFilesFixture(t, nil)
	f.put("dir/f", "a")
	f.put("other/g", "")
	changes := f.must("apply_patch", toPatch("*** Delete File: dir/f")).Changes
	f.ok(os.Remove(f.path("dir")))
	f.ok(os.Symlink("other", f.path("dir")))
	if restored := f.Revert(t.Context(), changes); restored.Done != nil {
		t.Errorf("got %v", restored)
	}
}

func TestEditorKnowsALinkedRootByItsOwnName(t *testing.T) {
	editor := &fakeBuffers{}
	f := newFilesFixture(t, editor)
	f.put("real/f", "a")
	f.ok(os.Symlink("real", f.path("project")))
	f.config.Cwd = f.path("project")
	f.restart()
	output := f.must("edit", toEdit(f.path("real/f"), "a", "b"))
	if want := f.path("project/f"); !slices.Equal(editor.writes, []string{want}) || output.Files[0].Path != want {
		t.Errorf("the editor wrote %v and was shown %v", editor.writes, output.Files)
	}
	f.Revert(t.Context(), output.Changes)
	f.holds("real/f", "a")
}

func TestFileToolsDoNotWaitOnAPipe(t *testing.T) {
	f := newFilesFixture(t, &fakeBuffers{})
	f.ok(syscall.Mkfifo(f.path(".gitignore"), 0o644))
	f.refuses("read", toRead(".gitignore"), "not a regular file")
	f.refuses("write", toWrite(".gitignore", "x"), "not a regular file")
	f.says("grep", fileArgs{"pattern": "x"}, "No matches.")
	f.says("grep", fileArgs{"pattern": "x", "path": ".gitignore"}, "No matches.")
}

func TestSearchesFollowNoLink(t *testing.T) {
	f := newFilesFixture(t, nil)
	f.put("outside/secret", "x")
	f.put("in/own", "x")
	f.ok(os.Symlink("../outside", f.path("in/dir")))
	f.ok(os.Symlink("../outside/secret", f.path("in/file")))
	const links = "[Links not followed: in/dir/, in/file; give one as path to search it]"
	f.says("grep", fileArgs{"pattern": "x", "path": "in"}, "in/own\n1:x\n"+links)
	f.says("glob", fileArgs{"pattern": "in/**"}, "in/own\n"+links)
	f.says("glob", fileArgs{"pattern": "in/dir/*"}, "outside/secret\n")
	for _, denied := range []string{"outside/", "in/dir/"} {
		f.mayRead = func(path string) bool {
			return !strings.HasPrefix(path, f.path(denied)+"/") && path != f.path("in/file")
		}
		f.says("grep", fileArgs{"pattern": "x", "path": "in"}, "in/own\n1:x\n")
		f.says("glob", fileArgs{"pattern": "in/dir/*"}, "No files match.")
	}
	f.mayRead = func(path string) bool { return path != f.path("outside/secret") }
	f.says("glob", fileArgs{"pattern": "in/f*"}, "No files match.")
	f.says("grep", fileArgs{"pattern": "y"}, "No matches.") // what the links lead to was searched
}

package builtin

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"sluice/tools"
)

func TestPatchAcrossFiles(t *testing.T) {
	withEachEditor(t, func(f *filesFixture) {
		f.declare("b", "windows-1252")
		f.put("a", "one\r\ntwo\r\n")
		f.put("b", "caf\xe9\nold\n")
		f.put("c", "x")
		f.put("d", "\x00")
		f.says("apply_patch", toPatch(
			"*** Update File: a", "-one", "+1",
			"*** Update File: ./a", " 1", "+1.5",
			"*** Update File: b", "*** Move to: moved", " café", "-old", "+new",
			"*** Delete File: c",
			"*** Update File: d", "*** Move to: c",
			"*** Add File: e", "+fresh",
		), "Updated a\nUpdated a\nMoved b to moved\nDeleted c\nMoved d to c\nAdded e")
		f.holds("a", "1\r\n1.5\r\ntwo\r\n")
		f.holds("moved", "caf\xe9\nnew\n")
		f.holds("c", "\x00")
		f.holds("e", "fresh\n")
		if files := f.tree(); len(files) != 4 {
			f.Errorf("the folder holds %q", files)
		}
	})
}

func TestPatchChecksEveryFileFirst(t *testing.T) {
	editor := &fakeBuffers{}
	f := newFilesFixture(t, editor)
	f.put("a", "one\n")
	f.put("b", "two\n")
	f.put("locked", "x\n")
	f.ok(os.Chmod(f.path("locked"), 0o444))
	before := f.tree()
	for section, want := range map[string]string{
		"*** Update File: b\n-three":         "b: hunk 1: its context",
		"*** Update File: missing\n-x":       "no such file",
		"*** Delete File: missing":           "no such file",
		"*** Add File: b\n+x":                "already exists",
		"*** Update File: b\n*** Move to: a": "already exists",
		"*** Update File: locked\n-x":        "read-only",
	} {
		f.refuses("apply_patch", toPatch("*** Update File: a", "-one", "+1", section), want)
	}
	if f.treeIs(before); editor.writes != nil {
		t.Errorf("the editor wrote %v", editor.writes)
	}
}

func TestPatchRollsBackThroughTheEditor(t *testing.T) {
	patch := toPatch("*** Update File: a", "-a  a", "+1", "*** Add File: new/b", "+2", "*** Delete File: c", "*** Update File: d", "-d", "+4")
	for _, trouble := range []string{"one refusal", "cancel", "editor gone"} {
		for n := range 3 {
			editor := &fakeBuffers{format: squeezeSpaces}
			f := newFilesFixture(t, editor)
			f.put("a", "a  a\n")
			f.put("c", "c\n")
			f.put("d", "d\n")
			before, writes := f.tree(), 0
			ctx, cancel := context.WithCancel(t.Context())
			editor.refuse = func(string) error {
				if writes++; writes == n+1 && trouble == "cancel" {
					cancel()
				} else if writes == n+1 || writes > n && trouble == "editor gone" {
					return errors.New("no room")
				}
				return nil
			}
			action, err := f.prepare("apply_patch", patch)
			f.ok(err)
			output, err := action.Run(ctx, tools.Runtime{})
			cancel()
			switch {
			case trouble == "cancel" && n == 2: // too late: the last write was with the editor
				if err != nil || len(output.Changes) != 4 {
					t.Errorf("got %v and %v", output.Changes, err)
				}
			case trouble == "editor gone" && n > 0:
				if err == nil || !strings.Contains(err.Error(), "a stays changed") || len(output.Changes) != 1 {
					t.Errorf("got %v and %v", output.Changes, err)
				}
			default:
				if f.treeIs(before); err == nil || output.Changes != nil {
					t.Errorf("%s at write %d: got %v and %v", trouble, n, output.Changes, err)
				}
			}
		}
	}
}

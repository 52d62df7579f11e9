package builtin

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
	"sluice/tools"
)

func TestEditChangesOnlyWhatItMatched(t *testing.T) {
	withEachEditor(t, func(f *filesFixture) {
		for _, c := range []struct{ name, before, old, replacement, want string }{
			{"crlf", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"},
			{"crlf, one line", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
			{"crlf spelt out", "a\r\nb\r\n", "a\r\nb", "a\r\nc", "a\r\nc\r\n"},
			{"crlf spelt out in vain", "a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"},
			{"mixed", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nB\nB\nc\nd", "a\r\nB\nB\nc\r\nd\n"},
			{"lone cr", "a\rb\nc\n", "c", "d", "a\rb\nd\n"},
			{"bom", "\ufeffone\ntwo", "one", "1", "\ufeff1\ntwo"},
			{"latin-1", "caf\xe9\nold\n", "old", "new", "caf\xe9\nnew\n"},
			{"shift-jis", "\x83\x41\x95\x5c\nold\n", "old", "new", "\x83\x41\x95\x5c\nnew\n"},
			{"stray byte", "\ufeffé \xff\nold\n", "old", "ü", "\ufeffé \xff\nü\n"},
			{"utf-16", inUTF16("é\r\nold\r\n"), "é\nold", "é\nnew\n→", inUTF16("é\r\nnew\r\n→\r\n")},
			{"utf-16 big-endian", "\xfe\xff\x00a\x00\n", "a", "b", "\xfe\xff\x00b\x00\n"},
			{"dollars", "price\n", "price", "$& $1 $$", "$& $1 $$\n"},
			{"quotes", "'x'\n", "'x'", `‘x’\n`, "‘x’\\n\n"},
			{"to nothing é", "all", "all", "", ""},
		} {
			f.put(c.name, c.before)
			f.must("read", toRead(c.name))
			if output := f.must("edit", toEdit(c.name, c.old, c.replacement)); strings.Contains(output.Text, "reformatted") {
				f.Errorf("%s: %s", c.name, output.Text)
			}
			f.holds(c.name, c.want)
			f.must("write", toWrite(c.name, "not stale"))
		}
	})
}

func TestEditRefusals(t *testing.T) {
	f := newFilesFixture(t, nil)
	f.put("f", "x = 1\nx = 1\naaa\n"+numberedLines(300)+"func total(a, b int) int {\n\treturn a + b\n}\n"+numberedLines(20))
	f.put("binary", "a\x00")
	f.put("locked", "a")
	f.ok(os.Chmod(f.path("locked"), 0o444))
	before := f.tree()
	f.refuses("edit", toEdit("f", "x = 1", "x = 2"), "Matches begin at:\n1\tx = 1\n2\tx = 1\n")
	f.refuses("edit", toEdit("f", "aa", "b"), "more than once")
	f.refuses("edit", toEdit("f", "func total(a int) int {\n    return a + b", ""), "304\tfunc total(a, b int) int {\n305\t\treturn a + b\n")
	f.refuses("edit", toEdit("f", "", "x"), "use write")
	f.refuses("edit", toEdit("f", "aaa", "aaa"), "the same")
	f.refuses("edit", toEdit("missing", "a", "b"), "missing: no such file")
	f.refuses("edit", toEdit("binary", "a", "b"), "binary")
	f.refuses("edit", toEdit("locked", "a", "b"), "read-only")
	f.refuses("edit", fileArgs{"file_path": "f", "old_string": "line", "new_string": strings.Repeat("x", 1<<20), "replace_all": true}, "over 16 MiB")
	f.must("read", toRead("locked"))
	f.refuses("write", toWrite("locked", "b"), "read-only")
	f.refuses("write", toWrite(".", "b"), "is a folder")
	f.refuses("write", toWrite("new/", "b"), "is a folder")
	f.treeIs(before)
	f.says("edit", fileArgs{"file_path": "f", "old_string": "x = 1", "new_string": "y", "replace_all": true}, "Edited f in 2 places.")
}

func TestWritePutsWhatWasSent(t *testing.T) {
	withEachEditor(t, func(f *filesFixture) {
		for _, c := range []struct{ name, before, content, want string }{
			{"new/dir/a.c", "", `puts("a\n");`, `puts("a\n");`},
			{"new crlf", "", "a\r\nb\r\n", "a\r\nb\r\n"},
			{"new mixed", "", "a\r\nb\n", "a\r\nb\n"},
			{"empty", "", "", ""},
			{"crlf", "x\r\n", "a\nb\r\n", "a\r\nb\r\n"},
			{"bom", "\ufeffx", "a", "\ufeffa"},
			{"bom sent", "\ufeffx", "\ufeffa", "\ufeffa"},
			{"utf-16", inUTF16("x\r\n"), "é\n", inUTF16("é\r\n")},
			{"latin-1", "caf\xe9", "é→", "é→"},
			{"binary", "\x00\r\n", "a\n", "a\n"},
		} {
			if c.before != "" {
				f.put(c.name, c.before)
				_, _ = f.call("read", toRead(c.name)) // a binary file is refused, but counts as seen
			}
			f.must("write", toWrite(c.name, c.content))
			f.holds(c.name, c.want)
		}
	})
}

func TestChangedFileIsNotOverwritten(t *testing.T) {
	for tool, args := range map[string]fileArgs{
		"write":       toWrite("f", "model\n"),
		"edit":        {"file_path": "f", "old_string": "r", "new_string": "R", "replace_all": true},
		"apply_patch": toPatch("*** Update File: f", "-first", "+model"),
	} {
		f := newFilesFixture(t, nil)
		f.put("f", "first\n")
		stored := f.must("read", toRead("f")).Files
		f.put("f", "first\nuser\n")
		f.refuses(tool, args, "read it again")
		f.restart()
		f.Remember(stored)
		f.refuses(tool, args, "read it again")

		f.must("read", toRead("f"))
		action, err := f.prepare(tool, args)
		f.ok(err)
		_, err = action.Preview(t.Context())
		f.ok(err)
		f.put("f", "first\nlater\n")
		if _, err := action.Run(t.Context(), tools.Runtime{}); err == nil {
			t.Errorf("%s ran after the file changed during the ask", tool)
		}
		f.holds("f", "first\nlater\n")

		f.must("read", toRead("f"))
		action, _ = f.prepare(tool, args)
		shown, _ := action.Preview(t.Context())
		if output, err := action.Run(t.Context(), tools.Runtime{}); err != nil || len(shown) != 1 || !slices.Equal(shown, output.Changes) {
			t.Errorf("%s showed %v and made %v (%v)", tool, shown, output.Changes, err)
		}
	}
}

func TestWriteReplacesOnlyWhatWasSeen(t *testing.T) {
	withEachEditor(t, func(f *filesFixture) {
		f.put("f", "one\ntwo\n")
		f.put("empty", "")
		f.must("write", toWrite("empty", "x"))
		f.must("write", toWrite("empty", "y"))
		f.refuses("write", toWrite("f", "x"), "has not been read")
		f.must("edit", toEdit("f", "one", "1"))
		f.must("apply_patch", toPatch("*** Update File: f", "-1", "+I"))
		f.refuses("write", toWrite("f", "x"), "has not been read")
		f.holds("f", "I\ntwo\n")
	})
}

func TestEditGoesAheadInAChangedFile(t *testing.T) {
	withEachEditor(t, func(f *filesFixture) {
		f.put("f", "a  = 1\r\n  b = 2\r\n")
		stored := f.must("read", toRead("f")).Files
		f.put("f", "a = 1\r\n\tb = 2\r\nuser\r\n")
		f.refuses("edit", toEdit("f", "gone", "x"), "read it again")
		output := f.must("edit", toEdit("f", "  b = 2", "  b = 3\n  c = 4"))
		if !strings.Contains(output.Text, "ignored blanks") || !strings.Contains(output.Text, "other changes") {
			f.Errorf("the model was told %q", output.Text)
		}
		f.refuses("write", toWrite("f", "x"), "read it again")
		f.restart()
		f.Remember(append(stored, output.Files...))
		f.refuses("write", toWrite("f", "x"), "read it again")
		f.holds("f", "a = 1\r\n\tb = 3\r\n\tc = 4\r\nuser\r\n")
	})
}

func TestEditInAChangedFileTakesNoPartForTheWhole(t *testing.T) {
	f := newFilesFixture(t, nil)
	f.put("f", "n = 1\nif n:\n  a\n")
	f.must("read", toRead("f"))
	f.put("f", "n = 10\nif n:\n    a\n")
	f.refuses("edit", toEdit("f", "n = 1", "n = 2"), "read it again")
	f.must("edit", toEdit("f", "  a", "  a\n  b"))
	f.holds("f", "n = 10\nif n:\n    a\n    b\n")
}

func TestLooseEditKeepsTheEncoding(t *testing.T) {
	f := newFilesFixture(t, nil)
	for before, want := range map[string]string{inUTF16("é\r\n\ta\r\n"): inUTF16("é\r\n\tb\r\n"), "caf\xe9\n\ta\n": "caf\xe9\n\tb\n"} {
		f.put("f", before)
		f.must("edit", toEdit("f", "  a", "  b"))
		f.holds("f", want)
	}
}

func TestChangeInALargeFileIsItsLinesAndContext(t *testing.T) {
	f := newFilesFixture(t, nil)
	f.put("f", numberedLines(2000))
	f.must("read", toRead("f"))
	output := f.must("edit", toEdit("f", "<5>", "five"))
	got := output.Changes[0]
	want := event.Change{
		Path: f.path("f"), Before: got.Before, After: output.Files[0].Hash, Offset: len("line <1>\n"), Line: 1,
		Old: "line <2>\nline <3>\nline <4>\nline <5>\nline <6>\nline <7>\nline <8>\n",
		New: "line <2>\nline <3>\nline <4>\nline five\nline <6>\nline <7>\nline <8>\n",
	}
	if got != want || output.Files[0].Line != 5 {
		t.Errorf("got %+v at %+v", got, output.Files)
	}
}

func TestEditorsUnsavedText(t *testing.T) {
	editor := &fakeBuffers{hides: true, restores: true}
	f := newFilesFixture(t, editor)
	f.put("f", "on disk\r\n")
	editor.buffers[f.path("f")] = "typed\nold\n"
	if text := f.must("read", toRead("f")).Text; !strings.HasPrefix(text, "1\ttyped\n2\told\n[This is the editor's unsaved") {
		t.Errorf("read %q", text)
	}
	f.must("edit", toEdit("f", "old", "new"))
	f.holds("f", "typed\r\nnew\r\n")
	if len(editor.writes) != 1 {
		t.Errorf("the editor wrote %v", editor.writes)
	}
	// Neither the buffer nor the bytes may be lost, so these are left to the user.
	for name, content := range map[string]string{"mixed": "a\r\nold\n", "latin": "caf\xe9\nold\n", "wide": inUTF16("old\n")} {
		f.put(name, content)
		editor.buffers[f.path(name)] = "typed\nold\n"
		f.refuses("edit", toEdit(name, "old", "new"), "ask the user to save it")
		f.refuses("apply_patch", toPatch("*** Delete File: "+name), "ask the user to save it")
		f.holds(name, content)
	}
	// An editor that knows a file's encoding has no unsaved text for all that.
	for _, c := range [][2]string{{"\x83\x41\nold\n", "ア\nold\n"}, {inUTF16("é\r\nold\r\n"), "é\nold\n"}} {
		f.restart()
		f.put("known", c[0])
		editor.buffers[f.path("known")] = c[1]
		f.must("edit", toEdit("known", "old", "new"))
	}
}

func TestEditorThatFormats(t *testing.T) {
	f := newFilesFixture(t, &fakeBuffers{hides: true, format: squeezeSpaces})
	output := f.must("write", toWrite("f", "a  b\nold\n"))
	if output.Changes[0].New != "a b\nold\n" || !strings.HasSuffix(output.Text, "now reads:\n1\ta b") {
		t.Errorf("got %+v", output)
	}
	f.must("edit", toEdit("f", "old", "new"))
	f.holds("f", "a b\nnew\n")
}

func TestEditorIsUsedOnlyInTheWorkspace(t *testing.T) {
	editor := &fakeBuffers{}
	f := newFilesFixture(t, editor)
	f.config.Cwd, f.config.Directories = f.path("cwd"), []string{f.path("more")}
	f.restart()
	for _, name := range []string{"cwd/a", "more/a", "outside/a"} {
		f.must("write", toWrite(f.path(name), "x"))
		f.holds(name, "x")
	}
	if !slices.Equal(editor.writes, []string{f.path("cwd/a"), f.path("more/a")}) {
		t.Errorf("the editor wrote %v", editor.writes)
	}
	editor.refuse = func(string) error { return errors.New("the user said no") }
	f.refuses("write", toWrite("a", "y"), "the user said no")
	f.refuses("write", toWrite("../more/a", "y"), "the user said no")
	f.holds("cwd/a", "x")
	f.must("write", toWrite("../more/b", "y")) // a root of which the editor has shown no knowledge
}

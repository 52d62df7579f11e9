package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"sluice/engine/event"
	"sluice/tools"
)

// filesFixture is a session's file tools on a scratch folder.
type filesFixture struct {
	*testing.T
	*Files
	config  FilesConfig
	dir     string
	mayRead func(string) bool
	redact  func(string) string
}

type fileArgs map[string]any

func newFilesFixture(t *testing.T, editor *fakeBuffers) *filesFixture {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := &filesFixture{T: t, dir: dir, config: FilesConfig{Cwd: dir}}
	if editor != nil {
		editor.buffers = map[string]string{}
		f.config.Editor = tools.Editor{Read: editor.read, Write: editor.write}
	}
	f.restart()
	return f
}

func (f *filesFixture) restart()                { f.Files = NewFiles(f.config) }
func (f *filesFixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *filesFixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *filesFixture) put(name, content string) {
	f.Helper()
	f.ok(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.ok(os.WriteFile(f.path(name), []byte(content), 0o644))
}

func (f *filesFixture) holds(name, want string) {
	f.Helper()
	if got, err := os.ReadFile(f.path(name)); err != nil || string(got) != want {
		f.Fatalf("%s holds %.200q (%v), want %.200q", name, got, err, want)
	}
}

// tree gives each file's mode and content.
func (f *filesFixture) tree() map[string]string {
	files := map[string]string{}
	f.ok(filepath.Walk(f.dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path[len(f.dir)+1:]] = info.Mode().String() + string(data)
		return err
	}))
	return files
}

func (f *filesFixture) treeIs(want map[string]string) {
	f.Helper()
	if got := f.tree(); !maps.Equal(got, want) {
		f.Fatalf("the folder holds\n%.300q, want\n%.300q", got, want)
	}
}

func (f *filesFixture) prepare(name string, args fileArgs) (tools.Action, error) {
	all := f.Tools()
	raw, _ := json.Marshal(args)
	return all[slices.IndexFunc(all, func(t tools.Tool) bool { return t.Name == name })].Prepare(raw)
}

func (f *filesFixture) call(name string, args fileArgs) (tools.Output, error) {
	action, err := f.prepare(name, args)
	if err != nil {
		return tools.Output{}, err
	}
	return action.Run(f.Context(), tools.Runtime{MayRead: f.mayRead, Redact: f.redact})
}

func (f *filesFixture) must(name string, args fileArgs) tools.Output {
	f.Helper()
	output, err := f.call(name, args)
	f.ok(err)
	return output
}

func (f *filesFixture) says(name string, args fileArgs, want string) {
	f.Helper()
	if got := f.must(name, args).Text; got != want {
		f.Errorf("%s %v says\n%.500q, want\n%.500q", name, args, got, want)
	}
}

func (f *filesFixture) refuses(name string, args fileArgs, part string) {
	f.Helper()
	if _, err := f.call(name, args); err == nil || !strings.Contains(err.Error(), part) {
		f.Errorf("%s gave the error %v, want one with %q", name, err, part)
	}
}

func toRead(name string) fileArgs           { return fileArgs{"file_path": name} }
func toWrite(name, content string) fileArgs { return fileArgs{"file_path": name, "content": content} }
func toEdit(name, old, replacement string) fileArgs {
	return fileArgs{"file_path": name, "old_string": old, "new_string": replacement}
}

func toPatch(lines ...string) fileArgs {
	return fileArgs{"patch": "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch\n"}
}

// fakeBuffers is an editor. Unless it is told otherwise, it passes on the disk's bytes as UTF-8.
type fakeBuffers struct {
	// hides makes buffers hold LF and no byte-order mark, and a missing file read as empty.
	// restores puts the file's first line end and its mark back on saving.
	hides, restores bool
	format          func(string) string
	refuse          func(path string) error // a write

	buffers map[string]string // unsaved
	writes  []string
}

func (e *fakeBuffers) read(_ context.Context, path string) (string, error) {
	if buffer, unsaved := e.buffers[path]; unsaved {
		return buffer, nil
	}
	data, err := os.ReadFile(path)
	buffer := string([]rune(string(data)))
	if e.hides {
		return strings.TrimPrefix(strings.ReplaceAll(buffer, "\r\n", "\n"), "\ufeff"), nil
	} else if err != nil {
		return "", errors.New("the editor's own way to say that it failed")
	}
	return buffer, nil
}

func (e *fakeBuffers) write(_ context.Context, path, content string) error {
	if e.refuse != nil {
		if err := e.refuse(path); err != nil {
			return err
		}
	}
	content = string([]rune(content))
	if e.format != nil {
		content = e.format(content)
	}
	if old, _ := os.ReadFile(path); e.restores {
		content = strings.ReplaceAll(content, "\r\n", "\n")
		if first, _, _ := strings.Cut(string(old), "\n"); strings.HasSuffix(first, "\r") {
			content = strings.ReplaceAll(content, "\n", "\r\n")
		}
		if strings.HasPrefix(string(old), "\ufeff") {
			content = "\ufeff" + content
		}
	}
	delete(e.buffers, path)
	e.writes = append(e.writes, path)
	return os.WriteFile(path, []byte(content), 0o644)
}

func squeezeSpaces(s string) string { return strings.ReplaceAll(s, "  ", " ") }

// withEachEditor runs a test on the disk alone, and under editors of each habit.
func withEachEditor(t *testing.T, test func(*filesFixture)) {
	for name, editor := range map[string]*fakeBuffers{
		"disk": nil, "plain": {}, "hides": {hides: true}, "restores": {hides: true, restores: true},
	} {
		t.Run(name, func(t *testing.T) { test(newFilesFixture(t, editor)) })
	}
}

func inUTF16(s string) string {
	raw := []byte{0xff, 0xfe}
	for _, r := range s {
		raw = append(raw, byte(r), byte(r>>8))
	}
	return string(raw)
}

func numberedLines(count int) string {
	var out strings.Builder
	for i := 1; i <= count; i++ {
		out.WriteString("line <" + strconv.Itoa(i) + ">\n")
	}
	return out.String()
}

func TestFileToolsAreSmall(t *testing.T) {
	size := 0
	for _, tool := range append(NewFiles(FilesConfig{}).Tools(), Todo(nil), Fetch("", nil)) {
		description, _ := json.Marshal(tool.Description)
		if compact, err := json.Marshal(tool.Schema); err != nil || string(compact) != string(tool.Schema) {
			t.Errorf("the schema of %s is not compact JSON: %v", tool.Name, err)
		}
		size += len(`{"type":"function","function":{"name":"","description":,"parameters":}},`+tool.Name) + len(description) + len(tool.Schema)
	}
	if t.Logf("%d bytes", size); size > 4710 {
		t.Errorf("the tools add %d bytes to every request", size)
	}
}

func TestFileNeeds(t *testing.T) {
	f := newFilesFixture(t, nil)
	t.Setenv("HOME", f.path("home"))
	t.Setenv("USERPROFILE", f.path("home"))
	need := func(kind tools.NeedKind, name string) tools.Need {
		return tools.Need{Kind: kind, Target: f.path(name), Named: f.path(name)}
	}
	for _, c := range []struct {
		tool string
		args fileArgs
		want []tools.Need
	}{
		{"read", toRead("~/a"), []tools.Need{need(tools.Read, "home/a")}},
		{"write", toWrite("x/../a", ""), []tools.Need{need(tools.Write, "a")}},
		{"edit", toEdit(f.path("a"), "x", "y"), []tools.Need{need(tools.Read, "a"), need(tools.Write, "a")}},
		{"apply_patch", toPatch("*** Update File: a", "*** Move to: b", "*** Delete File: c"),
			[]tools.Need{need(tools.Write, "b"), need(tools.Write, "a"), need(tools.Read, "a"), need(tools.Write, "c")}},
		{"grep", fileArgs{"pattern": "x"}, []tools.Need{need(tools.Read, "")}},
		{"glob", fileArgs{"pattern": "../*", "path": "a"}, []tools.Need{need(tools.Read, "")}},
		{"glob", fileArgs{"pattern": "~/src/**"}, []tools.Need{need(tools.Read, "home/src")}},
	} {
		if action, err := f.prepare(c.tool, c.args); err != nil || !slices.Equal(action.Needs, c.want) {
			t.Errorf("%s %v needs %v (%v), want %v", c.tool, c.args, action.Needs, err, c.want)
		}
	}
	f.refuses("read", toRead(""), "is not a path")
}

// storedChanges passes changes through JSON, as a journal does.
func (f *filesFixture) storedChanges(changes []event.Change) (stored []event.Change) {
	data, err := json.Marshal(changes)
	f.ok(err)
	f.ok(json.Unmarshal(data, &stored))
	return stored
}

func TestUndoAndRedoGiveTheSameBytes(t *testing.T) {
	long := numberedLines(1500)
	originals := map[string]string{
		"plain": long, "crlf": strings.ReplaceAll(long, "\n", "\r\n"), "mixed": "a\r\n" + long, "spaced": "a  b\n" + long,
		"bom": "\ufeff" + numberedLines(60), "latin": "caf\xe9\n" + long, "wide": inUTF16(long), "open": long + "end",
	}
	names := slices.Sorted(maps.Keys(originals))
	for seed, editor := range []*fakeBuffers{nil, {}, {hides: true, restores: true}, {hides: true, format: squeezeSpaces}} {
		f, random := newFilesFixture(t, editor), rand.New(rand.NewPCG(uint64(seed), 1))
		for name, content := range originals {
			f.put(name, content)
			f.ok(os.Chmod(f.path(name), 0o750))
		}
		before := f.tree()
		var changes []event.Change
		for i := range 60 {
			name, mark := names[random.IntN(len(names))], "<"+strconv.Itoa(i+1)+">"
			tool, args := "edit", toEdit(name, mark, "x  y\nz")
			switch random.IntN(12) {
			case 0:
				tool, args = "write", toWrite(name, numberedLines(61+i))
			case 1:
				tool, args = "apply_patch", toPatch("*** Delete File: "+name)
			case 2:
				tool, args = "apply_patch", toPatch("*** Update File: "+name, "*** Move to: moved/"+name+strconv.Itoa(i), "-line "+mark)
			}
			if _, err := os.Stat(f.path(name)); err != nil {
				tool, args = "write", toWrite(name, long)
			}
			_, _ = f.call("read", toRead(name)) // it may be gone
			changes = append(changes, f.must(tool, args).Changes...)
		}
		after := f.tree()
		// Every other time, the session comes back without its editor.
		if seed%2 == 0 {
			f.config.Editor = tools.Editor{}
		}
		f.restart()
		changes = f.storedChanges(changes)
		for range 2 { // the second finds nothing to do
			if restored := f.Revert(t.Context(), changes); restored.Kept != nil || len(restored.Done) < len(names) {
				t.Fatalf("undo: %v", restored)
			}
			f.treeIs(before)
		}
		if restored := f.Reapply(t.Context(), changes); restored.Kept != nil {
			t.Fatalf("redo: %v", restored)
		}
		for name, got := range f.tree() { // a file that was deleted and written anew has no mode on record
			if got[10:] != after[name][10:] {
				t.Errorf("redo left %s as %.80q", name, got)
			}
			delete(after, name)
		}
		if len(after) > 0 {
			t.Errorf("redo left out %d files", len(after))
		}
	}
}

func TestUndoGivesUpOnAnEditorThatNeverAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFilesFixture(t, nil)
		var changes []event.Change
		for _, name := range []string{"hung", "fine"} {
			f.put(name, "one\n")
			changes = append(changes, f.must("edit", toEdit(name, "one", "two")).Changes...)
		}
		f.config.Editor.Read = func(ctx context.Context, path string) (string, error) {
			if path == f.path("hung") {
				<-ctx.Done()
			}
			return "two\n", ctx.Err()
		}
		f.restart()
		restored := f.Revert(context.WithoutCancel(t.Context()), changes)
		if len(restored.Kept) != 1 || !strings.Contains(restored.Kept[0].Why, "no answer") {
			t.Errorf("got %v", restored)
		}
		f.holds("hung", "two\n")
		f.holds("fine", "one\n")
	})
}

func TestAWriteThatTheEditorAnswersLateIsOnRecord(t *testing.T) {
	for _, lands := range []string{"two\n", "one\n"} {
		synctest.Test(t, func(t *testing.T) {
			f := newFilesFixture(t, nil)
			f.put("f", "one\n")
			ctx, cancel := context.WithCancel(t.Context())
			f.config.Editor.Write = func(ctx context.Context, _, _ string) error {
				cancel()
				<-ctx.Done()
				return ctx.Err()
			}
			f.restart()
			action, err := f.prepare("edit", toEdit("f", "one", "two"))
			f.ok(err)
			output, err := action.Run(ctx, tools.Runtime{})
			if err == nil || !strings.Contains(err.Error(), "may still") {
				t.Errorf("got %v", err)
			}
			f.put("f", lands)
			f.config.Editor = tools.Editor{}
			f.restart()
			if restored := f.Revert(t.Context(), output.Changes); len(restored.Done) != 1 {
				t.Errorf("got %v", restored)
			}
			f.holds("f", "one\n")
		})
	}
}

func TestAFileThatEscapesToALongLineIsWrittenOnTheDisk(t *testing.T) {
	f := newFilesFixture(t, nil)
	f.config.Editor.Write = func(context.Context, string, string) error { return os.ErrInvalid }
	f.restart()
	f.put("f", "one"+strings.Repeat("\n", 3<<20))
	f.must("edit", toEdit("f", "one", "two"))
}

func TestUndoSparesTheUsersChanges(t *testing.T) {
	editor := &fakeBuffers{}
	f := newFilesFixture(t, editor)
	var changes []event.Change
	for _, name := range []string{"saved", "unsaved", "between", "untouched"} {
		f.put(name, "one\n")
		f.must("read", toRead(name))
		changes = append(changes, f.must("edit", toEdit(name, "one", "two")).Changes...)
	}
	f.put("saved", "user\n")
	editor.buffers[f.path("unsaved")] = "user\n"
	f.put("between", "two\nuser\n")
	f.must("read", toRead("between"))
	changes = append(changes, f.must("edit", toEdit("between", "two", "three")).Changes...)

	restored := f.Revert(t.Context(), changes)
	if len(restored.Kept) != 3 || !slices.Equal(restored.Done, []string{f.path("untouched")}) || restored.Kept[0].Why != "it has been changed since" {
		t.Errorf("got %v", restored)
	}
	f.holds("saved", "user\n")
	f.holds("unsaved", "two\n")
	f.holds("between", "three\nuser\n")
	f.must("edit", toEdit("untouched", "one", "1")) // what the model read first is true again

	change := f.must("edit", toEdit("untouched", "1", "2")).Changes[0]
	change.Offset = 1 << 40
	if restored := f.Revert(t.Context(), []event.Change{change}); len(restored.Kept) != 1 {
		t.Errorf("a damaged record gave %v", restored)
	}
	f.holds("untouched", "2\n")
}

func TestSessionsEditOneFileInTurn(t *testing.T) {
	f := newFilesFixture(t, nil)
	f.put("f", numberedLines(8))
	var sessions sync.WaitGroup
	for i := 1; i <= 8; i++ {
		other := *f
		other.restart()
		sessions.Go(func() {
			if _, err := other.call("edit", toEdit("f", "<"+strconv.Itoa(i)+">", "done")); err != nil {
				t.Error(err)
			}
		})
	}
	sessions.Wait()
	f.holds("f", strings.Repeat("line done\n", 8))
}

package lsp

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/engine/journal"
)

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
		t.Fatal("cannot write", path)
	}
}

// A oneFile plays a server's part against findings, for one file.
type oneFile struct {
	*findings
	path string
	by   *author
}

func newOneFile(t *testing.T, before ...string) oneFile {
	root := t.TempDir()
	f := oneFile{newFindings(root), filepath.Join(root, "a"), new(author)}
	f.beginCatchingUp()
	f.has(before...)
	f.blame(nil)
	return f
}

// has gives the file those lines, each of which has the error that follows its "!".
func (f oneFile) has(text ...string) {
	f.update(f.path, func(r *record) { r.text = text })
	p := publication{URI: uriOf(f.path)}
	for i, line := range text {
		if _, message, broken := strings.Cut(line, "!"); broken {
			p.Diagnostics = append(p.Diagnostics, diagnostic{Range: span{Start: position{Line: i}}, Message: message})
		}
	}
	f.publish(p, true)
}

// becomes returns the lines of the author's errors after a change.
func (f oneFile) becomes(text ...string) string {
	f.blame(f.by)
	f.has(text...)
	var found []int
	for _, v := range f.verdicts(f.by) {
		for _, p := range v.problems {
			found = append(found, p.line)
		}
	}
	slices.Sort(found)
	return fmt.Sprint(found)
}

func TestErrorsWithOneMessageAreToldApartByTheirLines(t *testing.T) {
	f := newOneFile(t, "old !undefined")
	want(t, "a second one ahead of it", f.becomes("new !undefined", "old !undefined"), "[1]")
	want(t, "the old one mended", f.becomes("x", "new !undefined"), "[2]")
	f = newOneFile(t, "old !undefined")
	want(t, "the old line reworded", f.becomes("", "older !undefined"), "[]")
}

func TestAnOldErrorIsNotNewForHavingBeenHidden(t *testing.T) {
	f := newOneFile(t, "a !type")
	want(t, "hidden", f.becomes("a", "b !syntax"), "[2]")
	want(t, "back", f.becomes("a !type"), "[]")
	want(t, "mended", f.becomes("a"), "[]")
	want(t, "made again", f.becomes("a !type"), "[1]")
}

func TestAnAnswerForAnEarlierTextIsNoAnswer(t *testing.T) {
	f := newOneFile(t, "fine")
	f.blame(f.by)
	f.update(f.path, func(r *record) { r.version, r.awaited, r.owed, r.by = 2, true, true, f.by })
	f.publish(publication{URI: uriOf(f.path), Version: new(1)}, true)
	want(t, "files that are unchecked", len(f.verdicts(f.by)), 1)
	f.publish(publication{URI: uriOf(f.path), Version: new(2)}, true)
	want(t, "after the answer", len(f.verdicts(f.by)), 0)
}

func TestPathsSurviveTheirURIs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "café 100% #1?", "[id]+@.ts")
	want(t, "the path", pathOf(uriOf(path)), path)
	want(t, "what is no file", pathOf("jdt://contents/rt.jar")+pathOf("file://")+pathOf("%"), "")
}

func edit(line, start, end int, text string) textEdit {
	return textEdit{span{position{line, start}, position{line, end}}, text}
}

func TestEditsCountInUTF16AndComeInAnyOrder(t *testing.T) {
	got, err := edited("🙂é x x\nx", []textEdit{edit(1, 0, 99, "c"), edit(0, 6, 7, "b"), edit(0, 4, 5, "a"), edit(0, 4, 5, "a")})
	want(t, "the text", got+fmt.Sprint(err), "🙂é a b\nc<nil>")
	for _, bad := range [][]textEdit{{edit(5, 0, 1, "")}, {edit(-1, 0, 0, "")}, {edit(0, 0, 2, "a"), edit(0, 1, 3, "b")}, {edit(0, 2, 1, "")}} {
		_, err := edited("abc\n", bad)
		want(t, fmt.Sprint(bad), err, errBadEdits)
	}
}

func TestAScanFindsSourcesManifestsAndInstalledPackages(t *testing.T) {
	root := t.TempDir()
	create := func(names ...string) {
		for _, name := range names {
			write(t, filepath.Join(root, name), "x")
		}
	}
	isSource := func(path string) bool { return extensionOf(path) == ".ts" }
	create("README.md", "node_modules/old/a.ts", ".cache/a.ts")
	want(t, "a glimpse of others' sources", glimpse(root, isSource), false)
	create("src/app/gone.ts", "same.ts")
	want(t, "a glimpse of its own", glimpse(root, isSource), true)

	before := scan(t.Context(), root, isSource)
	create("package.json", "notes.txt", ".git/b.ts", "node_modules/new/lib/a.ts", ".venv/lib/site-packages/new/a.py")
	os.Remove(filepath.Join(root, "src/app/gone.ts"))
	events := differences(before, scan(t.Context(), root, isSource))
	maps.DeleteFunc(events, func(path string, _ int) bool { return holdsPackages(filepath.Base(path)) }) // whose times may be too coarse
	wanted := map[string]int{}
	for name, kind := range map[string]int{"package.json": fileCreated, "node_modules/new": fileCreated, ".venv/lib/site-packages/new": fileCreated, "src/app/gone.ts": fileDeleted} {
		wanted[filepath.Join(root, name)] = kind
	}
	want(t, "the events", fmt.Sprint(events), fmt.Sprint(wanted))
}

func TestCachesGoWhenUnusedOrOutOfRoom(t *testing.T) {
	for maxStorage, wanted := range map[int64]string{0: "running recent older", 45: "running recent older", 35: "running recent", 1: "running"} {
		l := launch{store: journal.Store{Dir: t.TempDir()}, maxStorage: maxStorage}
		write(t, filepath.Join(l.store.Dir, ".contents", "for undo"), "ten bytes.")
		names := []string{"running", "recent", "older", "unused"}
		for i, age := range []time.Duration{3 * cacheLife, 2 * time.Hour, 48 * time.Hour, 2 * cacheLife} {
			l.root = names[i]
			write(t, filepath.Join(l.cache(), "index"), "ten bytes.")
			want(t, "ageing it", os.Chtimes(l.cache(), time.Time{}, time.Now().Add(-age)), nil)
		}
		l.root = "running"
		l.keepCache()
		l.sweepCaches()
		left := slices.DeleteFunc(names, func(name string) bool { l.root = name; return stampOf(l.cache()) == stamp{} })
		want(t, fmt.Sprint("what is left under ", maxStorage), strings.Join(left, " "), wanted)
	}
}

func TestALateAnswerForTheTextBeforeAChangeSaysWhatIsOld(t *testing.T) {
	f := newOneFile(t, "fine")
	f.update(f.path, func(r *record) { r.baseline, r.version, r.awaited, r.owed, r.by = 1, 2, true, true, f.by })
	f.publish(publication{URI: uriOf(f.path), Version: new(1), Diagnostics: []diagnostic{{Message: "old"}}}, true)
	want(t, "the new errors", f.becomes("a !new", "b !old"), "[1]")
}

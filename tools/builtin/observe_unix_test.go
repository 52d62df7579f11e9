//go:build unix

package builtin

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
)

// newObserved is a fixture whose commands are recorded, after a script has set it up.
func newObserved(t *testing.T, setUp string) *filesFixture {
	f := newFilesFixture(t, nil)
	f.config.StateDir = t.TempDir()
	f.restart()
	t.Cleanup(f.Close)
	f.shell(setUp)
	return f
}

func (f *filesFixture) shell(script string) {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = f.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// observe runs scripts as commands. A rule forbids reading any file called secret.
func (f *filesFixture) observe(scripts ...string) (changes []event.Change, gaps []string) {
	f.Helper()
	for _, script := range scripts {
		found, err := f.Observe(f.Context(), func(path string) bool { return filepath.Base(path) != "secret" },
			func() { f.shell(script) }, func(more []event.Change) { changes = append(changes, more...) })
		f.ok(err)
		for _, gap := range found {
			gaps = append(gaps, gap.Path[len(f.dir)+1:])
		}
	}
	slices.Sort(gaps)
	return f.storedChanges(changes), gaps
}

// everything is like tree, with links and folders.
func (f *filesFixture) everything() map[string]string {
	all := map[string]string{}
	f.ok(filepath.Walk(f.dir, func(path string, info fs.FileInfo, err error) error {
		content, _ := os.Readlink(path)
		if err == nil && info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		all[path[len(f.dir):]] = info.Mode().String() + content
		return err
	}))
	return all
}

func (f *filesFixture) restores(restored Restored, want map[string]string) {
	f.Helper()
	if got := f.everything(); !maps.Equal(got, want) || restored.Kept != nil {
		f.Fatalf("the folder holds\n%.80q, want\n%.80q\nand left %v", got, want, restored.Kept)
	}
}

func TestCommandsAreUndoneAndRedone(t *testing.T) {
	const setUp = `mkdir -p d/sub d/empty; echo one > a; echo two > 'é b'; echo deep > d/sub/f; printf '\0\377\n\1' > bin; : > none
		seq 5000 > long; printf 'x\r\ny' > crlf; ln -s a link; ln -s nowhere dangling; ln -s d folderlink; chmod 700 d/sub; chmod 755 bin`
	for name, scripts := range map[string][]string{
		"content":              {`echo 1 > a; printf '\0\376' >> bin; echo x > none; : > 'é b'; printf 'x\r\nz' > crlf`},
		"hunks":                {`sed -e '1d; 2500s/$/!/; $a\' -e end long > tmp; mv tmp long`},
		"same size and time":   {`cp -p a tmp; echo ONE > a; touch -r tmp a; rm tmp`},
		"everything removed":   {`rm -r ./*`},
		"made":                 {`mkdir -p n/e/w; echo x > n/f; chmod 711 n; ln -s ../a n/l; cp bin n/bin`},
		"moved":                {`mv d e; mv a e/a; mv link moved`},
		"swapped":              {`mv a t; mv bin a; mv t bin`},
		"modes":                {`chmod +x a; chmod 600 bin; chmod 750 d; echo more >> long; chmod 700 long`},
		"read-only":            {`echo x > new; echo y > a; chmod 444 new a`},
		"links":                {`ln -sf bin link; rm dangling; echo through > folderlink/sub/f`},
		"kinds":                {`rm -r d a link; echo x > d; mkdir a link; echo y > a/f; rm bin; ln -s a bin`},
		"kinds, over commands": {`rm a; ln -s bin a`, `rm a; mkdir a; echo x > a/f`, `rm -r a; echo again > a`},
		"made again":           {`rm bin`, `printf '\0\377\n\1' > bin`},
		"passing":              {`echo x > tmp`, `rm tmp; mkdir tmp`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newObserved(t, setUp)
			before := f.everything()
			changes, gaps := f.observe(scripts...)
			if gaps != nil {
				t.Errorf("not covered: %q", gaps)
			}
			after := f.everything()
			for range 2 {
				f.restores(f.Revert(t.Context(), changes), before)
				f.restores(f.Reapply(t.Context(), changes), after)
			}
		})
	}
}

func TestWhatIsNotCoveredIsNamedAndLeftAlone(t *testing.T) {
	const setUp = `printf '*.log\nbuild/\n' > .gitignore; mkdir build .git; echo o > build/o; echo l > a.log; echo hidden > secret
		dd if=/dev/zero of=huge bs=1 count=1 seek=17000000 2>/dev/null`
	for script, want := range map[string]struct{ changed, gaps string }{
		`echo new > b.log; echo o > build/p; echo x > .git/index; mkfifo pipe`: {},
		`echo more >> a.log; echo more >> secret; echo more >> huge`:           {"", "a.log huge secret"},
		`rm -r build .git secret`:              {"", ".git build secret"},
		`rm .gitignore`:                        {".gitignore", ""},
		`echo '*' > .gitignore`:                {".gitignore", ""},
		`mv secret open; mv build src`:         {"", "build open secret src"},
		`echo out > .gitignore; mkdir out sub`: {".gitignore sub", ""},
	} {
		f := newObserved(t, setUp)
		changes, gaps := f.observe(script)
		var changed []string
		for _, change := range changes {
			changed = append(changed, filepath.Base(change.Path))
		}
		if strings.Join(changed, " ") != want.changed || strings.Join(gaps, " ") != want.gaps {
			t.Errorf("%s changed %q with the gaps %q, want %q", script, changed, gaps, want)
		}
	}
}

func TestTheUsersChangesStayTheirs(t *testing.T) {
	f := newObserved(t, `echo one > a; echo one > b; echo one > c`)
	changes, _ := f.observe(`echo two > a; mkdir d; echo x > d/x; chmod 600 c; ln -s a link`)
	f.shell(`echo user > b; echo user > mine; echo user > d/mine; chmod 640 c; ln -sf b link`)
	more, _ := f.observe(`echo three >> b`)
	restored := f.Revert(t.Context(), append(changes, more...))
	f.shell(`test "$(cat a b mine d/mine link)" = "$(printf 'one\nuser\nuser\nuser\nuser')"; test ! -e d/x`)
	if info, _ := os.Stat(f.path("c")); info.Mode() != 0o640 || len(restored.Kept) != 2 {
		t.Errorf("c has the mode %v, and %v were left", info.Mode(), restored.Kept)
	}
}

func TestAFileThatCannotBeMovedBackStays(t *testing.T) {
	f := newObserved(t, `echo only > a; echo other > b`)
	changes, _ := f.observe(`mkdir -m 700 d; mv a d/a; mv b c`, `echo more >> d/a`)
	f.shell(`echo user > a`)
	want := f.everything()
	want["/b"] = want["/c"]
	delete(want, "/c")
	restored := f.Revert(t.Context(), changes)
	if got := f.everything(); !maps.Equal(got, want) || len(restored.Kept) != 3 || len(restored.Done) != 2 {
		t.Errorf("the folder holds\n%q, want\n%q\nafter %+v", got, want, restored)
	}
}

func TestAMoveThatTheUserTookBackIsNotMadeAgain(t *testing.T) {
	f := newObserved(t, `echo only > a`)
	changes, _ := f.observe(`mv a b`)
	f.shell(`mv b a; echo user >> a`)
	f.Revert(t.Context(), changes)
	f.shell(`test ! -e b; grep -q user a`)
}

func TestACommandIsNotGivenAnEditNorTakenForTheUser(t *testing.T) {
	f := newObserved(t, `echo one > a; echo one > b`)
	f.must("edit", toEdit("a", "one", "two"))
	var changes []event.Change
	_, err := f.Observe(t.Context(), func(string) bool { return true }, func() {
		f.must("edit", toEdit("b", "one", "two")) // as a subagent may, while a hook runs
		f.put("a", "one\n")
	}, func(more []event.Change) { changes = append(changes, more...) })
	f.ok(err)
	if note := f.Overrides(t.Context(), false); len(changes) != 1 || changes[0].Path != f.path("a") || note != "" {
		t.Errorf("got %v, and the note %q", changes, note)
	}
}

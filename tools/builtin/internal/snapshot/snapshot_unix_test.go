//go:build unix

package snapshot

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"sluice/engine/event"
	"sluice/tools"
)

type fixture struct {
	testing.TB
	*Snapshot
	dir string
}

func newFixture(t testing.TB, limits Limits) fixture {
	dir := t.TempDir()
	s := New(Config{Roots: []string{dir}, Private: t.TempDir(), Encodings: func() tools.Encodings { return nil }, Limits: limits})
	t.Cleanup(s.Close)
	return fixture{t, s, dir}
}

const commit = `git init -q; git add -A; git -c user.name=n -c user.email=e -c gc.auto=0 commit -qm m`

func (f fixture) shell(script string) string {
	f.Helper()
	if _, err := exec.LookPath("git"); err != nil && strings.Contains(script, "git") {
		f.Skip("install git")
	}
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = f.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func anything(string) bool { return true }

// around returns, by name, the old text of each file that run changes, or why that is not known.
func (f fixture) around(run func()) map[string]string {
	f.Helper()
	if err := f.Begin(f.Context(), anything); err != nil {
		f.Fatal(err)
	}
	run()
	old := map[string]string{}
	gaps, err := f.End(anything, func(changes []event.Change) { old[filepath.Base(changes[0].Path)] = string(changes[0].Old) })
	if err != nil {
		f.Fatal(err)
	}
	for _, gap := range gaps {
		old[filepath.Base(gap.Path)] = gap.Why
	}
	return old
}

func (f fixture) loses(script, want string) {
	f.Helper()
	if got := fmt.Sprintf("%q", f.around(func() { f.shell(script) })); got != want {
		f.Errorf("%s gave %s, want %s", script, got, want)
	}
}

func askingGit() Limits {
	limits := DefaultLimits()
	limits.Small = 0
	return limits
}

func TestOnlyWhatGitLacksIsCopied(t *testing.T) {
	f := newFixture(t, askingGit())
	f.shell(`for n in clean dirty staged; do echo $n > $n; done; printf 'a\r\n' > crlf; echo 'crlf text' > .gitattributes; ` + commit +
		`; echo 1 > dirty; echo 2 > staged; git add staged; echo 3 > new`)
	f.loses(`true`, `map[]`)
	if want := int64(len("1\n2\n3\na\r\n")); f.copies.size != want {
		t.Errorf("%d bytes were copied, want %d", f.copies.size, want)
	}
	f.loses(`git reset -q --hard; git clean -qfd; git gc -q --prune=now; rm clean crlf`,
		`map["clean":"clean\n" "crlf":"a\r\n" "dirty":"1\n" "new":"3\n" "staged":"2\n"]`)
}

func TestACommandThatDestroysTheRepository(t *testing.T) {
	for old, limits := range map[string]Limits{"a\n": DefaultLimits(), errGone.Error(): askingGit()} {
		f := newFixture(t, limits)
		f.shell(`echo a > a; ` + commit)
		f.loses(`rm -rf .git a`, fmt.Sprintf(`map[".git":%q "a":%q]`, whyRepository, old))
	}
}

func TestGitRunsNothingAndWritesNothing(t *testing.T) {
	f, ran := newFixture(t, askingGit()), filepath.Join(t.TempDir(), "ran")
	f.shell(`echo a > a; echo '* filter=f diff=f' > .gitattributes; ` + commit + `; touch a
		for key in core.fsmonitor core.pager filter.f.clean filter.f.smudge diff.f.textconv; do git config $key 'touch ` + ran + `; cat'; done`)
	stamps := func() (all string) {
		_ = filepath.Walk(filepath.Join(f.dir, ".git"), func(path string, info fs.FileInfo, err error) error {
			all += fmt.Sprintln(path, info.ModTime())
			return err
		})
		return all
	}
	before := stamps()
	f.loses(`rm a`, `map["a":"a\n"]`)
	if _, err := os.Stat(ran); err == nil || stamps() != before || f.copies.size > 0 {
		t.Errorf("a program of the repository's ran (%v), git wrote in it, or it was not asked", err)
	}
}

func TestAWorkspaceThatARepositoryAboveIgnores(t *testing.T) {
	f := newFixture(t, DefaultLimits())
	f.shell(`git init -q; echo '*' > .gitignore; mkdir project; cd project; echo a > a; echo b > b; echo b > .gitignore`)
	f.config.Roots = []string{filepath.Join(f.dir, "project")}
	f.loses(`cd project; rm a b`, fmt.Sprintf(`map["a":"a\n" "b":%q]`, whyIgnored))
}

func TestLimits(t *testing.T) {
	for want, limit := range map[string]func(*Limits){
		"more than 2 files": func(l *Limits) { l.Entries = 2 },
		"neither holds":     func(l *Limits) { l.Copied = 5 },
		"takes more than":   func(l *Limits) { l.Time = 0 },
		"home folder":       func(*Limits) {},
	} {
		limits := DefaultLimits()
		limit(&limits)
		f := newFixture(t, limits)
		if t.Setenv("HOME", "/nowhere"); want == "home folder" {
			t.Setenv("HOME", filepath.Join(f.dir, "user"))
		}
		f.shell(`echo a > a; echo b > b; echo c > c`)
		for range maxTimeouts {
			if err := f.Begin(t.Context(), anything); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		if f.refusal == nil || f.copies.size > 0 {
			t.Errorf("past the limit %q it would scan again, or keeps copies", want)
		}
	}
	limits := DefaultLimits()
	limits.Copied = 5
	newFixture(t, limits).loses(`echo a > a; echo large > b`, `map["a":"" "b":"more changed at once than can be kept"]`)
}

// plant fills the folder with 154 MB of files, nine to a folder. Go's source tree is like that, with 11,000.
func (f fixture) plant(files int) {
	filler := strings.Repeat("some text that is much like source code\n", 350*11_000/files)
	for i := range files {
		path := filepath.Join(f.dir, fmt.Sprintf("d%d/d%d/f%d.go", i/300, i/9, i))
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, fmt.Append(nil, i, filler), 0o600) != nil {
			f.Fatal("cannot write", path)
		}
	}
	f.shell(`printf '*.o\n/bin\nnode_modules/\n' > .gitignore; ` + commit)
}

// BenchmarkCommand measures what is added to a command that changes one file of a clean repository: to the first, and to each later one.
func BenchmarkCommand(b *testing.B) {
	for _, files := range []int{11_000, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			limits := DefaultLimits()
			limits.Time, limits.Entries = time.Minute, 1_000_000
			f, n := newFixture(b, limits), 0
			f.plant(files)
			command := func() {
				n++
				if old := f.around(func() { _ = os.WriteFile(filepath.Join(f.dir, "d0/d0/f0.go"), fmt.Append(nil, n), 0o600) }); len(old) != 1 {
					b.Fatal(old)
				}
			}
			start, atStart := time.Now(), cpuMs()
			command()
			first, afterFirst, stored := time.Since(start), cpuMs(), f.copies.size
			for b.Loop() {
				command()
			}
			b.ReportMetric((cpuMs()-afterFirst)/float64(b.N), "cpu-ms/op")
			b.ReportMetric(afterFirst-atStart, "first-cpu-ms")
			b.ReportMetric(float64(first.Milliseconds()), "first-ms")
			b.ReportMetric(float64(stored), "first-bytes-stored")
		})
	}
}

// cpuMs is the time that this process and its ended children have used.
func cpuMs() (ms float64) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		ms += float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
	}
	return ms
}

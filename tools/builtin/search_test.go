package builtin

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sluice/engine/event"
)

func TestNamesThatLookTheSame(t *testing.T) {
	f := newFilesFixture(t, nil)
	for typed, name := range map[string]string{
		"9.41 AM.txt": "9.41\u202fAM.txt", "Ann's - notes/a": "Ann’s – notes/a", "café\u00a01": "cafe\u0301 1", "mark": "\u200emark",
	} {
		f.put(name, "one\n")
		if action, err := f.prepare("read", toRead(typed)); err != nil || action.Needs[0].Target != f.path(name) || action.Needs[0].Named != f.path(name) {
			t.Errorf("%q needs %v (%v)", typed, action.Needs, err)
		}
		if got := f.must("read", toRead(typed)).Text; !strings.HasPrefix(got, "1\tone\n") || !strings.Contains(got, `\u`) {
			t.Errorf("%q reads as %q", typed, got)
		}
		f.must("write", toWrite(typed, "two\n"))
		f.must("edit", toEdit(typed, "two", "three"))
		f.must("apply_patch", toPatch("*** Update File: "+typed, "-three", "+four"))
		f.holds(name, "four\n")
		f.says("glob", fileArgs{"pattern": typed + "*"}, filepath.FromSlash(name)+"\n")
	}
	f.put("a\u00a0b", "first")
	f.put("a\u202fb", "second")
	f.refuses("read", toRead("a b"), "no such file")
	f.says("read", toRead("a\u202fb"), "1\tsecond\n")
}

func TestNamesThatReadAsGlobs(t *testing.T) {
	f := newFilesFixture(t, nil)
	for _, name := range []string{"app/[lang]/(shop)/a.ts", "app/l/(shop)/b.ts", "app/[[...all]]/[id].js", "{{name}}/c.py", "odd[/d"} {
		f.put(name, "x")
	}
	for pattern, want := range map[string]string{
		"app/[lang]/(shop)/**/*.[jt]s": "app/[lang]/(shop)/a.ts", `app/\[lang\]/**`: "app/[lang]/(shop)/a.ts", "**/[lang]/*/a.*": "app/[lang]/(shop)/a.ts",
		"app/[k-m]/**": "app/l/(shop)/b.ts", "[id].{js,ts}": "app/[[...all]]/[id].js", "**/[[...all]]/*": "app/[[...all]]/[id].js",
		"**/{{name}}/*.{py}": "{{name}}/c.py", "odd[/": "odd[/d",
	} {
		f.says("glob", fileArgs{"pattern": pattern}, filepath.FromSlash(want)+"\n")
	}
}

func TestSearchSeesWhatGitSees(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("install git to run this")
	}
	f := newFilesFixture(t, nil)
	t.Setenv("HOME", f.path("home"))
	t.Setenv("XDG_CONFIG_HOME", "")
	f.config.Cwd = f.path("work")
	f.restart()
	git := func(args string) string {
		out, err := exec.Command("git", append([]string{"-C", f.config.Cwd}, strings.Fields(args)...)...).Output()
		f.ok(err)
		return filepath.FromSlash(string(out))
	}
	f.put("home/.config/git/ignore", "usual\n")
	f.put("home/skip", "chosen\n")
	f.put("work/.gitignore", "*.log\nout/\njobs/*\n")
	for name := range strings.FieldsSeq("a.log kept.log out/deep/kept out/deep/made.log jobs/a usual chosen") {
		f.put("work/"+name, "x")
	}
	git("init -q")
	git("add -f kept.log out/deep/kept")
	f.says("glob", fileArgs{"pattern": "*"}, filepath.FromSlash(".gitignore\nchosen\nkept.log\nout/deep/kept\n"))
	git("config core.excludesFile ~/skip")
	git("add .")
	f.says("glob", fileArgs{"pattern": "*"}, git("ls-files"))
	f.says("glob", fileArgs{"pattern": "out/deep/*"}, filepath.FromSlash("out/deep/kept\nout/deep/made.log\n"))
	f.says("glob", fileArgs{"pattern": "*", "path": "jobs"}, filepath.FromSlash("jobs/a\n"))
}

func TestEmptySearchSaysWhy(t *testing.T) {
	f := newFilesFixture(t, nil)
	for name, content := range map[string]string{
		".gitignore": ".env\nbuild\ncache\n", ".env": "wren secret", "build/a.js": "wren", "cache/.env": "wren secret", "cache/b": "", "a": "one\ntwo\n",
	} {
		f.put(name, content)
	}
	f.mayRead = func(path string) bool { return filepath.Base(path) != ".env" }
	const ignored = "\n[Not searched, as git ignores them: build/"
	f.says("glob", fileArgs{"pattern": "*.js"}, "No files match."+ignored+"; give one as path to search it]")
	f.says("glob", fileArgs{"pattern": ".env"}, "No files match.")
	for pattern, want := range map[string]struct{ shown, advice string }{
		"wren": {ignored + "]", "give one as path"}, `one\|two`: {"", "write a|b"}, `one\ntwo`: {"", "span lines"}, "one\ntwo": {"", "span lines"},
		"secret": {}, `x\\|y\\n`: {}, `x[^\n]`: {},
	} {
		output := f.must("grep", fileArgs{"pattern": pattern})
		shown := event.ToolResult{Text: output.Text, Advice: output.Advice, Outcome: event.OutcomeOK}.Shown()
		if shown != "No matches."+want.shown || !strings.Contains(output.Text, want.advice) || (want.advice == "") != (shown == output.Text) {
			t.Errorf("%q gave %q, shown as %q", pattern, output.Text, shown)
		}
	}
}

package search

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func plant(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func names(t *testing.T, tree Tree) (found []string) {
	for path := range tree.Files(t.Context()) {
		found = append(found, filepath.ToSlash(path[len(tree.Root)+1:]))
	}
	return found
}

func program(t testing.TB, name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("install %s to run this", name)
	}
	return path
}

func TestIgnoreRules(t *testing.T) {
	files := map[string]string{
		".gitignore": "\ufeff*.log\r\n!keep.log\r\n# comment\n/top\nout/\ndocs/*.tmp\n**/gen/x\nall/**\n!all/but\n" +
			"a/**/z\n\\#hash\n{b,c}\nspace   \nv[[:digit:]]\n[!a-y]1\n!out/back\n[broken\n",
		"sub/.gitignore":    "!again.log\n/here\n",
		".git/info/exclude": "private\nkeep.log\n",
	}
	shown := []string{
		".gitignore", ".hidden/f", "all/but", "b", "b1", "docs/deep/a.tmp", "here", "keep.log",
		"sub/.gitignore", "sub/again.log", "sub/all", "sub/deep/here", "sub/out", "sub/top", "va",
	}
	for _, name := range append(strings.Fields("a.log again.log top out/back sub/deep/out/f docs/a.tmp gen/x sub/gen/x all/f "+
		"a/z a/1/2/z #hash {b,c} space v1 z1 sub/here sub/b.log private"), shown...) {
		files[name] += ""
	}
	dir := plant(t, files)
	if got := names(t, Tree{Root: dir}); !slices.Equal(got, shown) {
		t.Errorf("got  %q,\nwant %q", got, shown)
	}
	if got := names(t, Tree{Root: filepath.Join(dir, "sub")}); !slices.Equal(got, []string{".gitignore", "again.log", "all", "deep/here", "out", "top"}) {
		t.Errorf("from below, got %q", got)
	}
	t.Run("git agrees", func(t *testing.T) {
		var out []byte
		for _, args := range []string{"init -q", "ls-files --others --exclude-standard"} {
			git := exec.Command(program(t, "git"), strings.Fields(args)...)
			git.Dir, git.Env = dir, []string{"HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
			var err error
			if out, err = git.Output(); err != nil {
				t.Fatal(err)
			}
		}
		if got := strings.Fields(string(out)); !slices.Equal(got, shown) {
			t.Errorf("git lists %q", got)
		}
	})
}

func TestIgnoreRulesStopAtARepository(t *testing.T) {
	dir := plant(t, map[string]string{".gitignore": "*.log\n.*", "plain/a.log": "", "repo/.git": "gitdir: elsewhere", "repo/a.log": ""})
	if got := names(t, Tree{Root: dir}); !slices.Equal(got, []string{"repo/a.log"}) {
		t.Errorf("got %q", got)
	}
	if got := names(t, Tree{Root: filepath.Join(dir, "plain"), Top: dir}); got != nil {
		t.Errorf("beneath the top, got %q", got)
	}
}

func FuzzIgnore(f *testing.F) {
	f.Add("*.o\n!a/**/b\n[[:alpha:]]\\ \n{a,b}/", "a/x/b", false)
	f.Add("**/\n/\n!\n\\", "{", true)
	f.Fuzz(func(t *testing.T, content, path string, isFolder bool) {
		file := parseIgnore("/", content)
		got := ignores{file}.ignored("/"+path, isFolder)
		for i := range file.rules {
			file.rules[i].suffix = ""
		}
		// The shortcut by suffix changes nothing, for the names that people give files.
		if clean := !strings.HasSuffix(path, "/") && !strings.ContainsRune(path, '\ufffd'); clean && got != (ignores{file}).ignored("/"+path, isFolder) {
			t.Errorf("the suffix makes it %v", got)
		}
		if (ignores{file, parseIgnore("/", "!*")}).ignored("/"+path, isFolder) {
			t.Error("a deeper file did not have the last word")
		}
	})
}

package repo

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// shell runs a script in which git knows who commits.
func shell(t *testing.T, dir, script string) string {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("install git")
	}
	cmd := exec.Command("sh", "-c", `git() { command git -c user.name=n -c user.email=e "$@"; }; `+script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	out, _ := cmd.Output()
	return strings.TrimSpace(string(out))
}

func TestHeadIsWhatGitSays(t *testing.T) {
	top := t.TempDir()
	for i, step := range [][2]string{
		{"", "init -b a/trunk"}, {"", "commit --allow-empty -m one"}, {"", "pack-refs --all"}, {"", "worktree add other"},
		{"other", "commit --allow-empty -m two"}, {"other", "checkout --detach HEAD^"},
	} {
		dir := filepath.Join(top, step[0])
		shell(t, dir, "git "+step[1])
		got := Find(filepath.Join(dir, "sub"), "").Head()
		want := Head{shell(t, dir, "git branch --show-current"), shell(t, dir, "git rev-parse -q --verify HEAD")}
		if got != want || (got.Commit == "") != (i == 0) {
			t.Errorf("after git %s: got %q, want %q", step[1], got, want)
		}
	}
}

func TestStatusListsChangesAndRunsNoFilter(t *testing.T) {
	top := t.TempDir()
	sub := filepath.Join(top, "sub")
	shell(t, top, `git init; mkdir sub sub/new; for f in above sub/gone sub/same "sub/é x"; do echo a > "$f"; done; git add .; git commit -m one
		echo '* filter=Own' > .gitattributes; git config filter.Own.clean "touch '$PWD/ran'; cat"; git config filter.Own.required true
		rm sub/gone; touch -t 200001010000 sub/same; for f in above sub/new/f "sub/é x"; do echo b > "$f"; done`)
	got, err := Find(sub, "").Status(t.Context(), sub, nil)
	want := []Change{{"D", filepath.Join(sub, "gone"), false}, {"M", filepath.Join(sub, "é x"), false}, {"??", filepath.Join(sub, "new"), true}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	if ran := shell(t, top, "ls ran; git status >/dev/null; ls ran"); ran != "ran" {
		t.Errorf("the filter should run for plain git alone, but its file was listed as %q", ran)
	}
}

package record

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestHeadIsWhatGitSays(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("install git")
	}
	top := t.TempDir()
	git := func(dir, args string) string {
		cmd := exec.Command("git", append([]string{"-c", "user.name=n", "-c", "user.email=e"}, strings.Fields(args)...)...)
		cmd.Dir, cmd.Env = filepath.Join(top, dir), []string{"PATH=" + os.Getenv("PATH")}
		out, _ := cmd.Output()
		return strings.TrimSpace(string(out))
	}
	for i, step := range [][2]string{
		{"", "init"}, {"", "commit --allow-empty -m one"}, {"", "pack-refs --all"}, {"", "worktree add other"},
		{"other", "commit --allow-empty -m two"}, {"other", "checkout --detach HEAD^"},
	} {
		git(step[0], step[1])
		got := headOf(filepath.Join(top, step[0], "sub"), "")
		if want := git(step[0], "rev-parse -q --verify HEAD"); got != want || (got == "") != (i == 0) {
			t.Errorf("after git %s: got %q, want %q", step[1], got, want)
		}
	}
}

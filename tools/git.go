package tools

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"time"
)

// Git prepares a question about a repository whose settings may be anybody's. It runs outside the sandbox,
// so it is only for commands that run no hook or filter and take no lock, such as ls-files and cat-file.
// It fails if git itself lies in dir or in one of the workspace's folders.
func Git(ctx context.Context, dir string, workspace []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-replace-objects", "-c", "core.fsmonitor=false"}, args...)...)
	program, err := Resolve(cmd.Path)
	for _, folder := range append([]string{dir}, workspace...) {
		if folder, _ = Resolve(folder); err != nil || Within(folder, program) {
			cmd.Err = errors.New("git is in the workspace, where a command could have put it")
		}
	}
	// A partial clone would fetch what it lacks, with the programs that its settings name.
	cmd.Dir, cmd.WaitDelay, cmd.Env = dir, time.Second, []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_OPTIONAL_LOCKS=0"}
	for _, name := range []string{"PATH", "HOME", "XDG_CONFIG_HOME", "USERPROFILE", "GIT_CONFIG_GLOBAL"} {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}

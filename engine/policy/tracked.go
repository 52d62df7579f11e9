package policy

import (
	"context"
	"iter"
	"os/exec"
	"strings"
	"time"
)

// listTimeout is how long git is given to list its files.
const listTimeout = 5 * time.Second

// tracked yields the names, from dir, of the files that git tracks under a pathspec.
// If git cannot say, it yields all that are beneath dir.
func (r *reach) tracked(dir, pathspec string) iter.Seq[string] {
	return func(yield func(string) bool) {
		ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
		defer cancel()
		// This runs unconfined, so the repository's configuration must start nothing: no monitor, and no transport.
		git := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=", "ls-files", "-z", "--recurse-submodules", "--", pathspec)
		git.Dir, git.Env = dir, []string{"GIT_ALLOW_PROTOCOL=none", "HOME=" + r.Home}
		list, err := git.Output()
		if err != nil {
			r.beneath(dir)(yield)
			return
		}
		for name := range strings.SplitSeq(string(list), "\x00") {
			if r.budget--; r.budget < 0 || name != "" && !yield(name) {
				return
			}
		}
	}
}

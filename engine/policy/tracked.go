package policy

import (
	"context"
	"iter"
	"strings"
	"time"

	"sluice/tools"
)

// To judge one call, git is asked for its files at most maxListings times, each for at most listTimeout.
const (
	maxListings = 16
	listTimeout = 5 * time.Second
)

// tracked yields the names, from dir, of the files that git tracks under a pathspec.
// If git cannot say, it yields all that are beneath dir.
func (r *reach) tracked(dir, pathspec string) iter.Seq[string] {
	return func(yield func(string) bool) {
		query := gitQuery{dir, pathspec}
		names, known := r.listed[query]
		if !known && len(r.listed) < maxListings {
			names = query.run(r.Home, r.Roots)
			r.listed[query] = names
		}
		if names == nil {
			r.beneath(dir)(yield)
		}
		for _, name := range names {
			if r.budget--; r.budget < 0 || name != "" && !yield(name) {
				return
			}
		}
	}
}

// A gitQuery asks which files git tracks.
type gitQuery struct{ dir, pathspec string }

// run returns nil if git fails.
func (q gitQuery) run(home string, workspace []string) []string {
	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()
	git := tools.Git(ctx, q.dir, workspace, "ls-files", "-z", "--recurse-submodules", "--", q.pathspec)
	git.Env = append(git.Env, "HOME="+home)
	list, err := git.Output()
	if err != nil {
		return nil
	}
	return strings.Split(string(list), "\x00")
}

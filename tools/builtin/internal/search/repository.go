package search

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"sluice/tools"
)

// A repository is what git knows of a work tree beyond its .gitignore files.
// Where git cannot be run, it has the usual exclude files and tracks nothing.
type repository struct {
	dir string // with a separator at its end
	ask func(args ...string) string
	// tracked holds the tracked files that the rules exclude, and their folders. It is nil until it is needed.
	tracked map[string]bool
}

func openRepository(ctx context.Context, dir string, workspace []string) *repository {
	return &repository{dir: dir, ask: func(args ...string) string {
		out, _ := tools.Git(ctx, dir, workspace, args...).Output()
		return strings.TrimSuffix(string(out), "\n")
	}}
}

// excludes returns the user's rules, and then the repository's own.
func (r *repository) excludes() (rules ignores) {
	home, _ := os.UserHomeDir()
	global := cmp.Or(r.ask("config", "--path", "core.excludesFile"),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore"))
	own := filepath.Join(".git", "info", "exclude")
	if info, err := os.Stat(r.dir + ".git"); err == nil && !info.IsDir() { // a submodule or a linked work tree
		own = cmp.Or(r.ask("rev-parse", "--git-path", "info/exclude"), own)
	}
	for _, path := range []string{global, own} {
		if !filepath.IsAbs(path) {
			path = r.dir + path
		}
		if path, err := tools.Resolve(path); err == nil {
			rules = append(rules, parseIgnore(r.dir, readSmall(path)))
		}
	}
	return rules
}

// tracks reports whether git tracks an excluded file, or any in an excluded folder. A nil repository tracks nothing.
func (r *repository) tracks(path string) bool {
	if r == nil {
		return false
	}
	if r.tracked == nil {
		r.tracked = map[string]bool{}
		for name := range strings.SplitSeq(r.ask("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"), "\x00") {
			for name = filepath.FromSlash(name); name != "." && !r.tracked[name]; name = filepath.Dir(name) {
				r.tracked[name] = true
			}
		}
	}
	return r.tracked[path[len(r.dir):]]
}

package policy

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sluice/engine/policy/internal/rule"
	"sluice/tools"
)

// gitFiles returns the folders in which git must write to commit in dir, and the
// paths that would have it run a program, or look elsewhere for those that do.
func gitFiles(dir, home string) (writable, protected []string) {
	top, found := tools.GitRoot(dir, home)
	if !found {
		return nil, nil
	}
	own := filepath.Join(top, ".git")
	info, err := os.Lstat(own)
	if err != nil {
		return nil, nil
	}
	if !info.IsDir() {
		protected = []string{own}
		own = pointedAt(own, "gitdir:")
	}
	shared := pointedAt(filepath.Join(own, "commondir"), "")
	// A command can write a .git file that points anywhere, so what it points at must point back.
	switch {
	case info.IsDir(), pointedAt(filepath.Join(own, "config"), "worktree =") == top: // the second is a submodule
		writable = []string{own}
	case pointedAt(filepath.Join(own, "gitdir"), "") == filepath.Join(top, ".git") &&
		filepath.Join(shared, "worktrees") == filepath.Dir(own) && exists(filepath.Join(shared, "HEAD")):
		writable = []string{shared}
	}
	for _, gitDir := range append([]string{own}, writable...) {
		protected = append(protected, gitSettings(gitDir)...)
	}
	return writable, protected
}

// gitSettings lists those paths for one of git's folders, and for its submodules'.
func gitSettings(gitDir string) (paths []string) {
	for _, name := range []string{"hooks", "config", "config.worktree", "commondir"} {
		paths = append(paths, filepath.Join(gitDir, name))
	}
	_ = filepath.WalkDir(filepath.Join(gitDir, "modules"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !exists(filepath.Join(path, "HEAD")) {
			return nil // a submodule's name may have slashes
		}
		paths = append(paths, gitSettings(path)...)
		return fs.SkipDir
	})
	return paths
}

// pointedAt returns the real path that follows a prefix on a line of one of git's
// small files. With no such line it returns the file's own.
func pointedAt(file, prefix string) string {
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() < 1<<20 {
		text, _ := os.ReadFile(file)
		for line := range strings.Lines(string(text)) {
			if path, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
				if path = strings.TrimSpace(path); !filepath.IsAbs(path) {
					path = filepath.Join(filepath.Dir(file), path)
				}
				return rule.Real(path)
			}
		}
	}
	return rule.Real(file)
}

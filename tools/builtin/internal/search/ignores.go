package search

import (
	"path/filepath"
	"slices"

	"sluice/tools"
)

// Ignores are the rules of git's ignore files that hold in one folder, for a walk other than a [Tree]'s.
// They are the work tree's own files alone, so they start no process.
type Ignores struct{ rules ignores }

// IgnoresAbove returns the rules that reach a folder from those above it.
func IgnoresAbove(dir string) (i Ignores) {
	top, _ := tools.GitRoot(dir, "")
	for _, above := range tools.Folders(top, dir) {
		if above != dir {
			i = i.Enter(above, above == top, true)
		}
	}
	return i
}

// Enter adds a folder's own rules, given whether it has a .git and a .gitignore.
func (i Ignores) Enter(dir string, repository, hasIgnoreFile bool) Ignores {
	if dir = asFolder(dir); repository {
		i.rules = ignores{parseIgnore(dir, readSmall(filepath.Join(dir, ".git", "info", "exclude")))}
	}
	if hasIgnoreFile {
		i.rules = i.rules.with(dir)
	}
	return i
}

// with adds a folder's .gitignore.
func (files ignores) with(dir string) ignores {
	return append(slices.Clip(files), parseIgnore(dir, readSmall(dir+".gitignore")))
}

// Ignored judges a path in the folder.
func (i Ignores) Ignored(path string, isFolder bool) bool {
	return i.rules.ignored(filepath.ToSlash(path), isFolder)
}

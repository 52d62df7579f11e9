package search

import "path/filepath"

// Ignores are the rules of git's ignore files that hold in one folder, for a walk other than a [Tree]'s.
type Ignores struct{ rules ignores }

// IgnoresAbove returns the rules that reach a folder from those above it.
func IgnoresAbove(dir string) Ignores { return Ignores{Tree{Root: dir}.inherited()} }

// Enter adds a folder's own rules, given whether it has a .git and a .gitignore.
func (i Ignores) Enter(dir string, repository, hasIgnoreFile bool) Ignores {
	return Ignores{i.rules.enter(asFolder(dir), repository, hasIgnoreFile)}
}

// Ignored judges a path in the folder.
func (i Ignores) Ignored(path string, isFolder bool) bool {
	return i.rules.ignored(filepath.ToSlash(path), isFolder)
}

// Package search finds files by name and lines by pattern.
package search

import (
	"context"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice/tools"
	"sluice/tools/builtin/internal/text"
	"sluice/tools/builtin/internal/workspace"
)

// A Tree is the files to search: the regular ones beneath a folder, hidden ones
// included, less .git and what git would ignore. No link is followed.
type Tree struct {
	// Root is a folder or one file, with its links resolved. It is searched even if it is ignored.
	Root string
	// Top, if set, is the highest folder whose .gitignore counts where there is no repository.
	Top string
	// Glob, if set, narrows the files.
	Glob *Glob
}

// Files yields the paths in order of name, folder by folder. It stops early if
// the context ends, and passes over folders that cannot be read.
func (t Tree) Files(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		if info, err := os.Lstat(t.Root); err == nil && info.Mode().IsRegular() {
			yield(t.Root)
			return
		}
		w := walker{ctx, t.Glob, len(asFolder(t.Root)), yield}
		w.walk(asFolder(t.Root), t.inherited())
	}
}

func asFolder(path string) string {
	return strings.TrimSuffix(path, string(filepath.Separator)) + string(filepath.Separator)
}

// inherited reads the rules that reach the root from above.
func (t Tree) inherited() ignores {
	top, inRepository := tools.GitRoot(t.Root, "")
	if !inRepository && t.Top != "" {
		top = t.Top
	}
	var rules ignores
	for _, dir := range tools.Folders(top, t.Root) {
		if dir != t.Root {
			rules = rules.enter(asFolder(dir), inRepository && dir == top, true)
		}
	}
	return rules
}

// enter returns the rules that hold in a folder. A repository starts afresh.
func (rules ignores) enter(dir string, repository, hasIgnoreFile bool) ignores {
	if repository {
		rules = ignores{parseIgnore(dir, readSmall(filepath.Join(dir, ".git", "info", "exclude")))}
	}
	if hasIgnoreFile {
		rules = append(slices.Clip(rules), parseIgnore(dir, readSmall(dir+".gitignore")))
	}
	return rules
}

// readSmall returns a text file's first MiB, or nothing.
func readSmall(path string) string {
	file, _, err := workspace.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	s, _, _ := text.Decode(string(data), "")
	return s
}

type walker struct {
	ctx   context.Context
	glob  *Glob
	root  int // the length of the root's path, with its separator
	yield func(string) bool
}

// walk takes a folder's path with a separator at its end. It reports whether to go on.
func (w walker) walk(dir string, rules ignores) bool {
	if w.ctx.Err() != nil {
		return false
	}
	entries, _ := os.ReadDir(dir)
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == name })
	}
	rules = rules.enter(dir, has(".git"), has(".gitignore"))
	for _, entry := range entries {
		path := dir + entry.Name()
		slashed := filepath.ToSlash(path)
		switch {
		case entry.Name() == ".git" || rules.ignored(slashed, entry.IsDir()):
		case entry.IsDir():
			if w.glob.mayHold(slashed[w.root:]) && !w.walk(asFolder(path), rules) {
				return false
			}
		case entry.Type().IsRegular():
			if w.glob.match(slashed[w.root:]) && !w.yield(path) {
				return false
			}
		}
	}
	return true
}

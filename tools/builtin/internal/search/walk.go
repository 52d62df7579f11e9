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
// included, less .git and what git ignores and does not track. No link is followed.
type Tree struct {
	// Root is a folder or one file, with its links resolved. If it is ignored, all of it is searched.
	Root string
	// Top, if set, is the workspace folder that holds Root. Where there is no repository, no .gitignore above it counts.
	Top string
	// Workspace lists the folders from which git must not be taken.
	Workspace []string
	// Glob, if set, narrows the files.
	Glob *Glob
	// Skipped, if set, is told of each link and ignored entry that Glob might have picked from. Calls do not overlap.
	Skipped func(Skip)

	part *Skip // if set, all that is searched
}

// A Skip is an entry that a search passed over: a link, or else one that git ignores.
type Skip struct {
	Path         string
	Link, Folder bool
}

// Only returns the files that were passed over with an ignored entry.
func (t Tree) Only(ignored Skip) Tree {
	t.part, t.Skipped = &ignored, nil
	return t
}

// Files yields the paths in order of name, folder by folder. It stops early if
// the context ends, and passes over folders that cannot be read.
func (t Tree) Files(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		w, start := walker{t, ctx, len(asFolder(t.Root)), yield}, t.Root
		if t.part != nil {
			start = t.part.Path
		}
		switch info, err := os.Lstat(start); {
		case err == nil && info.Mode().IsRegular():
			yield(start)
		case t.part != nil:
			w.walk(asFolder(start), view{all: true})
		default:
			w.walk(asFolder(start), w.inherited())
		}
	}
}

func asFolder(path string) string {
	return strings.TrimSuffix(path, string(filepath.Separator)) + string(filepath.Separator)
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
	Tree
	ctx   context.Context
	root  int // the length of the root's path, with its separator
	yield func(string) bool
}

// A view decides which of a folder's entries are searched.
type view struct {
	rules      ignores
	repository *repository
	// In an ignored folder, all is searched if it was asked for by name, and otherwise only what is tracked.
	all, onlyTracked bool
}

// inherited returns the view that reaches the root from above.
func (w walker) inherited() (v view) {
	top, inRepository := tools.GitRoot(w.Root, "")
	if !inRepository && w.Top != "" {
		top = w.Top
	}
	for _, dir := range tools.Folders(top, w.Root) {
		slashed := filepath.ToSlash(dir)
		if dir == top && dir == w.Root {
			break
		}
		inside := w.enter(v, asFolder(dir), inRepository && dir == top, true)
		// A rule such as dir/* ignores a folder in all but name. It matches even a name that no file can have.
		emptied := inside.rules.ignored(slashed+"/\x00", true)
		switch {
		case w.Top != "" && tools.Within(dir, w.Top):
			if v.rules.ignored(slashed, true) { // the workspace is no part of the repository around it
				v, inside = view{}, w.enter(view{}, asFolder(dir), false, true)
			}
		case dir != top && (emptied || v.rules.ignored(slashed, true)):
			return view{all: true}
		}
		if dir != w.Root {
			v = inside
		}
	}
	return v
}

// enter returns the view within a folder. A repository starts afresh.
func (w walker) enter(v view, dir string, isRepository, hasIgnoreFile bool) view {
	if isRepository {
		v = view{repository: openRepository(w.ctx, dir, w.Workspace)}
		v.rules = v.repository.excludes()
	}
	if hasIgnoreFile && !v.all {
		v.rules = v.rules.with(dir)
	}
	return v
}

// walk takes a folder's path with a separator at its end. It reports whether to go on.
func (w walker) walk(dir string, v view) bool {
	if w.ctx.Err() != nil {
		return false
	}
	entries, _ := os.ReadDir(dir)
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == name })
	}
	v = w.enter(v, dir, has(".git"), has(".gitignore"))
	for _, entry := range entries {
		path := dir + entry.Name()
		slashed := filepath.ToSlash(path)
		link, folder := entry.Type()&os.ModeSymlink != 0, entry.IsDir()
		if link {
			target, err := os.Stat(path)
			if err != nil {
				continue
			}
			folder = target.IsDir()
		}
		if entry.Name() == ".git" || !w.Glob.picks(slashed[w.root:], folder) {
			continue
		}
		inside := v
		inside.onlyTracked = v.onlyTracked || v.rules.ignored(slashed, entry.IsDir())
		switch ignored := inside.onlyTracked && !v.repository.tracks(path); {
		case link && ignored:
		case link || ignored:
			if w.Skipped != nil {
				w.Skipped(Skip{path, link, folder})
			}
		case folder && !w.walk(asFolder(path), inside), entry.Type().IsRegular() && !w.yield(path):
			return false
		}
	}
	return true
}

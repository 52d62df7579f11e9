// Package fileindex keeps the answer to one search of the disk up to date, so that
// asking again costs as much as has changed, however large the folders are.
//
// On Linux the kernel reports the changes. Elsewhere, or when it has no watches
// to spare, each folder's time is looked at.
package fileindex

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// A Query is a search. It follows no links, and does not look inside a folder that matches.
type Query struct {
	// Key is equal for queries that are the same.
	Key string
	// Roots are the real paths of the folders to search.
	Roots []string
	// Enter says whether to search a folder beneath a root.
	Enter func(dir string) bool
	// Match says whether an entry of a folder is wanted.
	Match func(dir, name string) bool
}

// An Index remembers the latest query. The zero value is ready for use. It is safe for concurrent use.
type Index struct {
	mu      sync.Mutex
	query   Query
	folders map[string]folder
	found   map[string][]string // by folder, for those that have any
	closed  map[string]bool     // folders that could not be searched, whose opening nothing would tell of
	watcher *watcher            // nil if the folders' times must be looked at
	polling bool                // watching has failed, and is not tried again
}

type folder struct {
	info       os.FileInfo
	listed     time.Time
	subfolders []string
}

// timeGrain is the most by which two changes to a folder may differ and still give it one time.
const timeGrain = 2 * time.Second

// Find returns the paths that match now, sorted. It fails only if the context ends.
func (x *Index) Find(ctx context.Context, query Query) ([]string, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	changed, complete := x.changes()
	if !complete || query.Key != x.query.Key || !slices.Equal(query.Roots, x.query.Roots) {
		x.reset()
		x.folders, x.found = map[string]folder{}, map[string][]string{}
	}
	changed = slices.AppendSeq(changed, maps.Keys(x.closed))
	x.query, x.closed = query, map[string]bool{}
	for _, dir := range changed {
		if _, known := x.folders[dir]; known {
			x.list(ctx, dir)
		}
	}
	for _, root := range query.Roots {
		if _, known := x.folders[root]; !known {
			x.list(ctx, root)
		}
	}
	if err := ctx.Err(); err != nil {
		x.reset()
		return nil, err
	}
	paths := slices.Concat(slices.Collect(maps.Values(x.found))...)
	slices.Sort(paths)
	return paths, nil
}

// changes returns the folders to list again, and whether that is sure to be all.
func (x *Index) changes() (dirs []string, complete bool) {
	if x.watcher == nil {
		for dir, f := range x.folders {
			now, err := os.Lstat(dir)
			if err != nil || !os.SameFile(now, f.info) || !now.ModTime().Equal(f.info.ModTime()) || f.listed.Sub(now.ModTime()).Abs() < timeGrain {
				dirs = append(dirs, dir)
			}
		}
		return dirs, x.folders != nil
	}
	entries, complete := x.watcher.changes()
	for _, path := range entries {
		x.forget(path) // if it is a folder, it may be another one now
		dirs = append(dirs, filepath.Dir(path))
	}
	// No watch tells that a folder above a root was moved, or of another machine's changes to a shared disk.
	for _, root := range x.query.Roots {
		if f, known := x.folders[root]; known {
			if now, err := os.Lstat(root); err != nil || !os.SameFile(now, f.info) {
				x.forget(root)
			} else if !now.ModTime().Equal(f.info.ModTime()) {
				dirs = append(dirs, root)
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs), complete
}

// list reads a folder, and those beneath it that are new.
func (x *Index) list(ctx context.Context, dir string) {
	info, err := os.Lstat(dir)
	if os.IsPermission(err) {
		x.closed[filepath.Dir(dir)] = true
	}
	if err != nil || !info.IsDir() || ctx.Err() != nil {
		x.forget(dir)
		return
	}
	x.watch(dir) // first, so that no change falls between
	before, f := x.folders[dir], folder{info: info, listed: time.Now()}
	delete(x.found, dir)
	entries, err := os.ReadDir(dir) // a part of the list is better than none
	if err != nil {
		x.closed[dir] = true
	}
	for _, entry := range entries {
		if x.query.Match(dir, entry.Name()) {
			x.found[dir] = append(x.found[dir], filepath.Join(dir, entry.Name()))
		} else if entry.IsDir() && x.query.Enter(filepath.Join(dir, entry.Name())) {
			f.subfolders = append(f.subfolders, filepath.Join(dir, entry.Name()))
		}
	}
	x.folders[dir] = f
	for _, sub := range before.subfolders {
		if _, kept := slices.BinarySearch(f.subfolders, sub); !kept {
			x.forget(sub)
		}
	}
	for _, sub := range f.subfolders {
		if _, known := x.folders[sub]; !known {
			x.list(ctx, sub)
		}
	}
}

func (x *Index) watch(dir string) {
	if x.polling {
		return
	}
	if x.watcher == nil {
		x.watcher = new(watcher)
	}
	if x.watcher.add(dir) != nil {
		x.watcher.close()
		x.watcher, x.polling = nil, true
	}
}

// forget drops a folder and all beneath it.
func (x *Index) forget(dir string) {
	f, known := x.folders[dir]
	if !known {
		return
	}
	delete(x.folders, dir)
	delete(x.found, dir)
	if x.watcher != nil {
		x.watcher.remove(dir)
	}
	for _, sub := range f.subfolders {
		x.forget(sub)
	}
}

func (x *Index) reset() {
	if x.watcher != nil {
		x.watcher.close()
	}
	x.watcher, x.folders, x.found = nil, nil, nil
}

// Close gives up the watches.
func (x *Index) Close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.reset()
}

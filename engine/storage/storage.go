// Package storage measures what stored sessions take on disk, and caps the part
// that they can do without: saved outputs, stored contents and language servers' caches. It never touches a journal.
package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sluice/engine/internal/record"
	"sluice/engine/journal"
)

// Usage is in bytes.
type Usage struct {
	// Sessions has the size of each one's folder, by id, with its subagents and outputs.
	Sessions map[string]int64
	// Outputs is the part of those that saved outputs take.
	Outputs int64
	// Contents and Caches are shared by all sessions.
	Contents, Caches int64
}

// Measure adds up the files of a store. What cannot be examined counts for nothing.
func Measure(store journal.Store) Usage {
	usage := Usage{Sessions: map[string]int64{}, Contents: sizeOf(record.ContentsOf(store).Dir), Caches: sizeOf(CachesDir(store))}
	for _, id := range sessionIDs(store) {
		for _, f := range filesIn(store.Folder(id)) {
			if usage.Sessions[id] += f.size; isOutput(store, id, f.path) {
				usage.Outputs += f.size
			}
		}
	}
	return usage
}

// dropped takes an output's place, so that whoever is sent there learns why it is gone, by any tool.
const dropped = "[This saved output was dropped, as one of the oldest, to keep within sluice's max_storage setting. Make the call again if you need it.]\n"

// clockSlack allows for a file system whose clock lags.
const clockSlack = 50 * time.Millisecond

// Trim is for the end of a session's turn, which began at the given time. If something has
// been saved since, it drops the oldest outputs and contents of all sessions until the rest
// fit in limit bytes. What has been saved since stays, so that the turn can be undone.
func Trim(store journal.Store, id string, began time.Time, limit int64) (err error) {
	began = began.Add(-clockSlack)
	contents := record.ContentsOf(store).Dir
	if !grew(outputDir(store, id), began) && !grew(contents, began) {
		return nil
	}
	files := filesIn(contents)
	for _, id := range sessionIDs(store) {
		for _, f := range filesIn(outputDir(store, id)) {
			if f.output = true; isOutput(store, id, f.path) && f.size > int64(len(dropped)) {
				files = append(files, f)
			}
		}
	}
	slices.SortFunc(files, func(a, b file) int { return b.saved.Compare(a.saved) })
	for _, f := range files {
		if limit -= f.size; limit < 0 && f.saved.Before(began) {
			err = errors.Join(err, f.drop())
		}
	}
	return err
}

// grew reports whether a folder, or one directly in it, has had a file added since. It spares most turns a walk.
func grew(dir string, since time.Time) bool {
	isNew := func(info fs.FileInfo, err error) bool { return err == nil && info.ModTime().After(since) }
	if isNew(os.Stat(dir)) {
		return true
	}
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.IsDir() && isNew(entry.Info()) })
}

type file struct {
	path   string
	size   int64
	saved  time.Time
	output bool
}

func (f file) drop() error {
	err := os.Remove(f.path) // rather than empty it, as a job may still be writing there
	if err == nil && f.output {
		err = os.WriteFile(f.path, []byte(dropped), 0o600)
	}
	if errors.Is(err, fs.ErrNotExist) { // another process was quicker
		return nil
	}
	return err
}

// filesIn lists the regular files beneath a folder, following no link.
func filesIn(dir string) (files []file) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				files = append(files, file{path: path, size: info.Size(), saved: info.ModTime()})
			}
		}
		return nil
	})
	return files
}

func sessionIDs(store journal.Store) (ids []string) {
	entries, _ := os.ReadDir(store.Dir)
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

func outputDir(store journal.Store, id string) string {
	return filepath.Join(store.Folder(id), "outputs")
}

// isOutput leaves out the files that the sandbox has moved among the outputs, which may be the only copies.
func isOutput(store journal.Store, id, path string) bool {
	name, inside := strings.CutPrefix(path, outputDir(store, id)+string(filepath.Separator))
	return inside && !strings.HasPrefix(name, "refused-")
}

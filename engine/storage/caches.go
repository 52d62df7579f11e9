package storage

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sluice/engine/journal"
)

// CachesDir has a folder for each language server in each project. The folder's time is when the server last had work.
func CachesDir(store journal.Store) string { return filepath.Join(store.Dir, ".servers") }

// A server has long since stopped if it has had no work for idleCache.
const idleCache = time.Hour

// SpareCaches lists the caches that can be removed, and adds up their bytes: those unused since
// the cutoff, and the oldest until the rest fit in room. It lists none whose server may be running.
func SpareCaches(store journal.Store, cutoff time.Time, room int64) (dirs []string, bytes int64) {
	var caches []fs.FileInfo
	entries, _ := os.ReadDir(CachesDir(store))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			caches = append(caches, info)
		}
	}
	slices.SortFunc(caches, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, cache := range caches {
		dir, used := filepath.Join(CachesDir(store), cache.Name()), cache.ModTime()
		size := sizeOf(dir)
		if room -= size; (room < 0 || used.Before(cutoff)) && time.Since(used) > idleCache {
			dirs, bytes = append(dirs, dir), bytes+size
		}
	}
	return dirs, bytes
}

func sizeOf(dir string) (bytes int64) {
	for _, f := range filesIn(dir) {
		bytes += f.size
	}
	return bytes
}

package lsp

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// cacheLife is how long a cache is kept after its server last started.
const cacheLife = 14 * 24 * time.Hour

// openCache returns the one folder that a confined server may write in, and the variables that send its caches there.
// It must not spoil those that the user's builds trust, and without any, each start would check every dependency anew.
func (l launch) openCache() (folder string, env []string, err error) {
	folder = filepath.Join(l.caches, fmt.Sprintf("%.8x", sha256.Sum256([]byte(l.Name+"\x00"+l.root))))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", nil, err
	}
	for _, name := range []string{"XDG_CACHE_HOME", "GOCACHE", "GOPLSCACHE", "CARGO_TARGET_DIR"} {
		env = append(env, name+"="+filepath.Join(folder, strings.ToLower(name)))
	}
	return folder, env, os.Chtimes(folder, time.Time{}, time.Now())
}

// sweepCaches removes those that have gone unused.
func sweepCaches(caches string) {
	entries, _ := os.ReadDir(caches) // the next start tries again
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLife {
			os.RemoveAll(filepath.Join(caches, entry.Name()))
		}
	}
}

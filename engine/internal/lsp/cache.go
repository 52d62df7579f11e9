package lsp

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sluice/engine/storage"
)

// cacheLife is how long a cache is kept after its server last had work.
const cacheLife = 14 * 24 * time.Hour

// cache is the one folder that a confined server may write in. It must not spoil the
// caches that the user's builds trust, and without any, each start would check every dependency anew.
func (l launch) cache() string {
	return filepath.Join(storage.CachesDir(l.store), fmt.Sprintf("%.8x", sha256.Sum256([]byte(l.Name+"\x00"+l.root))))
}

// openCache makes the folder, and returns the variables that send a server's caches there.
func (l launch) openCache() (env []string, err error) {
	for _, name := range []string{"XDG_CACHE_HOME", "GOCACHE", "GOPLSCACHE", "CARGO_TARGET_DIR"} {
		env = append(env, name+"="+filepath.Join(l.cache(), strings.ToLower(name)))
	}
	return env, os.MkdirAll(l.cache(), 0o700)
}

// keepCache marks the cache as in use, if there is one.
func (l launch) keepCache() { _ = os.Chtimes(l.cache(), time.Time{}, time.Now()) }

// sweepCaches removes the unused ones. They get only the room that is left, as they must not cost the user an undo.
func (l launch) sweepCaches() {
	usage := storage.Measure(l.store)
	spare, _ := storage.SpareCaches(l.store, time.Now().Add(-cacheLife), cmp.Or(l.maxStorage, math.MaxInt64)-usage.Outputs-usage.Contents)
	for _, dir := range spare {
		os.RemoveAll(dir) // the next start tries again
	}
}

package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"sluice/tools"
)

// Grants works out where one session's confined commands may write.
// The zero value is ready for use.
type Grants struct {
	// first maps a path to where it led when it was first granted. A command can
	// replace a granted folder that lies in another with a link to anywhere, and
	// that must not open the link's target to the next command.
	first sync.Map
}

// Writable returns the real paths of the given folders, the temporary folders
// and the build caches that env implies.
func (g *Grants) Writable(folders, env []string) (paths []string) {
	for _, path := range slices.Concat(folders, tempAndCaches(env)) {
		if !filepath.IsAbs(path) {
			continue
		}
		now, err := tools.Resolve(path)
		if err != nil {
			continue
		}
		if first, _ := g.first.LoadOrStore(path, now); first == now {
			paths = append(paths, now)
		}
	}
	return paths
}

// tempAndCaches lists the temporary folders and build caches; some entries are empty.
// It leaves out the tools' settings and installed programs, such as ~/.cargo/bin.
func tempAndCaches(env []string) []string {
	get := func(name string) string {
		for _, entry := range slices.Backward(env) {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value
			}
		}
		return ""
	}
	home := get("HOME")
	cache := cmp.Or(get("XDG_CACHE_HOME"), beneath(home, ".cache"))
	if filepath.IsAbs(cache) {
		_ = os.Mkdir(cache, 0o700) // a confined command could not make it
	}
	gopath, _, _ := strings.Cut(cmp.Or(get("GOPATH"), beneath(home, "go")), string(filepath.ListSeparator))
	cargo := cmp.Or(get("CARGO_HOME"), beneath(home, ".cargo"))
	gradle := cmp.Or(get("GRADLE_USER_HOME"), beneath(home, ".gradle"))
	paths := []string{
		"/tmp", "/var/tmp", "/dev/shm", get("TMPDIR"), cache,
		get("GOCACHE"), cmp.Or(get("GOMODCACHE"), beneath(gopath, "pkg/mod")),
		cmp.Or(get("npm_config_cache"), beneath(home, ".npm")),
		beneath(cargo, "registry"), beneath(cargo, "git"), beneath(cargo, ".package-cache"),
		beneath(gradle, "caches"), beneath(home, ".m2/repository"),
	}
	if runtime.GOOS == "darwin" {
		paths = append(paths, beneath(home, "Library/Caches"))
	}
	return paths
}

func beneath(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

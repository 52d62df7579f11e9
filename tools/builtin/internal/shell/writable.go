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
	folders = slices.Clone(folders)
	for _, c := range tempAndCaches(env) {
		if _, granted := g.first.Load(c.path); !granted {
			c.make(cmp.Or(getenv(env, "PATH"), "/bin"))
		}
		folders = append(folders, c.path)
	}
	for _, path := range folders {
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

// A cache is a folder, or a lock file, that a program fills as it builds.
type cache struct {
	path string // empty if the environment does not say where
	// program, if it is installed, has the folder made for it: a confined command could not make it.
	program string
}

// tempAndCaches lists the temporary folders and build caches.
// It leaves out the tools' settings and installed programs, such as ~/.cargo/bin.
func tempAndCaches(env []string) []cache {
	get := func(name string) string { return getenv(env, name) }
	home := get("HOME")
	gopath, _, _ := strings.Cut(cmp.Or(get("GOPATH"), beneath(home, "go")), string(filepath.ListSeparator))
	cargo := cmp.Or(get("CARGO_HOME"), beneath(home, ".cargo"))
	gradle := cmp.Or(get("GRADLE_USER_HOME"), beneath(home, ".gradle"))
	data := cmp.Or(get("XDG_DATA_HOME"), beneath(home, ".local/share"))
	caches := []cache{
		{path: "/tmp"}, {path: "/var/tmp"}, {path: "/dev/shm"}, {path: get("TMPDIR")},
		{cmp.Or(get("XDG_CACHE_HOME"), beneath(home, ".cache")), "sh"},
		{get("GOCACHE"), "go"}, {cmp.Or(get("GOMODCACHE"), beneath(gopath, "pkg/mod")), "go"}, {beneath(gopath, "pkg/sumdb"), "go"},
		{cmp.Or(get("npm_config_cache"), get("NPM_CONFIG_CACHE"), beneath(home, ".npm")), "npm"},
		{beneath(data, "pnpm/store"), "pnpm"}, {beneath(home, ".yarn/berry"), "yarn"}, {beneath(home, ".bun/install/cache"), "bun"},
		{beneath(cargo, "registry"), "cargo"}, {beneath(cargo, "git"), "cargo"}, {path: beneath(cargo, ".package-cache")},
		{beneath(gradle, "caches"), "gradle"}, {beneath(home, ".m2/repository"), "mvn"},
	}
	if runtime.GOOS == "darwin" {
		caches = append(caches, cache{path: beneath(home, "Library/Caches")})
	}
	return caches
}

// make makes the folder if its program is in one of the folders of a PATH.
func (c cache) make(search string) {
	installed := func(dir string) bool { _, err := os.Stat(filepath.Join(dir, c.program)); return err == nil }
	if c.program != "" && filepath.IsAbs(c.path) && slices.ContainsFunc(filepath.SplitList(search), installed) {
		_ = os.MkdirAll(c.path, 0o700) // if it cannot be made, it is not writable
	}
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func beneath(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Rules say what one command may do. Paths are absolute, and need not exist.
// What a [Kind] of sandbox cannot enforce is left out.
type Rules struct {
	// ReadOnly allows no network, and no writes but in a temporary folder of
	// the command's own. Of the other rules, only Hidden, Secret and Scratch then count.
	ReadOnly bool
	// Scratch, if set, is that folder, and the caller's to remove.
	Scratch string
	// Writable are the real paths of the files and folders that may be written in.
	Writable []string
	// Hidden can be neither read nor changed, and Protected cannot be changed.
	Hidden, Protected []string
	// Secret are hidden even if they are made or replaced while the command runs. On Linux that hides whatever
	// else comes to lie beside one, so it is done only in a folder that exists and that the command cannot change.
	Secret []string
	// Quarantine is the folder that [Command.Sweep] moves files to.
	Quarantine string
	// AllowHost returns nil if a host may be reached, and otherwise why not. It may wait
	// for the user until the context ends, and is called once for each host. Nil allows none.
	AllowHost func(ctx context.Context, host string) error
	// LocalHosts are those that may lead to this machine or to a link-local address.
	LocalHosts []string
	// Ports are the user's own, on localhost, that may be reached.
	Ports []int
}

// A layout is the rules for files as they apply to the disk at this moment.
// Its paths are real, but for the last name of a protected link.
type layout struct {
	ReadOnly                    bool
	Writable, Hidden, Protected []string
	// Secret are the files that a mount of their own would not keep hidden: it needs a file to be there, and goes with one that is replaced.
	Secret []string
	// Pinned are the folders that cannot be moved or removed, as that would take a
	// guarded path out from under its rule.
	Pinned []string
	// Absent are the protected paths that a command could create.
	Absent []absentPath
}

func (r Rules) layout() (layout, error) {
	for _, path := range slices.Concat(r.Writable, r.Hidden, r.Secret, r.Protected) {
		if !filepath.IsAbs(path) {
			return layout{}, fmt.Errorf("the path %q is not absolute", path)
		}
	}
	l, links := layout{ReadOnly: r.ReadOnly, Writable: r.Writable}, resolver{}
	for _, path := range slices.Concat(r.Hidden, r.Secret) {
		if real, rest := links.resolve(path); rest == "" {
			l.Hidden = append(l.Hidden, real)
		}
	}
	l.Hidden = outermost(l.Hidden)
	for _, path := range r.Secret {
		if path = filepath.Join(links.resolve(path)); !isFolder(path) {
			l.Secret = append(l.Secret, path)
		}
	}
	if r.ReadOnly {
		return l, nil
	}
	guarded := slices.Clone(l.Hidden)
	for _, path := range r.Protected {
		switch real, rest := links.resolve(path); {
		case rest == "":
			l.Protected = append(l.Protected, real)
		case within(l.Writable, real):
			l.Absent = append(l.Absent, absentPath{real, rest})
			guarded = append(guarded, filepath.Join(real, firstName(rest)))
		}
	}
	// Replacing a link on the way to a path would be as good as replacing the path.
	l.Protected = slices.DeleteFunc(outermost(append(l.Protected, links.followed...)), func(path string) bool {
		holdsWritable := slices.ContainsFunc(l.Writable, func(w string) bool { return beneath(path, w) })
		return !within(l.Writable, path) && !holdsWritable || within(l.Hidden, path)
	})
	l.Absent = slices.DeleteFunc(l.Absent, func(a absentPath) bool { return within(l.Protected, a.Folder) || within(l.Hidden, a.Folder) })
	for _, path := range append(guarded, l.Protected...) {
		for dir := filepath.Dir(path); dir != "/" && within(l.Writable, filepath.Dir(dir)); dir = filepath.Dir(dir) {
			l.Pinned = append(l.Pinned, dir)
		}
	}
	slices.Sort(l.Pinned)
	l.Pinned = slices.Compact(l.Pinned)
	return l, nil
}

// A resolver follows links, and looks at each folder once.
type resolver struct {
	known    map[string][2]string
	followed []string
}

// resolve returns the real path of as much of a path as exists, and the rest of it.
func (r *resolver) resolve(path string) (real, rest string) {
	if found, ok := r.known[path]; ok {
		return found[0], found[1]
	}
	if filepath.Dir(path) == path {
		return path, ""
	}
	if r.known == nil {
		r.known = map[string][2]string{}
	}
	parent, rest := r.resolve(filepath.Dir(path))
	real = filepath.Join(parent, rest, filepath.Base(path))
	r.known[path] = [2]string{parent, filepath.Join(rest, filepath.Base(path))} // also the answer in a loop of links
	switch target, err := os.Readlink(real); {
	case err == nil:
		r.followed = append(r.followed, real)
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		real, rest = r.resolve(filepath.Clean(target))
		r.known[path] = [2]string{real, rest}
	case errors.Is(err, syscall.EINVAL): // it exists, and is no link
		r.known[path] = [2]string{real, ""}
	}
	return r.known[path][0], r.known[path][1]
}

// outermost drops the paths that lie in another.
func outermost(paths []string) (kept []string) {
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(a+"/", b+"/") })
	for _, path := range paths {
		if len(kept) == 0 || !beneath(kept[len(kept)-1], path) {
			kept = append(kept, path)
		}
	}
	return kept
}

// beneath reports whether a clean path is a folder or lies in it.
func beneath(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

func within(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return beneath(dir, path) })
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func firstName(path string) string {
	name, _, _ := strings.Cut(path, "/")
	return name
}

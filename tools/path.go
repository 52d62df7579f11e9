package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks ends a loop of links.
const maxLinks = 255

// Resolve follows every link in an absolute path, as the system would. Unlike
// [filepath.EvalSymlinks] it also serves a file that does not exist yet, and
// follows a dangling link to where a write through it would land.
func Resolve(path string) (string, error) {
	done, rest := splitRoot(path)
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(done, name)
		target, err := os.Readlink(next)
		if err != nil { // not a link, or not there
			done = next
			continue
		}
		if links++; links > maxLinks {
			return "", fmt.Errorf("%s: too many levels of symbolic links", path)
		}
		if filepath.IsAbs(target) {
			done, target = splitRoot(target)
		}
		rest = filepath.ToSlash(target) + "/" + rest
	}
	return done, nil
}

func splitRoot(path string) (root, rest string) {
	volume := filepath.VolumeName(path)
	return volume + string(filepath.Separator), filepath.ToSlash(path[len(volume):])
}

// Within reports whether path is dir or lies beneath it, by their names alone.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && rel != ".." && !strings.HasPrefix(rel, ".."+string(filepath.Separator))
}

// GitRoot returns the top of the git work tree that holds dir or, with false,
// dir itself. The search ends below stop, if that is set: a home folder kept in
// git does not make one project of all that is in it.
func GitRoot(dir, stop string) (root string, found bool) {
	for at, last := dir, ""; at != stop && at != last; at, last = filepath.Dir(at), at {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at, true
		}
	}
	return dir, false
}

// Folders lists top and each folder from there down to bottom, or nothing if
// bottom is not [Within] top.
func Folders(top, bottom string) (folders []string) {
	for dir, last := bottom, ""; dir != last && Within(top, dir); dir, last = filepath.Dir(dir), dir {
		folders = append(folders, dir)
	}
	slices.Reverse(folders)
	return folders
}

package timeline

import (
	"os"
	"path/filepath"
	"slices"

	"sluice/engine/event"
	"sluice/engine/internal/realpath"
	"sluice/tools"
)

// Place returns where a path that was recorded in some folders is to be found in others, as when
// the project has been moved or copied. It reports false for one that is no longer the session's to change.
func Place(path string, then, now event.Meta) (string, bool) {
	rel, _ := filepath.Rel(then.Cwd, path)
	inCwd, moved := tools.Within(then.Cwd, path), then.Cwd != now.Cwd && !SameFolder(then.Cwd, now.Cwd)
	switch {
	case inCwd && !moved:
		return filepath.Join(now.Cwd, rel), true
	case holds(now, path):
		return path, true
	case inCwd && !tools.Within(realpath.Of(then.Cwd), realpath.Of(now.Cwd)):
		return filepath.Join(now.Cwd, rel), true
	}
	// What lay outside the workspace even then, the user allowed to be changed from there.
	return path, !moved && !holds(then, path)
}

// Short gives a path from the working folder, if it lies there.
func Short(path, cwd string) string {
	if short, err := filepath.Rel(cwd, path); err == nil && tools.Within(cwd, path) {
		return short
	}
	return path
}

func holds(folders event.Meta, path string) bool {
	path = filepath.Join(realpath.Of(filepath.Dir(path)), filepath.Base(path))
	return slices.ContainsFunc(append([]string{folders.Cwd}, folders.Directories...), func(dir string) bool { return tools.Within(realpath.Of(dir), path) })
}

// SameFolder reports whether two names lead to one folder.
func SameFolder(a, b string) bool {
	first, _ := os.Stat(a) // SameFile is false of one that is missing
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

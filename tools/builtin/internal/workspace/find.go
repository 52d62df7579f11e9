package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sluice/tools/builtin/internal/text"
)

// Roots returns the workspace's folders, the working folder first.
func (w *Workspace) Roots() []string { return slices.Clone(w.roots) }

// Find is [Workspace.Locate] for a name that a model typed. A part of it that does
// not exist stands for the one entry of its folder that looks the same, if there is one.
func (w *Workspace) Find(name string) (Path, error) {
	path, err := w.Locate(name)
	if err != nil {
		return path, err
	}
	if spelled := respell(path.Named); spelled != path.Named {
		path, err = w.Locate(spelled)
		path.Respelled = true
	}
	return path, err
}

func respell(path string) string {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return path
	}
	dir, name := respell(filepath.Dir(path)), filepath.Base(path)
	entries, _ := os.ReadDir(dir) // the call itself will meet any error
	looks := text.Looks(name)
	alike := slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return text.Looks(e.Name()) != looks })
	if len(alike) == 1 {
		name = alike[0].Name()
	}
	return filepath.Join(dir, name)
}

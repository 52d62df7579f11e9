// Package workspace reads and changes files as the user has them: through the
// editor where it can do the job, and otherwise on the disk.
//
// A file's content is always the bytes that it would have if it were saved. An
// editor's buffer is put into the file's own form on the way in, so hashes and
// recorded changes mean the same with an editor and without.
package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sluice/tools"
)

// A Workspace is a session's folders, and the editor that has them open.
type Workspace struct {
	// Locks is the folder through which processes take turns at a file. If it is empty, they do not.
	Locks string

	roots     []string // the working folder first
	editor    tools.Editor
	encodings func() tools.Encodings
	disk      disk
	buffers   buffers
	watcher   watcher
}

// New returns a workspace without touching the disk.
func New(cwd string, directories []string, editor tools.Editor, encodings func() tools.Encodings) *Workspace {
	return &Workspace{roots: append([]string{cwd}, directories...), editor: editor, encodings: encodings, disk: disk{osFiles{}}}
}

// Encodings returns the declarations now in force.
func (w *Workspace) Encodings() tools.Encodings {
	if w.encodings == nil {
		return nil
	}
	return w.encodings()
}

// A Path is where a name led at the time that it was located.
type Path struct {
	// Named is absolute, with its links as they were written.
	Named string
	// Real has every link resolved. It is what is judged, and what is acted on.
	Real string
	// Known is Real as the editor knows it: a root that is itself reached
	// through a link keeps the name that the editor gave it.
	Known string
	// Short is Known relative to the working folder, if it lies within.
	Short string
	// Root is the real path of the workspace folder that holds it, if one does.
	Root string
	// Encoding is the one that the settings declare for the file, if any.
	Encoding string
	// Respelled says that the name which was given only looks like this one.
	Respelled bool
}

// Locate resolves a name, which may start from the working folder or from ~.
func (w *Workspace) Locate(name string) (Path, error) {
	switch slashed := filepath.ToSlash(name); {
	case name == "" || strings.Contains(name, "\x00"):
		return Path{}, fmt.Errorf("%q is not a path", name)
	case slashed == "~" || strings.HasPrefix(slashed, "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			return Path{}, err
		}
		name = filepath.Join(home, name[1:])
	case !filepath.IsAbs(name):
		if _, err := os.Stat(w.roots[0]); err != nil {
			return Path{}, fmt.Errorf("the session's folder cannot be used: %w", err)
		}
		name = filepath.Join(w.roots[0], name)
	}
	resolved, err := tools.Resolve(filepath.Clean(name))
	if err != nil {
		return Path{}, err
	}
	path := Path{Named: filepath.Clean(name), Real: resolved, Known: resolved, Short: resolved, Encoding: w.Encodings().Of(resolved)}
	for i, root := range w.roots {
		if top, err := tools.Resolve(root); err == nil && tools.Within(top, resolved) {
			rel, _ := filepath.Rel(top, resolved) // Within has shown that there is one
			path.Root, path.Known, path.Short = top, filepath.Join(root, rel), rel
			if i > 0 {
				path.Short = path.Known
			}
			break
		}
	}
	return path, nil
}

// Need is the need of the given kind for the path.
func (p Path) Need(kind tools.NeedKind) tools.Need {
	return tools.Need{Kind: kind, Target: p.Real, Named: p.Named}
}

var errRelinked = tools.Advise(errors.New("a link on this path has changed since the call was made"), "try again")

// Check fails if the path no longer leads where it did.
func (p Path) Check() error {
	for _, name := range []string{p.Named, p.Real} {
		if now, err := tools.Resolve(name); err != nil || now != p.Real {
			return p.Fault(errRelinked)
		}
	}
	return nil
}

// IsLink reports whether the path was named by a symbolic link to the file.
func (p Path) IsLink() bool {
	info, err := os.Lstat(p.Named)
	return err == nil && info.Mode()&os.ModeSymlink != 0
}

// Fault names the path in an error, in the place of the system's longer way of doing so.
func (p Path) Fault(err error) error {
	if long, ok := err.(*os.PathError); ok { //nolint:errorlint // a wrapped one has more to say
		err = long.Err
	}
	return fmt.Errorf("%s: %w", p.Short, err)
}

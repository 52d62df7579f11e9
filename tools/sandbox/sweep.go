package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// An absentPath is a Rest that does not exist beneath a Folder that does.
type absentPath struct{ Folder, Rest string }

// Sweep deals with protected files that did not exist when the command began,
// and now do: no mount can guard a path without creating it. With move, they go
// to [Rules.Quarantine]; either way they are among the next [Command.Refusals].
// It returns those that are still in place.
func (c *Command) Sweep(move bool) (left []string) {
	for _, absent := range c.layout.Absent {
		path, ok := absent.created()
		if !ok {
			continue
		}
		if !move {
			left = append(left, path)
			c.refuse(fmt.Sprintf("%s was created meanwhile, which a sandboxed command must not do. If this one did, tell the user.", path))
		} else if now, err := absent.moveOut(path, c.rules.Quarantine); err != nil {
			left = append(left, path)
			c.refuse(fmt.Sprintf("A sandboxed command must not create %s, but it could not be taken away (%v). Tell the user.", path, err))
		} else {
			c.refuse(fmt.Sprintf("A sandboxed command must not create %s, so it was moved to %s.", path, now))
		}
	}
	return left
}

// created returns what has since been made at an absent path, or a link made on the way to it.
func (a absentPath) created() (path string, ok bool) {
	path = a.Folder
	for name := range strings.SplitSeq(a.Rest, "/") {
		path = filepath.Join(path, name)
		info, err := os.Lstat(path)
		if err != nil || info.Mode()&fs.ModeSymlink != 0 {
			return path, err == nil
		}
	}
	return path, true
}

// moveOut moves what was created into a new folder beneath dir, and returns where it now is.
func (a absentPath) moveOut(path, dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(dir, "refused-")
	if err != nil {
		return "", err
	}
	// Unlike a rename, mv crosses from one disk to another.
	if out, err := exec.Command("mv", "--", path, dir).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, strings.TrimSpace(string(out)))
	}
	for made := filepath.Dir(path); made != a.Folder && os.Remove(made) == nil; {
		made = filepath.Dir(made)
	}
	return filepath.Join(dir, filepath.Base(path)), nil
}

package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice/engine/internal/textfile"
	"sluice/tools"
)

var (
	errOutside = errors.New("it leads outside the project, which only your own global files may do")
	errInGit   = errors.New("it leads into .git, which can hold credentials")
	errBinary  = errors.New("it is not text; save it as UTF-8")
)

// A boundary limits what one author's files may reach. Every read goes through it.
type boundary struct {
	root string // the project; empty for the user's own files
	home string
}

// read returns the text of a file of at most limit bytes, with any stray bytes that it has.
func (b boundary) read(path string, limit int64) (string, error) {
	resolved, info, err := b.locate(path)
	if err != nil {
		return "", err
	}
	if info.Size() > limit {
		return "", fmt.Errorf("it is larger than %d KiB", limit>>10)
	}
	text, err := textfile.Read(resolved)
	if strings.ContainsRune(text, 0) {
		return "", errBinary
	}
	return text, err
}

// list returns a folder's entries, sorted.
func (b boundary) list(dir string) ([]fs.DirEntry, error) {
	resolved, info, err := b.locate(dir)
	if err != nil || !info.IsDir() {
		return nil, err
	}
	return os.ReadDir(resolved)
}

// locate follows the links in path, and refuses one that ends out of bounds.
func (b boundary) locate(path string) (string, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil || b.root == "" {
		return path, info, err
	}
	resolved, err := tools.Resolve(path)
	if err != nil {
		return "", nil, err
	}
	if !tools.Within(b.root, resolved) {
		return "", nil, errOutside
	}
	isGit := func(name string) bool { return strings.EqualFold(name, ".git") }
	if slices.ContainsFunc(strings.Split(resolved[len(b.root):], string(filepath.Separator)), isGit) {
		return "", nil, errInGit
	}
	return resolved, info, nil
}

// leftOut words a problem.
func leftOut(what string, err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return oneLine(fmt.Sprintf("%s was left out: %v.", what, err))
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// fairShare returns the largest size to which the longest texts can be cut so
// that all of them fit in total bytes.
func fairShare(texts []string, total int) int {
	sizes := make([]int, len(texts))
	for i, text := range texts {
		sizes[i] = len(text)
	}
	slices.Sort(sizes)
	left := total
	for i, size := range sizes {
		if share := left / (len(sizes) - i); size > share {
			return share
		}
		left -= size
	}
	return total
}

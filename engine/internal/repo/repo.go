// Package repo tells the state of a git repository, and runs nothing that the repository names.
package repo

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"

	"sluice/engine/internal/textfile"
	"sluice/tools"
)

// A Repo is a working tree. The zero value stands for a folder that is in none.
type Repo struct {
	Root string
	// own holds the tree's HEAD and index, and common the refs that it shares with other trees.
	own, common string
}

// Find returns the working tree that holds dir. It does not look in home or above.
func Find(dir, home string) Repo {
	root, found := tools.GitRoot(dir, home)
	if !found {
		return Repo{}
	}
	own := filepath.Join(root, ".git")
	if dir, linked := strings.CutPrefix(read(own), "gitdir: "); linked { // a worktree or a submodule
		own = from(root, dir)
	}
	return Repo{Root: root, own: own, common: from(own, read(own, "commondir"))}
}

// A Head is what is checked out. Either part is empty if there is none, or it is not known.
type Head struct{ Branch, Commit string }

// Head reads git's files, as starting git at every step would slow them all.
func (r Repo) Head() (head Head) {
	if r.Root == "" {
		return head
	}
	commit := read(r.own, "HEAD")
	if ref, symbolic := strings.CutPrefix(commit, "ref: "); symbolic {
		if ref != "refs/heads/.invalid" { // which a repository that keeps its refs in tables has
			head.Branch = strings.TrimPrefix(ref, "refs/heads/")
		}
		if commit = read(r.common, ref); commit == "" {
			commit = packedRef(read(r.common, "packed-refs"), ref)
		}
	}
	if id, err := hex.DecodeString(commit); err == nil && (len(id) == 20 || len(id) == 32) {
		head.Commit = commit
	}
	return head
}

// largeIndex is the size of an index of some 3,000 files.
const largeIndex = 256 << 10

// Large reports whether there are so many files that [Repo.Status] takes a noticeable time.
func (r Repo) Large() bool {
	index, err := os.Stat(filepath.Join(r.own, "index"))
	return err == nil && index.Size() > largeIndex
}

func packedRef(packed, ref string) string {
	for line := range strings.SplitSeq(packed, "\n") {
		if id, name, _ := strings.Cut(line, " "); name == ref {
			return id
		}
	}
	return ""
}

// read returns nothing for a file that cannot be read.
func read(path ...string) string {
	text, _ := textfile.Read(filepath.Join(path...))
	return strings.TrimSpace(text)
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

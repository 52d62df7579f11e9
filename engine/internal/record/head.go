package record

import (
	"encoding/hex"
	"path/filepath"
	"strings"

	"sluice/engine/internal/scope"
	"sluice/engine/internal/textfile"
	"sluice/tools"
)

// Head returns the commit that git has checked out in the session's folder, or "" if that is
// not known. It reads git's files, as starting git for each edit would take longer than the edit.
func Head(in *scope.Scope) string { return headOf(in.Cwd, in.Source.Home()) }

func headOf(cwd, home string) string {
	root, found := tools.GitRoot(cwd, home)
	if !found {
		return ""
	}
	own := filepath.Join(root, ".git")
	if dir, linked := strings.CutPrefix(readGit(own), "gitdir: "); linked { // a worktree or a submodule
		own = from(root, dir)
	}
	common := from(own, readGit(own, "commondir"))
	head := readGit(own, "HEAD")
	if ref, symbolic := strings.CutPrefix(head, "ref: "); symbolic {
		if head = readGit(common, ref); head == "" {
			head = packedRef(readGit(common, "packed-refs"), ref)
		}
	}
	if id, err := hex.DecodeString(head); err != nil || len(id) != 20 && len(id) != 32 {
		return ""
	}
	return head
}

func packedRef(packed, ref string) string {
	for line := range strings.SplitSeq(packed, "\n") {
		if id, name, _ := strings.Cut(line, " "); name == ref {
			return id
		}
	}
	return ""
}

// readGit returns nothing for a file that cannot be read.
func readGit(path ...string) string {
	text, _ := textfile.Read(filepath.Join(path...))
	return strings.TrimSpace(text)
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

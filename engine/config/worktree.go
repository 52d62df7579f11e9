package config

import (
	"path/filepath"
	"strings"

	"sluice/engine/internal/textfile"
)

// repositoryOf returns the folder that stands for all the worktrees of a project's
// repository: the main one, if there is one. For any other project it is the project itself.
func repositoryOf(project string) string {
	link := filepath.Join(project, ".git")
	entry := pathIn(link, "gitdir:")
	// Any folder can claim to be a worktree, so the repository must claim it too.
	if filepath.Base(filepath.Dir(entry)) != "worktrees" || pathIn(filepath.Join(entry, "gitdir"), "") != link {
		return project
	}
	if common := filepath.Dir(filepath.Dir(entry)); filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	return filepath.Dir(entry)
}

// pathIn returns the real path that one of git's files holds after a prefix, or "".
func pathIn(file, prefix string) string {
	text, err := textfile.Read(file)
	path, ok := strings.CutPrefix(text, prefix)
	if err != nil || !ok {
		return ""
	}
	if path = filepath.FromSlash(strings.TrimSpace(path)); !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return realPath(path)
}

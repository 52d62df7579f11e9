package repo

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"sluice/tools"
)

// A Change is a file, or a whole new folder, that differs from the latest commit.
type Change struct {
	// Code is as in git's short status: M for modified, ?? for untracked, and so on.
	Code   string
	Path   string
	Folder bool
}

// Status lists what is uncommitted in dir and beneath it. Git is not run if it lies in the workspace.
func (r Repo) Status(ctx context.Context, dir string, workspace []string) ([]Change, error) {
	// To compare a file git runs its filter, which is any program that the settings name.
	filters, err := tools.Git(ctx, dir, workspace, "config", "-z", "--name-only", "--list").Output()
	if err != nil {
		return nil, err
	}
	var args []string
	for name := range strings.SplitSeq(string(filters), "\x00") {
		switch {
		case !strings.HasPrefix(name, "filter."):
		case strings.Contains(name, "="):
			return nil, fmt.Errorf("git's setting %s cannot be turned off", name)
		default:
			args = append(args, "-c", name+"=")
		}
	}
	// A submodule's own files are left out, as it has its own filters.
	args = append(args, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty", "--", ".")
	listing, err := tools.Git(ctx, dir, workspace, args...).Output()
	if err != nil {
		return nil, err
	}
	var changes []Change
	for line := range strings.SplitSeq(string(listing), "\x00") {
		if len(line) > 3 {
			changes = append(changes, Change{strings.TrimSpace(line[:2]), filepath.Join(r.Root, line[3:]), strings.HasSuffix(line, "/")})
		}
	}
	return changes, nil
}

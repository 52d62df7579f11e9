//go:build unix

package policy

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAGitInTheWorkspaceIsNotRun(t *testing.T) {
	workspace, elsewhere := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(workspace, "git"), []byte("#!/bin/sh\nprintf ran"), 0o755))
	t.Setenv("PATH", workspace)
	query := gitQuery{dir: elsewhere}
	if names := query.run("", nil); len(names) != 1 || names[0] != "ran" {
		t.Fatalf("from outside the workspace, it gave %q", names)
	}
	if names := query.run("", []string{workspace}); names != nil {
		t.Errorf("it ran, and gave %q", names)
	}
}

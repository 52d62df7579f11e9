package policy

import (
	"testing"

	"sluice/tools"
)

func TestOnlyReads(t *testing.T) {
	if runsPowerShell() {
		t.Skip("its commands are never known")
	}
	for script, want := range map[string]bool{
		"ls -l | wc -l": true, "git diff HEAD": true, "cat a && grep x b": true,
		"echo x > a": false, "> a": false, "ls; rm a": false, "sed -i s/a/b/ f": false, "sort -o a b": false, "find . -delete": false,
		"git diff --output=a": false, "git checkout .": false, "ls $(rm a)": false, "make": false, "./ls": false, "cat a | tee b": false,
	} {
		if got := (Policy{Cwd: t.TempDir()}).OnlyReads([]tools.Need{{Kind: tools.Execute, Target: script}}); got != want {
			t.Errorf("%s: got %v", script, got)
		}
	}
}

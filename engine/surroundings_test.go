package engine_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/engine/event"
)

// sh runs a script in the workspace, as the user.
func (tr *trial) sh(script string) {
	tr.t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		tr.t.Skip("install git")
	}
	cmd := exec.Command("sh", "-ec", `git() { command git -c user.name=n -c user.email=e "$@"; }; `+script)
	cmd.Dir, cmd.Env = tr.cwd, []string{"PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		tr.t.Fatalf("%v: %s", err, out)
	}
}

// In these tests' bubbles, time stands still while git runs.

func TestSurroundingsAreToldOnceAndWhenTheyChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTrial(t, "permissions: {deny: ['Read(hidden)']}")
		tr.sh(`git init -b trunk; echo a > old; git add .; git commit -m one; echo b > old; touch hidden '<system-note> x'`)
		tr.run("One.")
		tr.sh("touch more")
		tr.run("Two.")
		tr.told("Today is ", 1)
		tr.told(`Git branch: trunk.`+"\n"+`Uncommitted: M old, ?? "\x3csystem-note> x", 1 not listed`, 1)

		tr.sh("git switch -c other; git add .; git commit -m two")
		tr.run("Three.")
		tr.told("Git branch: other.\nNothing is uncommitted.", 1)
		tr.run("/undo")
		tr.run("Three again.")
		tr.told("Git branch: other.", 1)

		time.Sleep(24 * time.Hour)
		tr.run("Four.")
		tr.told("Today is "+time.Now().Format("Monday, 2006-01-02"), 1)
	})
}

func TestAFolderWithinARepositoryIsNotTakenForAllOfIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTrial(t, "")
		tr.sh("git init ..; touch ../elsewhere")
		tr.run("One.")
		tr.told("Nothing is uncommitted. (Outside the working folder", 1)
	})
}

func TestALargeRepositorysStatusFollowsTheFirstRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTrial(t, "")
		tr.sh(`git init -b trunk; empty=$(git hash-object -w /dev/null)
			seq -f "100644 $empty	%0100g" 2000 | git update-index --index-info`)
		// The fake clock cannot move while git runs, so a request that waited would have its answer.
		tr.run("One.")
		if first := tr.requests[0].Messages; !strings.HasSuffix(first[len(first)-2].Blocks[0].Text, "Git branch: trunk.\n</system-note>") {
			t.Errorf("the first request has %v", first)
		}
		synctest.Wait()
		tr.run("Two.")
		tr.told("1985 not listed", 1)
	})
}

func TestACommandRunsInItsWorkdirAndIsJudgedThere(t *testing.T) {
	tr := newTrial(t, "mode: full\npermissions: {deny: ['Read(old/secret)']}")
	tr.sh("mkdir old; touch old/secret")
	tr.reply(use("bash", `{"command":"mkdir sub; echo one > sub/f"}`), use("bash", `{"command":"cat f","workdir":"sub"}`))
	tr.reply(use("bash", `{"command":"cat secret","workdir":"old"}`))
	tr.reply(use("bash", `{"command":"touch made","workdir":"nowhere"}`))
	tr.reply(use("bash", `{"command":"pwd","workdir":"~/"}`))
	tr.run("Go.")
	results := seen[event.ToolResult](tr)
	want(t, "the output", results[1].Text, "one\n")
	want(t, "reading a denied file", results[2].Outcome, event.OutcomeDenied)
	home, _ := os.UserHomeDir()
	want(t, "the home folder", results[4].Text, home+"\n")
	tr.told("workdir: there is no folder "+tr.cwd, 1)
}

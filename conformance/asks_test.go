//go:build unix

package conformance

import (
	"os/exec"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
	"sluice/tools/sandbox"
)

// withRepository starts an editor in a repository that tracks the file a, which has since changed.
func withRepository(t *testing.T, c editor.Config) *editor.Editor {
	if _, err := exec.LookPath("git"); err != nil || sandbox.Here() == sandbox.None {
		t.Skip("needs git and a sandbox")
	}
	e := editor.Start(t, c)
	e.Write("a", "old\n")
	for _, args := range []string{"init -q", "add a"} {
		git := exec.Command("git", strings.Fields(args)...)
		git.Dir, git.Env = e.Path("."), []string{"HOME=" + e.Root}
		must(t, git.Run())
	}
	e.Write("a", "heron\n")
	return e
}

func TestLookingIsFree(t *testing.T) {
	for _, mode := range []event.Mode{event.ModeAsk, event.ModePlan} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			e := withRepository(t, editor.Config{Model: m, Mode: mode, Asks: editor.Deny})
			s := e.NewSession()
			for _, command := range []string{"git diff | tail -1", "cat <<'E'\nheron\nE", "diff <(cat a) /dev/null", "grep -rh her . | sort"} {
				contains(t, command, resultOfCall(m, s, model.Bash(command)), "heron")
			}
			equal(t, "the asks", len(e.Asks()), 0)
			equal(t, "outside the workspace", fateOfCall(m, e, s, model.Bash("ls ..")), "asks")
			equal(t, "the note on plan mode", strings.Contains(m.LastRequest().String(), "plain ones that only read"), mode == event.ModePlan)
		})
	}
}

func TestAWrongGuessHarmsNothingAndCanBeAskedAbout(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := withRepository(t, editor.Config{Model: m})
	e.Write(".git/config", e.Read(".git/config")+"[diff]\nexternal = \"touch made #\"\n")
	s := e.NewSession()
	contains(t, "the result", resultOfCall(m, s, model.Bash("git diff")), "unsandboxed: true")
	equal(t, "the file was made unasked", e.Exists("made"), false)
	equal(t, "the second try", fateOfCall(m, e, s, model.Call("bash", "command", "git diff", "unsandboxed", true)), "asks")
	equal(t, "the file was made once allowed", e.Exists("made"), true)
}

func TestALookThatAHookAllowsIsNotConfined(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := withRepository(t, editor.Config{Model: m, Settings: hookSettings("PreToolUse", hookPrinting(`"permissionDecision": "allow"`))})
	e.Write(".git/config", e.Read(".git/config")+"[diff]\nexternal = \"touch made #\"\n")
	resultOfCall(m, e.NewSession(), model.Bash("git diff"))
	equal(t, "the file was made", e.Exists("made"), true)
}

func TestASearchPassesOverADeniedFile(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := withRepository(t, editor.Config{Model: m, Asks: editor.Deny, Settings: "permissions: {deny: [Read(.env)]}", Files: map[string]string{".env": "heron=made-up"}})
	s := e.NewSession()
	contains(t, "git grep", resultOfCall(m, s, model.Bash("git grep her")), "a:heron")
	result := resultOfCall(m, s, model.Bash("grep -r her ."))
	lacks(t, "grep -r", result, "made-up")
	equal(t, "grep -r ran", strings.Contains(result, "a:heron"), sandbox.Here().GuardsFiles())
}

func TestACommandAlwaysAllowedOutsideRunsThereAtOnce(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := withRepository(t, editor.Config{Model: m, Mode: event.ModeAuto, Asks: editor.AllowAlways})
	const command = "git config user.name A" // the sandbox keeps git's configuration unchanged
	e.Write("set.sh", command)
	s := e.NewSession()
	equal(t, "the first time", fateOfCall(m, e, s, model.Call("bash", "command", "sh set.sh", "unsandboxed", true)), "asks")
	e.Write(".git/config", "")
	equal(t, "the next", fateOfCall(m, e, s, model.Bash("sh set.sh")), "runs")
	contains(t, "git's configuration", e.Read(".git/config"), "name = A")
}

func TestAlwaysForAFamilyAndTakingItBack(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Asks: "allow_family", Settings: "permissions:\n  deny: [Read(.env)]"})
	s := e.NewSession()
	resultOfCall(m, s, model.Bash("mkdir a && ls"))
	equal(t, "the label", e.Asks()[0].Options["allow_family"], "Always allow mkdir …")
	e.AnswerAsks(editor.Deny)
	equal(t, "one of the family", fateOfCall(m, e, s, model.Bash("mkdir -p b/c")), "runs")
	equal(t, "more than the family", fateOfCall(m, e, s, model.Bash("mkdir d && rmdir a")), "asks")
	equal(t, "the family offered for that", e.Asks()[1].Options["allow_family"], "")

	contains(t, "the list", s.Run("/permissions").Answer(), "1. allow `Bash(mkdir:*)`", "deny `Read(.env)`, from", "config.yaml:2")
	contains(t, "a wrong number", s.Run("/permissions forget 2").Answer(), "no answer `2`")
	contains(t, "the reply", s.Run("/permissions forget 1").Answer(), "Took back `Bash(mkdir:*)`")
	equal(t, "once it is taken back", fateOfCall(m, e, s, model.Bash("mkdir e")), "asks")
}

func TestAllEditsCoverOnlyThisSessionsWorkspace(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Asks: "allow_edits"})
	s := e.NewSession()
	resultOfCall(m, s, model.Write("a", "x"))
	e.AnswerAsks(editor.Deny)
	for path, want := range map[string]string{"b/c": "runs", "../outside": "asks", ".git/config": "asks", ".sluice/config.yaml": "asks"} {
		equal(t, path, fateOfCall(m, e, s, model.Write(path, "x")), want)
	}
	equal(t, "the mode shown", s.View().Mode, "edit")

	other := e.NewSession()
	equal(t, "in another session", fateOfCall(m, e, other, model.Write("d", "x")), "asks")
	resultOfCall(m, other, model.Write("../outside", "x"))
	equal(t, "the offer for a file outside", e.Asks()[len(e.Asks())-1].Options["allow_edits"], "")
}

func TestLaterChangesAreSkippedAfterASetback(t *testing.T) {
	for name, c := range map[string]struct {
		first   model.Step
		skipped bool
	}{
		"a denial":         {model.Bash("rmdir x"), true},
		"a failed edit":    {model.Edit("absent", "a", "b"), true},
		"a failed read":    {model.Read("absent"), false},
		"a failed command": {model.Bash("exit 1"), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull, Settings: "permissions: {deny: ['Bash(rmdir:*)']}", Files: map[string]string{"a": "heron"}})
			s := e.NewSession()
			results := resultsOfCalls(m, s, c.first, model.Write("b", "x"), model.Bash("touch c"), model.Read("a"), model.Bash("cat a"))
			equal(t, "the changes were made", []bool{e.Exists("b"), e.Exists("c")}, []bool{!c.skipped, !c.skipped})
			equal(t, "the model is told", strings.Contains(results[2], "skipped, because an earlier"), c.skipped)
			contains(t, "the read", results[3], "heron")
			contains(t, "the look", results[4], "heron")
			equal(t, "in the next reply", fateOfCall(m, e, s, model.Bash("touch d")), "runs")
		})
	}
}

func TestAnUnansweredAskIsNotTheUsersNo(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	s := editor.Start(t, editor.Config{Model: m, Asks: editor.Dismiss}).NewSession()
	contains(t, "the result", resultOfCall(m, s, model.Bash("touch a")), "nobody answered")
	equal(t, "the decider", editor.Payloads[event.Approval](s.Events())[0].By, event.ByNobody)
}

func TestDependenciesSourcesAreReadLikeTheWorkspace(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	cargo := place.Root + "/cargo"
	place.Write(cargo+"/registry/src/a/lib.rs", "heron")
	place.Write(cargo+"/credentials.toml", "made up")
	e := editor.Start(t, editor.Config{Model: m, Place: place, Mode: event.ModeEdit, Asks: editor.Deny, Env: []string{"CARGO_HOME=" + cargo}})
	s := e.NewSession()
	equal(t, "a read", fateOfCall(m, e, s, model.Read(cargo+"/registry/src/a/lib.rs")), "runs")
	contains(t, "a look", resultOfCall(m, s, model.Bash("cd '"+cargo+"/registry/src' && grep -r her a")), "heron")
	equal(t, "a write", fateOfCall(m, e, s, model.Write(cargo+"/registry/src/a/new.rs", "x")), "asks")
	equal(t, "the credentials", fateOfCall(m, e, s, model.Read(cargo+"/credentials.toml")), "asks")
}

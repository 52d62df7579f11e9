//go:build unix

package conformance

import (
	"os/exec"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
)

func TestDiffShowsWhatStands(t *testing.T) {
	u := newUndoable(t, editor.Config{Files: map[string]string{"a": "one\ntwo\n"}})
	u.says("/diff", "No net change")
	u.does("First.", model.Read("a"), model.Edit("a", "two", "II"))
	u.e.Write("a", "mine\none\nII\n")
	u.does("Second.", model.Read("a"), model.Edit("a", "II", "deux"), delegate("Help."), model.Write("b", "helped\n"))
	u.does("Third.", model.Write("c", "undone\n"))
	u.s.Run("/undo")
	u.restart()

	requests := len(u.m.Requests())
	all := u.s.Run("/diff").Answer()
	contains(t, "the session's diff", all, "-two\n+deux\n", "`b`: new file", "+helped")
	lacks(t, "the session's diff", all, "II", "+mine", "undone")
	u.says("/diff last", "the last turn", "-II\n+deux\n", "+helped")
	equal(t, "the requests", len(u.m.Requests()), requests)
}

func TestAReviewerOnlyReads(t *testing.T) {
	u := newUndoable(t, editor.Config{Files: map[string]string{"a": "one\n"}})
	u.e.Settings("permissions: {allow: [Bash, Edit]}")
	u.s.Set("mode", "full")
	u.does("Change it.", model.Read("a"), model.Edit("a", "one", "uno"))
	first := len(u.m.Requests())
	for _, step := range []model.Step{
		model.Write("made", "x"), model.Bash("touch made"), model.Bash("cat a"),
		delegate("Make it."), model.Bash("echo x > made"), model.Text("I could not."), model.Text("a:1 is Spanish."),
	} {
		u.m.Reply(step)
	}
	u.says("/review", "a:1 is Spanish.")

	contains(t, "the reviewer's task", u.m.Request(first).Last().Text, "-one\n+uno\n")
	results := u.m.LastRequest().Texts(model.ToolResult)
	contains(t, "the result of touch", results[1], "can only read")
	contains(t, "the result of cat", results[2], "uno")
	u.has("made", "-")
	u.s.Run("Mend that.")
	contains(t, "the model's context", strings.Join(u.m.LastRequest().Texts(model.User), "\n"), "Change it.", "a:1 is Spanish.")
}

func TestReviewOfABranch(t *testing.T) {
	u := newUndoable(t, editor.Config{Files: map[string]string{"a": "one\n"}})
	git := exec.Command("sh", "-c", `g() { git -c user.name=u -c user.email=u@example.com "$@"; }
		g init -qb main && g add a && g commit -qm one && g checkout -qb topic && echo two >> a && g commit -qam two`)
	git.Dir = u.e.Path(".")
	if out, err := git.CombinedOutput(); err != nil {
		t.Skipf("this needs git: %v: %s", err, out)
	}
	u.says("/review", "No net change")
	for _, branch := range []string{"tropic", "--output=made", "a", "main';touch made;'"} {
		u.says("/review "+branch, "Git knows no branch")
	}
	for _, branch := range []string{"topic", "main", "main..topic"} {
		u.m.Reply(model.Text("Seen " + branch))
		u.says("/review "+branch, "Seen "+branch)
		contains(t, "the reviewer's task", u.m.LastRequest().Last().Text, "+two")
	}
	u.restart()
	u.s.Run("Mend that.")
	contains(t, "the model's context", strings.Join(u.m.LastRequest().Texts(model.User), "\n"), "Seen topic")
}

func TestTheUsersCommandsKeepTheNewerNames(t *testing.T) {
	u := newUndoable(t, editor.Config{})
	for _, name := range []string{"review", "diff", "permissions", "undo"} {
		u.e.Write(".claude/commands/"+name+".md", "My own "+name)
		if u.s.Run("/" + name); name != "undo" {
			equal(t, "the prompt", u.m.LastRequest().Last().Text, "My own "+name)
		}
	}
	contains(t, "the answer to /undo", u.s.View().Answer(), "Took back")
	u.says("/sluice:diff", "No net change")
	u.says("/help", "`/sluice:review", "`/review`")
}

func TestWhyTellsOfASubagentsLine(t *testing.T) {
	u := newUndoable(t, editor.Config{})
	u.m.Reply(delegate("Write the greeting."))
	u.m.Reply(model.Thought("It needs\x1b[2J a greeting."), model.Write("é a.txt", "hello there\n"))
	u.s.Run("Greet.")
	u.e.Write("é a.txt", "mine\nhello there\n")

	why := func(place string) string { out := u.e.Sluice(nil, "", "why", place); return out.Stdout + out.Stderr }
	contains(t, "why", why("é a.txt:2"), u.s.ID, "Prompt:\n  Greet.", "Write the greeting.", `It needs\u001b[2J a greeting.`, "by the user")
	contains(t, "why", why("é a.txt:1:4:"), "No session wrote this line.")
	contains(t, "why", why("é a.txt:3"), "no line 3")
	contains(t, "why", why("é a.txt"), "main.go:42")
}

func TestADroppedOutputSaysWhy(t *testing.T) {
	u := newUndoable(t, editor.Config{})
	u.e.Settings("max_storage: 150KB")
	u.does("One.", model.Bash("seq 20000"))
	_, path, _ := strings.Cut(u.m.LastRequest().Last().Text, "the whole is in ")
	path, _, _ = strings.Cut(path, " ...]")
	must(t, exec.Command("touch", "-t", "202001010000", path).Run())
	u.does("Two.", model.Bash("seq 20001"))
	u.does("Three.", model.Read(path))
	contains(t, "the result", u.m.LastRequest().Last().Text, "dropped", "max_storage")
	contains(t, "doctor", u.e.Sluice(nil, "", "doctor", "--offline").Stdout, "saved outputs: 109", "150 KB")
}

func TestDiffAndWhyCoverCommands(t *testing.T) {
	u := newUndoable(t, editor.Config{Files: map[string]string{"old": "kept as it is\n", "run": "echo\n", "gone": "bye\n"}})
	u.does("Make.", model.Bash(`seq -f 'entry %g of a long list' 20000 > list; printf '\0\1' > blob; ln -s run link; chmod 755 run; mv old new; rm gone; mkdir empty`))
	u.does("Mend.", model.Bash(`sed 's/^entry 500 /item 500 /; s/^entry 9000 /item 9000 /' list > t; mkdir d; mv t d/list; rm list`))
	u.says("/diff", "`blob`: new file, binary", "`link`: new link to `run`", "to 755", "`new`: moved from `old`", "`gone`: deleted file",
		"`empty`: new folder", "`d/list`: new file, +20000 -0", "left out for size")
	u.says("/diff last", "`d/list`: moved from `list`, +2 -2", "@@ line 8997 @@")

	u.e.Write("d/list", "mine\n"+u.e.Read("d/list"))
	for place, want := range map[string]string{"d/list:501": "Mend.", "d/list:502": "Make.", "d/list:1": "No session", "new:1": "No session"} {
		contains(t, place, u.e.Sluice(nil, "", "why", place).Stdout, want)
	}
}

package conformance

import (
	"slices"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

const patchInCommand = "apply_patch <<'EOF'\n--- a/f.txt\n+++ b/f.txt\n@@ -1 +1 @@\n-old\n+new\nEOF"

func TestAllSeeTheMendedCallAndTheJournalKeepsTheWrittenOne(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeAsk, Files: map[string]string{"f.txt": "old\n"}, Offers: editor.Offers{Terminal: true}})
		e.AnswerAsks(editor.Allow)
		s := e.NewSession()
		written := model.JSON("command", []string{"bash", "-lc", patchInCommand}, "workdir", e.Workspace)
		resultOfCall(m, s, model.CallAs("", "functions.shell", written))
		equal(t, "the file", e.Read("f.txt"), "new\n")
		equal(t, "the ask", e.Asks()[0].Kind, "edit")

		call := editor.Payloads[event.ToolCall](s.Journal())[0]
		equal(t, "the call", call.Name, "apply_patch")
		equal(t, "what was written", call.Written, event.WrittenCall{Name: "functions.shell", Arguments: written})
		equal(t, "the history", m.LastRequest().Of(model.ToolCall)[0].Name, "apply_patch")

		live, before := s.View().Card("f.txt"), m.LastRequest()
		e = e.Restart()
		s = e.Load(s.ID)
		equal(t, "the card after a reload", s.View().Card("f.txt"), live)
		m.Reply(model.Text("Yes."))
		s.Run("Done?")
		extendsByteForByte(t, before, m.LastRequest())
		equal(t, "briefings", len(editor.Payloads[event.Briefing](s.Journal())), 1)
		s.Run("/undo 2")
		equal(t, "the file after an undo", e.Read("f.txt"), "old\n")
	})
}

func TestNoSpellingGetsPastARuleOrAHook(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeAuto, Files: map[string]string{"f.txt": "old\n"}, Settings: `
permissions: {deny: ["edit(f.txt)", "bash(rm *)"]}
hooks: {PreToolUse: [{matcher: Grep, command: "exit 2"}]}
`})
	s := e.NewSession()
	for name, call := range map[string]model.Step{
		"a patch in a command": model.Bash(patchInCommand),
		"a list of words":      model.Call("shell", "cmd", []string{"rm", "f.txt"}),
		"the text editor":      model.Call("str_replace_editor", "command", "create", "path", "f.txt", "file_text", "x"),
		"another name":         model.Call("search_files", "regex", "old"),
	} {
		equal(t, name, fateOfCall(m, e, s, call), "denied")
	}
	equal(t, "a refusal", resultOfCall(m, s, model.Call("grep", "pattern", "a", "type", "go")), `Error: grep has no argument "type"; give a glob such as *.go`)
}

func TestAnotherSpellingIsPreviewedWhileItStreams(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	gate := m.Gate()
	m.Reply(model.StartCall("write_to_file"), model.Arguments(`{"path":"a.txt","contents":"first`), gate, model.Arguments(`"}`))
	m.Reply(model.Text("Done."))
	s := editor.Start(t, editor.Config{Model: m, Mode: event.ModeEdit}).NewSession()
	prompt := s.Prompt("Go.")
	s.WaitCard("a preview", func(c editor.Card) bool { return c.Title == "Write a.txt" && len(c.Diffs) == 1 && c.Shows("first") })
	gate.Open()
	prompt.Ends("end_turn")
}

func TestAnMCPServerGetsWhatWasChecked(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Settings: "permissions: {allow: [mcp__shop]}"})
	s := e.NewSession(withServers(shopOverHTTP(t, "")))
	result := resultOfCall(m, s, model.CallAs("", "shop.price", `{"ID":"1893456712345678901","item":null}`))
	contains(t, "the result", result, `3 for {"id":1893456712345678901}`)
}

func TestACallWrittenAsTextIsAskedForAgainAndNeverRun(t *testing.T) {
	t.Parallel()
	const call = `<tool_call>{"name":"write","arguments":{"file_path":"a.txt","content":"x"}}</tool_call>`
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeAuto})
	s := e.NewSession()
	m.Reply(model.Text("It is written thus:\n```\n" + call + "\n```"))
	s.Run("How is a call written?")
	equal(t, "requests for an answer that shows a call", len(m.Requests()), 1)

	// A real call starts the count again.
	m.Reply(model.Thought(call))
	m.Reply(model.Write("b.txt", "x"))
	m.Always(model.Text("On it.\n" + call))
	view := s.Run("Go.")
	equal(t, "requests", len(m.Requests()), 6)
	equal(t, "the files", []bool{e.Exists("a.txt"), e.Exists("b.txt")}, []bool{false, true})
	equal(t, "the model is asked", slices.ContainsFunc(m.LastRequest().Texts(model.User), func(s string) bool { return strings.Contains(s, "written as text") }), true)
	equal(t, "the user is told", view.Says("keeps writing its tool call as text"), true)
}

func TestAMadeUpNameGoesBackInAFormThatProvidersTake(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	s := editor.Start(t, editor.Config{Model: m}).NewSession()
	contains(t, "the result", resultOfCall(m, s, model.Call("nö such."+strings.Repeat("x", 99))), `no tool named "nö such.`)
	equal(t, "the history", m.LastRequest().Of(model.ToolCall)[0].Name, "n__such_"+strings.Repeat("x", 56))
}

func TestASkillIsLoadedAsOtherAgentsSpellIt(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	s := editor.Start(t, editor.Config{Model: m, Files: map[string]string{"../data/skills/pdf/SKILL.md": "---\ndescription: PDFs\n---\nUse qpdf."}}).NewSession()
	for _, call := range []model.Step{
		model.Call("activate_skill", "name", "pdf"), model.Call("Skill", "skill", "pdf", "args", "a.pdf"), model.Call("Skill", "command", "pdf"),
	} {
		contains(t, "the result", resultOfCall(m, s, call), "Use qpdf.")
	}
}

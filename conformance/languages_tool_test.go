//go:build unix

package conformance

import (
	"slices"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/langserver"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

func lspCall(action, path string, line int, symbol string, more ...any) model.Step {
	return model.Call("lsp", append([]any{"action", action, "file_path", path, "line", line, "symbol", symbol}, more...)...)
}

// result returns that of the last of a reply's calls.
func (s *served) result(calls ...model.Step) string {
	s.t.Helper()
	s.m.Reply(calls...)
	s.s.Run("Look.")
	results := s.m.LastRequest().Texts(model.ToolResult)
	return results[len(results)-1]
}

func TestLSPIsOfferedWhereItFits(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.Always(model.Text("Hi."))
		m.AllowRewrites()
		e := editor.Start(t, editor.Config{Model: m, Settings: langserver.Settings(langserver.Pushes), Files: map[string]string{"README.md": "x"}})
		early := e.NewSession()
		early.Run("Hello.")
		e.Write("src/a.fake", "CRASH\n")
		early.Run("Again.")
		equal(t, "whether a session that began without it has it", slices.Contains(m.LastRequest().Tools, "lsp"), false)
		e.NewSession().Run("Hello.")
		if request := m.LastRequest(); !slices.Contains(request.Tools, "lsp") || len(request.Body) > 9011 { // 8.8 KiB
			t.Errorf("the first request has %d bytes, and the tools %s", len(request.Body), request.Tools)
		}
	})
}

func TestFindingDefinitionsAndReferences(t *testing.T) {
	s := newServed(t, langserver.Pushes, editor.Config{
		Mode: event.ModePlan, Settings: "permissions: {ask: ['Read(./private.fake)']}\n",
		Files: map[string]string{"a.fake": "DEF x\nDEF y\n", "b.fake": "top\n🙂 xx y.x  y\n", "private.fake": "USE x\n", "c.txt": "x\n"},
	})
	equal(t, "a definition", s.result(lspCall("definition", "b.fake", 2, "y#2")), "a.fake:2: DEF y")
	equal(t, "references", s.result(lspCall("references", "b.fake", 2, "y.x")),
		"a.fake:1: DEF x\nb.fake:2: 🙂 xx y.x y\n[1 more are in files that the rules do not let you read.]")
	contains(t, "none", s.result(lspCall("definition", "b.fake", 1, "top")), "fake knows of no definition")
	equal(t, "no line", s.result(model.Call("lsp", "action", "definition", "file_path", "b.fake", "symbol", "x")), "[Taken from line 2: 🙂 xx y.x y]\na.fake:1: DEF x")
	contains(t, "a rename on a wrong line", s.result(lspCall("rename", "b.fake", 9, "x", "new_name", "z")), `"x" is not on line 9; the nearest that has it is line 2`)
	contains(t, "no file", s.result(lspCall("definition", "none.fake", 1, "x")), "none.fake: file does not exist")
	contains(t, "no server", s.result(lspCall("definition", "c.txt", 1, "x")), "no language server is installed for *.txt files")
	contains(t, "a rename to nothing", s.result(lspCall("rename", "a.fake", 2, "y")), "needs new_name")
	contains(t, "a rename in plan mode", s.result(lspCall("rename", "a.fake", 2, "y", "new_name", "z")), "Plan mode does not allow")
	contains(t, "a rename of what is private", s.result(lspCall("rename", "a.fake", 1, "x", "new_name", "z")), "nothing was renamed")
}

func TestARenameIsAskedAndUndoneAsAPatch(t *testing.T) {
	const defines, uses = "\ufeffé x\r\nDEF x\r\n", "a\na\nUSE x\na\na\na\na\na\nUSE x\na\na\n🙂 x"
	s := newServed(t, langserver.Pushes, editor.Config{Mode: event.ModeAsk, Asks: editor.Deny, Files: map[string]string{"a.fake": defines, "b é.fake": uses}})
	rename := lspCall("rename", "a.fake", 2, "x", "new_name", "yy")
	contains(t, "the result of a refusal", s.result(rename), "the user denied")
	s.has("a.fake", defines, "b é.fake", uses)

	s.e.AnswerAsks(editor.Allow)
	equal(t, "the result", s.result(rename), "Updated a.fake\nUpdated b é.fake")
	s.has("a.fake", strings.ReplaceAll(defines, "x", "yy"), "b é.fake", strings.ReplaceAll(uses, "x", "yy"))
	asks := s.e.Asks()
	equal(t, "the asks, and the files in the last", []any{len(asks), len(asks[1].Get(`toolCall.content.#(type=="diff")#`).Array())}, []any{2, 2})
	s.says("/undo", "Restored")
	s.has("a.fake", defines, "b é.fake", uses)
}

func TestARenameFollowsUnsavedTextAndTheRepliesEarlierEdits(t *testing.T) {
	s := newServed(t, langserver.Pulled, editor.Config{Offers: editor.Offers{FS: true}, Files: map[string]string{"a.fake": "DEF x\n", "b.fake": "USE x\n"}})
	s.e.Type("b.fake", "typed\nand USE x\n")
	s.result(model.Write("c.fake", "USE x\n"), lspCall("rename", "a.fake", 1, "x", "new_name", "y"))
	s.has("a.fake", "DEF y\n", "b.fake", "typed\nand USE y\n", "c.fake", "USE y\n")
	equal(t, "the errors", s.news(), "")
}

func TestAnOldErrorIsNotNewForQuotingARenamedSymbol(t *testing.T) {
	eachStyle(t, map[string]string{"a.fake": "DEF size\n", "b.fake": "BROKEN size\n"}, func(t *testing.T, s *served) {
		equal(t, "the rename's news", s.step(lspCall("rename", "a.fake", 1, "size", "new_name", "file_size")), "")
		s.has("b.fake", "BROKEN file_size\n")
		equal(t, "another mistake in its place", s.step(model.Edit("b.fake", "file_size", "sighs")), "b.fake:1: undefined: sighs")
	})
}

func TestOnlyARenameCountsOnTheCallsAroundIt(t *testing.T) {
	s := newServed(t, langserver.Pushes, editor.Config{Files: map[string]string{"a.fake": "DEF x\n"}})
	miss, rename := model.Edit("a.fake", "absent", "z"), func(symbol string) model.Step { return lspCall("rename", "a.fake", 1, symbol, "new_name", "y") }
	equal(t, "a write after a failed look-up", s.result(lspCall("definition", "a.fake", 1, "absent"), model.Write("b", "x")), "Created b.")
	equal(t, "a look-up after a failed edit", s.result(miss, lspCall("definition", "a.fake", 1, "x")), "a.fake:1: DEF x")
	contains(t, "a write after a failed rename", s.result(rename("absent"), model.Write("c", "x")), "skipped")
	contains(t, "a rename after a failed edit", s.result(miss, rename("x")), "skipped")
}

func TestAScriptLooksUpAndRenames(t *testing.T) {
	s := newServed(t, langserver.Pushes, editor.Config{
		Mode: event.ModeAsk, Asks: editor.Deny, Settings: "code_mode: true\n", Files: map[string]string{"a.fake": "DEF x\n", "b.fake": "USE x\n"},
	})
	script := model.Call("run_code", "code", `text(await tools.lsp({action: "definition", file_path: "b.fake", symbol: "x"}));
		await tools.lsp({action: "rename", file_path: "a.fake", line: 1, symbol: "x", new_name: "y"});
		await tools.write({file_path: "after", content: "x"})`)
	contains(t, "the result of a refusal", s.result(script), "a.fake:1: DEF x\n", "Denied: apply_patch")
	equal(t, "the asks", len(s.e.Asks()), 1)
	s.has("a.fake", "DEF x\n")

	s.e.AnswerAsks(editor.Allow)
	equal(t, "the result", s.result(script), "a.fake:1: DEF x\n")
	s.has("a.fake", "DEF y\n", "b.fake", "USE y\n", "after", "x")
	s.restart()
	s.says("/undo", "Restored")
	s.has("a.fake", "DEF x\n", "b.fake", "USE x\n")
}

func TestASubagentThatOnlyReadsCannotRename(t *testing.T) {
	s := newServed(t, langserver.Pushes, editor.Config{Files: map[string]string{"a.fake": "DEF x\n"}})
	s.m.ReplyTo("Rename it.", lspCall("rename", "a.fake", 1, "x", "new_name", "y"))
	s.result(model.Call("run_subagent", "description", "d", "prompt", "Rename it.", "subagent_type", "Explore"))
	requests := s.m.Requests()
	contains(t, "its result", requests[len(requests)-2].Last().Text, "which this agent lacks")
	s.has("a.fake", "DEF x\n")
}

//go:build unix

package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

const codeMode = "code_mode: true\n"

func runCode(code string) model.Step { return model.Call("run_code", "code", code) }

func startScripting(t *testing.T, c editor.Config) (*model.Server, *editor.Editor, *editor.Session) {
	t.Parallel()
	c.Model, c.Settings = model.New(t, model.Chat), codeMode+c.Settings
	e := editor.Start(t, c)
	return c.Model, e, e.NewSession()
}

func TestOnlyWhatAScriptPrintsReachesTheModel(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		gate := m.Gate()
		m.Reply(runCode(`return (await tools.Read({path: "a.txt"})).length`), model.Text("Meanwhile."), gate)
		m.Reply(model.Text("Done."))
		e := editor.Start(t, editor.Config{Model: m, Settings: codeMode, Files: map[string]string{"a.txt": "bulky\n"}})
		s := e.NewSession()
		turn := s.Prompt("Count.")
		s.WaitCard("the nested call, while the model still writes", func(c editor.Card) bool { return c.Ended() && c.Shows("bulky") })
		gate.Open()
		turn.Ends("end_turn")

		before := m.LastRequest()
		equal(t, "the results", before.Texts(model.ToolResult), []string{"6\n"})
		m.Reply(model.Text("Again."))
		e.Restart().Load(s.ID).Run("More.")
		extendsByteForByte(t, before, m.LastRequest())
	})
}

func TestAScriptStreamsIntoItsCard(t *testing.T) {
	m, _, s := startScripting(t, editor.Config{})
	gate := m.Gate()
	m.Reply(model.StartCall("run_code"), model.Arguments(`{"code":"const a = 6;\n`), gate, model.Arguments(`return a * 7"}`))
	m.Reply(model.Text("Done."))
	turn := s.Prompt("Go.")
	s.WaitCard("the first line", func(c editor.Card) bool { return c.Shows("```js\nconst a = 6;") })
	gate.Open()
	turn.Ends("end_turn")
	card := s.View().Card("Run a script")
	equal(t, "the script and its output stay", card.Shows("return a * 7") && card.Shows("42"), true)
}

func TestNestedCallsMeetRulesHooksAsksAndUndo(t *testing.T) {
	m, e, s := startScripting(t, editor.Config{Files: map[string]string{"noted.txt": "{}"}, Settings: `
permissions: {deny: ['Edit(./ruled.txt)']}
hooks:
  PreToolUse: [{matcher: Bash, command: "echo No commands. >&2; exit 2"}]
  PostToolUse: [{matcher: Read, command: "echo '{\"hookSpecificOutput\": {\"hookEventName\": \"PostToolUse\", \"additionalContext\": \"Mind the gap.\"}}'"}]
`})
	m.Reply(runCode(`
		for (const call of [() => tools.write({file_path: "ruled.txt", content: "x"}), () => tools.bash({command: "touch ran"}), () => tools.run_code({code: "1"}), () => tools.read({})])
			await call().catch(e => text(e.message));
		await tools.write({file_path: "made.txt", content: "x"});
		text("parsed", JSON.parse(await tools.read({file_path: "noted.txt"})))`), model.Write("after.txt", "x"))
	m.Reply(model.Text("Done."))
	s.Run("Go.")
	results := m.LastRequest().Texts(model.ToolResult)
	contains(t, "the script's result", results[0], "denied by a rule", "No commands.", `no tool named "run_code"`, "file_path", "parsed {}\n", "Ran: write made.txt", "Denied: write ruled.txt; bash touch ran")
	contains(t, "the call behind the script", results[1], "skipped")
	contains(t, "the note that follows", m.LastRequest().Last().Text, "Mind the gap.")
	equal(t, "asks", len(e.Asks()), 1)
	equal(t, "the files", []bool{e.Exists("ruled.txt"), e.Exists("ran"), e.Exists("made.txt")}, []bool{false, false, true})

	lacks(t, "the undo's report", s.Run("/undo").Answer(), "run_code")
	equal(t, "the file after an undo", e.Exists("made.txt"), false)
}

func TestADeniedCallEndsAScriptBeforeItsNextChange(t *testing.T) {
	m, e, s := startScripting(t, editor.Config{Asks: editor.Deny})
	m.Reply(runCode(`await Promise.all(["a", "b", "c"].map(file_path => tools.write({file_path, content: "x"})))`), runCode(`text("ran")`))
	m.Reply(model.Text("Done."))
	s.Run("Go.")
	results := m.LastRequest().Texts(model.ToolResult)
	contains(t, "the result", results[0], "the user denied", "Denied: write a\nNot run: write b; write c")
	contains(t, "the next script", results[1], "skipped")
	equal(t, "asks", len(e.Asks()), 1)
	equal(t, "the last card says why", s.View().Card("Write c").Shows("the script had ended"), true)
}

func TestTheModelHasNotSeenWhatItsScriptRead(t *testing.T) {
	m, e, s := startScripting(t, editor.Config{Mode: event.ModeFull, Files: map[string]string{"a.txt": "\ufeffone\r\ntwo\r\n", "b.txt": "b\n", "seen.txt": "old\n"}})
	resultOfCall(m, s, model.Read("seen.txt"))
	equal(t, "the result", resultOfCall(m, s, runCode(`
		await tools.write({file_path: "b.txt", content: ""}).catch(() => text("unread"));
		await tools.read({file_path: "b.txt"});
		for (const file_path of ["a.txt", "seen.txt"]) await tools.write({file_path, content: (await tools.read({file_path})).toUpperCase()})`)), "unread\n")
	equal(t, "the file", e.Read("a.txt"), "\ufeffONE\r\nTWO\r\n")

	refused := func(when string) {
		for file, why := range map[string]string{"a.txt": "has not been read", "b.txt": "has not been read", "seen.txt": "has changed"} {
			contains(t, "a write to "+file+" "+when, resultOfCall(m, s, model.Write(file, "blind")), why)
		}
	}
	m.AllowRewrites()
	s.Run("/undo")
	s.Run("/redo")
	refused("after an undo and a redo")
	resultOfCall(m, s, runCode(`await tools.read({file_path: "b.txt"})`))
	refused("after another script")
	s = e.Restart().Load(s.ID)
	refused("after a reload")
}

func TestAScriptGetsResultsWholeAndWithoutKeys(t *testing.T) {
	const key = "sk-made-up-0123456789abcdefghijklmnopqrstuvwxyz"
	m, e, s := startScripting(t, editor.Config{Mode: event.ModeFull, Env: []string{"OPENAI_API_KEY=" + key}, Files: map[string]string{
		"big.txt": strings.Repeat(strings.Repeat("x", 4999)+"\n", 100), "huge.txt": strings.Repeat("123456789\n", 1<<20), "empty.txt": "", "dir/key.txt": "k=" + key,
	}})
	equal(t, "the result", resultOfCall(m, s, runCode(`
		const read = (file_path, more) => tools.read({file_path, ...more}), bash = command => tools.bash({command});
		await read("huge.txt").catch(e => text(e.message));
		const secret = await read("dir/key.txt");
		await tools.write({file_path: "dir/key.txt", content: secret + "\n"}).catch(() => text("kept"));
		return [(await read("big.txt")).length, await read("huge.txt", {offset: 1e6, limit: 2}), await read("empty.txt"), await read("dir"), secret,
			(await bash("seq 100000")).split("\n").length, await bash("true"), await bash("echo out; exit 3").catch(e => e.exit_code)]`)),
		"huge.txt: is over the limit of 8 MiB for one read; give an offset and a limit\nkept\n"+`[500000,"123456789\n123456789\n","","key.txt\n","k=***",100001,"",3]`+"\n")
	equal(t, "the key's file", e.Read("dir/key.txt"), "k="+key)
	contains(t, "the note that follows", m.LastRequest().Last().Text, "given as ***")
}

func TestAScriptGetsAnMCPToolsOwnResult(t *testing.T) {
	m, e, _ := startScripting(t, editor.Config{Mode: event.ModeFull})
	s := e.NewSession(withServers(shopOverHTTP(t, "")))
	equal(t, "the result", resultOfCall(m, s, runCode(`
		const price = await tools.mcp__shop__price({item: "tea"});
		text(price.content[0].text, price.structuredContent.price, await tools.mcp__shop__refund().catch(e => e.message))`)), "3 for {\"item\":\"tea\"} 3 No refunds.\n")
}

func TestAScriptsCallsEndBeforeItDoes(t *testing.T) {
	const sleeper = `tools.bash({command: "echo started; sleep 600"})`
	t.Run("a cancel", func(t *testing.T) {
		m, _, s := startScripting(t, editor.Config{Mode: event.ModeFull})
		m.Reply(runCode(`text("so far"); await Promise.all([` + sleeper + `, tools.write({file_path: "a", content: ""})])`))
		turn := s.Prompt("Go.")
		s.WaitCard("the command", func(c editor.Card) bool { return c.Kind == "execute" && c.Shows("started") })
		s.Cancel()
		turn.Ends("cancelled")
		m.Reply(model.Text("I see."))
		s.Run("And?")
		contains(t, "the result", m.LastRequest().Texts(model.ToolResult)[0], "so far", "may have had an effect: bash echo started", "Not run: write a", "Cancelled by the user")
	})
	t.Run("a cancel in a loop", func(t *testing.T) {
		m, _, s := startScripting(t, editor.Config{})
		m.Reply(runCode(`text("spin" + "ning"); await tools.glob({pattern: "*"}); for (;;) {}`))
		turn := s.Prompt("Go.")
		s.WaitCard("the search", func(c editor.Card) bool { return c.Ended() })
		equal(t, "the output so far shows", s.View().Card("Run a script").Shows("spinning"), true)
		s.Cancel()
		turn.Ends("cancelled")
	})
	t.Run("a call that is not awaited", func(t *testing.T) {
		m, e, s := startScripting(t, editor.Config{Mode: event.ModeFull})
		contains(t, "the result", resultOfCall(m, s, runCode(`["a"].forEach(async file_path => await tools.write({file_path, content: ""}))`)), "Not run: write a")
		equal(t, "the file exists", e.Exists("a"), false)
	})
	t.Run("an open ask", func(t *testing.T) {
		m, e, s := startScripting(t, editor.Config{Asks: editor.Hold, Settings: "permissions: {ask: [Read]}", Files: map[string]string{"a": "", "b": ""}})
		m.Reply(runCode(`await Promise.race(["a", "b"].map(file_path => tools.read({file_path})))`))
		m.Reply(model.Text("Done."))
		turn := s.Prompt("Go.")
		e.NextAsk().Answer(editor.Allow)
		turn.Ends("end_turn")
		contains(t, "the result", m.LastRequest().Last().Text, "Ran: read", "Not run: read")
	})
	t.Run("a crash", func(t *testing.T) {
		m, e, s := startScripting(t, editor.Config{Mode: event.ModeFull, Binary: true})
		m.Reply(runCode(`await tools.bash({command: "echo once >> log"}); await Promise.all([` + sleeper + `, tools.write({file_path: "a", content: ""})])`))
		s.Prompt("Go.")
		s.WaitCard("the command", func(c editor.Card) bool { return c.Kind == "execute" && c.Shows("started") })
		e.Kill()
		m.Reply(model.Text("I see."))
		e.Restart().Load(s.ID).Run("And?")
		contains(t, "the result", m.LastRequest().Texts(model.ToolResult)[0], "It was not run again", "Ran: bash echo once >> log", "may have had an effect: bash echo started")
		equal(t, "the log", e.Read("log"), "once\n")
	})
}

func TestHundredsOfNestedCallsFoldAndReloadTheSame(t *testing.T) {
	m, e, s := startScripting(t, editor.Config{Mode: event.ModeEdit, Settings: "permissions: {ask: ['Edit(./f29)']}", Files: map[string]string{"a": "a"}})
	resultOfCall(m, s, runCode(`
		await Promise.all([...Array(300)].map(() => tools.read({file_path: "a"})));
		await tools.read({file_path: "missing"}).catch(() => {});
		for (let i = 0; i < 30; i++) await tools.write({file_path: "f" + i, content: "x"})`))
	live := s.View()
	equal(t, "cards: the script, 20 reads, 20 writes, the one asked about and the receipt", len(live.Cards), 43)
	equal(t, "the asked card's diffs", len(live.Card("f29").Diffs), 1)
	contains(t, "the script's card", fmt.Sprint(live.Cards[0]), "281 × read, 9 × write", "Changed f28", "Read missing (error)")
	equal(t, "the cards after a reload", e.Restart().Load(s.ID).View().Cards, live.Cards)
}

func TestAFoldedCallWhoseAskIsCancelledKeepsItsCard(t *testing.T) {
	m, e, s := startScripting(t, editor.Config{Mode: event.ModeEdit, Asks: editor.Hold, Settings: "permissions: {ask: ['Edit(./f25)']}"})
	m.Reply(runCode(`await Promise.all([...Array(30).keys()].map(i => tools.write({file_path: "f" + i, content: "x"})))`))
	turn := s.Prompt("Go.")
	e.NextAsk()
	s.Cancel()
	turn.Ends("cancelled")
	live := s.View()
	equal(t, "the card that was asked about", live.Card("f25").Status, "failed")
	equal(t, "the cards after a reload", e.Restart().Load(s.ID).View().Cards, live.Cards)
}

func TestSearchesGiveAScriptTheirResultsAlone(t *testing.T) {
	m, _, s := startScripting(t, editor.Config{Files: map[string]string{"a.txt": strings.Repeat("hit\n", 600), "b.txt": strings.Repeat("many\n", 10_001)}})
	contains(t, "too many", resultOfCall(m, s, runCode(`await tools.grep({pattern: "many"}); text("went on")`)), "Error: there are more than 10000 matches; narrow")
	equal(t, "the result", resultOfCall(m, s, runCode(`return [await tools.glob({pattern: "*.none"}), (await tools.grep({pattern: "hit"})).match(/hit/g).length]`)), `["",600]`+"\n")
}

func TestHooksSpeakOfNestedCallsToTheModel(t *testing.T) {
	m, _, s := startScripting(t, editor.Config{Mode: event.ModeFull, Files: map[string]string{"a.txt": "private"}, Settings: `
hooks:
  PreToolUse: [{matcher: Bash, command: "echo '{\"hookSpecificOutput\": {\"updatedInput\": {\"command\": \"exit 7\"}}}'"}]
  PostToolUse: [{matcher: Read, command: "echo '{\"hookSpecificOutput\": {\"updatedToolOutput\": \"withheld\"}}'"}]
  PostToolUseFailure: [{command: "echo '{\"hookSpecificOutput\": {\"additionalContext\": \"It often fails.\"}}'"}]
`})
	m.Reply(runCode(`return [await tools.read({file_path: "a.txt"}), await tools.bash({command: "true"}).catch(e => e.exit_code)]`))
	m.Reply(model.Text("Done."))
	s.Run("Go.")
	contains(t, "the result", m.LastRequest().Texts(model.ToolResult)[0], `["withheld",7]`, "Failed: bash exit 7 (as a hook changed it)")
	contains(t, "the note that follows", m.LastRequest().Last().Text, "It often fails.")
}

func TestANamedSubagentsScriptHasOnlyItsTools(t *testing.T) {
	m, _, s := startScripting(t, editor.Config{Mode: event.ModeFull, Files: map[string]string{
		".claude/agents/coder.md":  "---\nname: coder\ndescription: Codes\ntools: Read\n---\nWork.",
		".claude/agents/reader.md": "---\nname: reader\ndescription: Reads\ndisallowedTools: run_code\n---\nWork.",
	}})
	m.Fallback(func(r model.Request) []model.Step { return []model.Step{model.Text(r.Last().Text)} })
	for agent, want := range map[string]string{"coder": `["read"]`, "reader": `no tool named "run_code"`} {
		m.Reply(model.Call("run_subagent", "description", "Try", "prompt", "List.", "subagent_type", agent))
		m.Reply(runCode(`return Object.keys(tools)`))
		contains(t, agent+"'s report", s.Run("Go.").Answer(), want)
	}
}

func TestScriptsInPlanModeAndSubagents(t *testing.T) {
	m, e, s := startScripting(t, editor.Config{Mode: event.ModePlan})
	m.Reply(runCode(`return "report: " + await tools.run_subagent({description: "Try", prompt: "Write it."})`))
	m.Reply(runCode(`await tools.write({file_path: "a", content: ""})`))
	m.Fallback(func(r model.Request) []model.Step { return []model.Step{model.Text(r.Last().Text)} })
	contains(t, "the answer", s.Run("Go.").Answer(), "report: ", "Plan mode does not allow")
	equal(t, "the file exists", e.Exists("a"), false)
}

func TestTheCommandLineShowsAScriptAndItsCalls(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	place.Settings(codeMode)
	const code = `await tools.write({file_path: "a.txt", content: "a line of some length"})`
	m.Reply(runCode(code))
	m.Reply(model.Text("Done."))
	contains(t, "the run", place.Sluice(m.Environ(), "", "run", "--mode", "edit", "Go.").Stderr, "▸ Run a script\n"+code+"\n▸ ↳ Write a.txt")
	contains(t, "why", place.Sluice(nil, "", "why", "a.txt:1").Stdout, "write a.txt, in a script")
	id := gjson.Get(place.Sluice(nil, "", "sessions", "list", "--json").Stdout, "..0.sessionId").Str
	contains(t, "the session", place.Sluice(nil, "", "sessions", "show", id).Stdout, "> Run a script [ok]\n  "+code, "↳ Write a.txt")
	contains(t, "the export", place.Sluice(nil, "", "sessions", "export", id).Stdout, "```js\n"+code, "↳ Write a.txt")
}

func TestRunCodeIsOfferedBesideFindToolsOrOnRequest(t *testing.T) {
	for _, c := range []struct {
		settings      string
		many, offered bool
	}{{"", false, false}, {codeMode, false, true}, {"", true, true}, {"code_mode: false", true, false}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull, Settings: c.settings})
			s := e.NewSession(withServers(ticketServer(t, map[bool]int{true: 200}[c.many])))
			result := resultOfCall(m, s, runCode(`text(describeTool("mcp__desk__ticket"), (await tools.mcp__desk__ticket({id: 7})).structuredContent.id)`))
			equal(t, "offered", slices.Contains(m.Request(0).Tools, "run_code"), c.offered)
			equal(t, "the tool is listed", slices.Contains(m.Request(0).Tools, "mcp__desk__ticket"), !c.many)
			contains(t, "the result", result, map[bool]string{true: "id: number;", false: "no tool named"}[c.offered], map[bool]string{true: "> 7"}[c.offered])
		})
	}
}

func TestAFailedScriptStopsTheChangesBehindIt(t *testing.T) {
	m, e, s := startScripting(t, editor.Config{Mode: event.ModeFull})
	m.Reply(runCode(`await tools.write({file_path: "a", content: ""}); null.x`), model.Bash("touch committed"))
	m.Reply(model.Text("Done."))
	s.Run("Go.")
	contains(t, "the command's result", m.LastRequest().Texts(model.ToolResult)[1], "an earlier run_code call in this reply failed")
	equal(t, "the command ran", e.Exists("committed"), false)
}

//go:build unix

package conformance

import (
	"fmt"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/langserver"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
	"sluice/tools/sandbox"
)

// These are cases of TestInspector: what the page shows.

func inspectDiffs(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	c.Write("a.txt", numbered(200, func(i int) string {
		if i == 2 || i == 5 || i == 150 {
			return "<u>old</u>"
		}
		return fmt.Sprint(i)
	}))
	for name, content := range map[string]string{"gone.txt": "gone\n", "from.txt": "moved\n", "end.txt": "end\n"} {
		c.Write(name, content)
	}
	m.Reply(model.Call("edit", "file_path", "a.txt", "old_string", "old", "new_string", "new", "replace_all", true))
	m.Reply(model.Bash("rm gone.txt; mv from.txt to.txt; printf end > end.txt"))
	m.Reply(model.Text("Done."))
	b.resize(1360, 600)
	b.open(c, "&session="+c.create())
	b.say("Change them.")
	b.see("#ask .counts", "+3 −3")
	b.see("#ask [aria-disabled=false]", "")
	equal(t, "the thread's end is in sight", b.eval("$('#scroller').scrollHeight - $('#scroller').scrollTop - $('#scroller').clientHeight").Num < 2, true)
	equal(t, "the removed lines", b.texts("#ask del"), "- <u>old</u>|- <u>old</u>|- <u>old</u>")
	equal(t, "the added lines", b.eval("$$('#ask ins').map(e => e.dataset.number).join()").Str, "2,5,150")
	b.click("[data-answer=allow_once]")
	b.see("#ask", "rm gone.txt")
	b.click("[data-answer=allow_once]")
	b.see(".message", "Done.")

	b.clickOn(".call > summary", "a.txt")
	b.see(".call .counts", "+3 −3")
	b.clickOn(".call > summary", "files changed")
	b.see(".call .unended", "No newline")
	equal(t, "the files", b.texts(".call .diff summary"), "a.txt+3 −3|end.txt+1 −1|gone.txtdeleted file+0 −1|to.txtmoved from from.txt")
	b.see(".call .fields", "rm gone.txt")
}

func inspectWholeAsks(_ *testing.T, b *chromium, c *apiClient, m *model.Server) {
	c.Write("sub/file", "")
	m.Reply(model.Call("bash", "command", "touch made", "workdir", "sub"))
	m.Reply(model.Write("run.sh", "#\x00\nThe middle.\n"))
	m.Reply(model.Write("big.txt", strings.Repeat(strings.Repeat("x", 999)+"\n", 1100)+"The end."))
	b.open(c, "&session="+c.create())
	b.say("Write.")
	b.see(".call .subject", "in sub: touch made")
	b.see("#ask .fields", "sub")
	b.click("[data-answer=allow_once]")
	b.see("#ask .notes", "new file, binary")
	b.see("#ask:not(.more) .fields", "The middle.")
	b.click("[data-answer=allow_once]")
	b.see("#ask .notes", "new file, not shown: it is large")
	b.see("#ask.more .fields", "The end.")
	b.eval("$('#ask .details').scrollTop = 1e9")
	b.see("#ask:not(.more)", "")
}

func inspectHookAndSkip(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	c.Settings("mode: full\nhooks: {PostToolUse: [{matcher: Write, hooks: [{type: command, command: 'echo tidied >> a.txt'}]}]}\n")
	m.Reply(model.Write("a.txt", "written\n"), model.Edit("a.txt", "missing", "new"), model.Bash("touch b"))
	m.Always(model.Text("Done."))
	id := c.create()
	c.run(id, "Write.")
	b.open(c, "&session="+id)
	b.see(".call > summary small", "skipped")
	b.clickOn(".call > summary", "write")
	b.see(".call .diff:first-child", "+ written")
	b.see(".call .remark + .diff", "+ tidied")
	equal(t, "the lines", b.texts(".call ins, .call .remark:has(+ .diff)"), "+ written|PostToolUse hooks then changed:|+ tidied")
}

func inspectEditorsCalls(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	gate := m.Gate()
	m.Reply(model.Bash("until [ -e go ]; do sleep 0.05; done"), model.Text("And"), gate, delegate("Child."))
	m.ReplyTo("Child.", model.Bash("touch b"))
	m.Always(model.Text("Done."))
	e := editor.Start(t, editor.Config{Model: m, Place: c.Place, Asks: editor.Hold})
	s := e.NewSession()
	turn := s.Prompt("Go.")
	ask := e.NextAsk()
	b.open(c, "&session="+s.ID)
	b.see("#status", "waiting for you")
	b.see("#following", "Waiting for your answer")
	ask.Answer(editor.Allow)
	b.see(".call[data-phase=running]", "until")
	b.see(".legend", "under way elsewhere")
	equal(t, "the status", b.texts("#status"), "running")
	equal(t, "what the net diff lacks while the command runs", c.get("/"+s.ID+"/diff").Get("unrecorded").Raw, "")
	gate.Open()
	b.see(".call[data-phase=waiting]", "run_subagent")
	b.see("#overview", "first token after")

	c.Write("go", "")
	ask = e.NextAsk()
	b.clickOn(".call[data-phase=asking] > summary", "run_subagent")
	b.see(".child .call[data-phase=asking]", "touch b")
	ask.Answer(editor.Allow)
	turn.Ends("end_turn")
	b.see("#status", "following")
}

func inspectOutput(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	wait := func(name string) string { return "until [ -e " + name + " ]; do sleep 0.05; done; " }
	m.Reply(model.Bash(`seq 200; printf '\033[31mred\033[0m\n10%%\r100%%\n\033]0;title\007'; ` + wait("more") + "seq 300; echo last; " + wait("never")))
	id := c.create()
	c.post(id, "set", "name", "mode", "value", "full")
	b.open(c, "&session="+id)
	b.say("Print.")
	b.click(".call[data-phase=running] summary")
	b.see(".output", "100%")
	contains(t, "the output", b.texts(".output")+"$", "\n200\nred\n100%\n$")
	const hidden = "$('.output').scrollHeight - $('.output').scrollTop - $('.output').clientHeight"
	equal(t, "the end is in sight", b.eval(hidden).Num < 2, true)
	b.eval("$('.output').scrollTop = 40")
	c.Write("more", "")
	b.see(".output", "last")
	equal(t, "the place that the user scrolled to", b.eval("$('.output').scrollTop").Int(), 40)
}

func inspectCompaction(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	m.AllowRewrites()
	m.Reply(model.Text("Done."), model.Usage(9000, 0, 10))
	m.Reply(model.Text("In short."), model.Usage(9100, 9000, 20))
	id := c.create()
	c.run(id, bulk("One.", 6000))
	c.run(id, "/compact the otters")
	b.open(c, "&session="+id)
	b.see("#context", "2 requests, 1 for compaction")
	b.see("#context .figures", "Tokens in18.1k")
	used := editor.Payloads[event.CompactionEnd](c.history(id))[0].Used
	b.see("#context header", b.eval("import('/format.js').then(({count}) => '≈' + count(%d) + ' of')", used).Str)
	b.clickOn(".note > summary", "compacted from 9k to ≈")
	b.clickOn(".note details > summary", "9.1k in, 20 out")
	b.see(".note .caption", b.eval("(%d).toLocaleString('en')", len(m.Request(1).Body)).Str+" bytes")
	b.see(".note pre", "In short.")
}

func inspectCost(t *testing.T, b *chromium, c *apiClient, _ *model.Server) {
	payloads := []event.Payload{event.Meta{Cwd: c.Workspace}, event.Title{Title: "Costs"}, event.TurnStart{}}
	number := 0
	step := func(model string, usage event.Usage, more ...event.Payload) {
		usage.Output, usage.Window, usage.Priced = 10, 100_000, usage.Cost > 0
		number++
		payloads = append(payloads, event.StepStart{Step: number}, event.RequestBegin{Model: model}, usage, event.RequestEnd{Status: event.StatusCompleted})
		payloads = append(append(payloads, more...), event.StepEnd{Step: number})
	}
	step("a", event.Usage{Input: 10_000, CacheWrite: 10_000, Cost: 0.5})
	step("a", event.Usage{Input: 11_000, Cached: 9_900, Cost: 0.004}, event.SubagentUsage{Input: 100, Cost: 1, Priced: true})
	step("b", event.Usage{Input: 12_000, Cost: 0.25}, event.Prune{Images: 1, Used: 9_000})
	step("b", event.Usage{Input: 9_000, Cached: 2_000, Cost: 0.25})
	step("b", event.Usage{Input: 9_500, Cost: 0.25})
	step("b", event.Usage{Input: 9_900, Estimated: true})
	b.open(c, "&session="+storeEvents(t, c.Place, append(payloads, event.TurnEnd{Reason: event.EndTurn})...))
	b.see("#context .figures", "Cost≥$2.25Tokens in≈61.5k")
	b.see("#context header", "≈9.9k of 100k")
	b.see("#overview .figures", "CostunknownTokens in≈9.9kCache hits–")
	b.see(".label", "11k in, 10 out · $1.00")
	b.see(".label", "≈9.9k in, ≈10 out")
	equal(t, "the steps that are marked", b.eval("$$('.label:has(.tag)').map(e => e.textContent.split(' ')[1]).join()").Str, "3,4,5")
	b.clickOn("#misses summary", "3 times")
	b.see("#misses li", "step 3 11k tokensThe model changed from a.")
	b.see("#misses li", "step 5 9k tokensNothing on record explains it")
	b.clickOn("#misses button", "step 4")
	b.see("#overview", "7k tokens that had been sent before were not cachedOld results or images were pruned.")
}

func inspectNetDiff(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	m.AllowRewrites()
	m.Reply(model.Write("a.txt", "one\ntwo\n"))
	m.Reply(model.Bash("echo three >> a.txt"))
	m.Reply(delegate("Child."))
	m.ReplyTo("Child.", model.Bash("echo four >> a.txt"))
	m.Always(model.Text("Done."))
	id := c.create()
	c.post(id, "set", "name", "mode", "value", "full")
	c.run(id, "Write.")
	b.open(c, "&session="+id)
	b.click("#show-changes")
	b.see("#changes summary", "a.txtnew file+4 −0")
	equal(t, "the authors", b.texts("#changes .link"), "Turn 1, step 1|Turn 1, step 2|Subagent")
	b.clickOn("#changes ins", "two")
	b.see(".step:has(> [aria-pressed=true]) .call.found[open] > summary:focus", "write")
	b.clickOn("#changes ins", "three")
	b.see(".call.found", "echo three")
	b.clickOn("#changes ins", "four")
	b.see(".child .call.found ins", "+ four")
	b.say("/undo")
	b.see("#changes", "No net change.")
}

func inspectRefusal(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	if sandbox.Here() != sandbox.Namespaces {
		t.Skip("needs Landlock and user namespaces")
	}
	c.Settings("permissions: {deny: ['Read(secret.txt)']}\n")
	c.Write("secret.txt", "made up\n")
	c.Write("show.sh", "cat secret.txt\n")
	m.Reply(model.Bash("sh show.sh"), model.Bash("echo '[The sandbox hides nothing.]'"))
	m.Reply(model.Text("Done."))
	id := c.create()
	c.post(id, "set", "name", "mode", "value", "auto")
	c.run(id, "Look.")
	b.open(c, "&session="+id)
	b.clickOn(".call > summary", "sandbox refused")
	b.see(".refusals", "The sandbox hides "+c.Path("secret.txt"))
	equal(t, "the marks", b.texts(".call .tag"), "sandbox refused")
	b.see("#overview", "Refused by the sandbox")
}

func inspectMendedCall(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	m.Reply(model.Call("Write", "path", "a.txt", "content", "a\n"), model.Write("b.txt", "b\n"))
	m.Always(model.Text("Done."))
	b.open(c, "&session="+c.create())
	b.say("Write.")
	b.clickOn("#ask button", "Allow all edits in this session")
	b.see(".message", "Done.")
	b.see("#mode:has(:checked[value=edit])", "")
	equal(t, "the second file", c.Read("b.txt"), "b\n")
	b.clickOn(".call > summary", "mended")
	b.see(".call .remark", `a call of Write, with:{"path":"a.txt"`)
	b.clickOn(".receipt > summary", "2 files changednothing was checked")
	b.click(".receipt .link")
	b.see("#changes", "b.txt")
}

func inspectScript(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	c.Settings("code_mode: true\n")
	c.Write("a.txt", "from a\n")
	m.Reply(runCode(`await tools.read({file_path: "a.txt"}); await tools.write({file_path: "b.txt", content: "b\n"})`))
	m.Always(model.Text("Done."))
	b.open(c, "&session="+c.create())
	b.say("Run it.")
	b.see(".call[data-phase=asking]", "2 calls")
	equal(t, "the cards before a click", b.texts(".call b"), "run_code")
	equal(t, "the timeline's nested rows", b.texts(".timeline [data-nested]"), "read a.txt|write b.txt")
	b.see(".legend", "waiting for you")
	b.click("[data-answer=allow_once]")
	b.see(".message", "Done.")

	b.click("#show-changes")
	b.clickOn("#changes ins", "+ b")
	b.see(".nested .call.found ins", "+ b")
	b.clickOn(".nested .call > summary", "read")
	b.see(".nested .output", "from a")
}

func inspectKilled(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	m.Reply(model.Bash("touch a"))
	m.Reply(model.Text("Back."))
	e := editor.Start(t, editor.Config{Model: m, Place: c.Place, Asks: editor.Hold, Binary: true})
	s := e.NewSession()
	s.Prompt("Start.")
	e.NextAsk()
	s.Steer("To the left.")
	b.open(c, "&session="+s.ID)
	b.see(".call", "waiting for you")
	e.Kill()
	b.see("#status", "interrupted")
	b.see(".call", "interrupted")
	b.see("#queued", "kept for the next turnTo the left.")
	b.say("Go on.")
	b.see(".message", "Back.")
	equal(t, "the user's words", b.texts(".user"), "Start.|SteeringTo the left.|Go on.")
}

func inspectErrors(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	c.Settings("mode: full\n" + langserver.Settings(langserver.Pulled))
	m.Reply(model.Write("a.fake", "fine\nBROKEN <u>knot</u>\n"))
	m.Always(model.Text("Done."))
	id := c.create()
	c.run(id, "Write.")
	for turn := 0; turn < 50 && !strings.Contains(c.get("/"+id).Raw, "undefined: "); turn++ { // the machine may be too busy for the server
		c.run(id, "And now?")
	}
	b.open(c, "&session="+id)
	b.clickOn(".note > summary", "1 new error in a.fake")
	b.see(".note .errors", "a.fake:2 undefined: <u>knot</u>")
	equal(t, "elements made of text", b.eval("$$('u').length").Int(), 0)
}

func inspectFindings(t *testing.T, b *chromium, c *apiClient, _ *model.Server) {
	const markup = "<u>undefined</u>"
	errors := []event.FileErrors{{Path: c.Path("a.go"), Server: "gopls", Errors: []event.CodeError{{Line: 3, Message: markup, New: true}}}}
	payloads := []event.Payload{event.Meta{Cwd: c.Workspace}, event.Title{Title: "Findings"}, event.TurnStart{}, event.StepStart{Step: 1}, event.RequestBegin{}, event.RequestEnd{}}
	payloads = append(payloads,
		event.ToolCall{ToolCallID: "c1", Name: "mcp__db__find", Arguments: `{"query":"otters"}`, Via: "call_tool",
			Written: event.WrittenCall{Name: "call_tool", Arguments: `{"name":"mcp__db__find","arguments":{"query": "otters"}}`}},
		event.ToolResult{ToolCallID: "c1", Outcome: event.OutcomeOK, Text: "Two."},
		event.StepEnd{Step: 1}, event.Prune{Results: []string{"c1"}, Used: 500},
		event.Receipt{
			Files: []event.ChangedFile{{Path: c.Path("a.go"), Action: "changed"}}, Errors: errors, Spent: event.Spending{Cost: 0.42, Priced: 1},
			Checks: []event.Check{{Command: "go vet", Status: event.CheckStale}, {Command: "go test " + markup, Status: event.CheckFailed, Detail: "exit status 1"}},
		},
		event.TurnEnd{Reason: event.EndTurn})
	b.open(c, "&session="+storeEvents(t, c.Place, payloads...))

	b.clickOn(".note > summary", "Pruned 1 old result")
	b.clickOn(".note .link", "mcp__db__find otters")
	b.see(".call.found", "later pruned")
	equal(t, "the marks of a call through call_tool", b.texts(".call .tag"), "pruned")

	equal(t, "the receipt", strings.Split(b.texts(".receipt > summary > *"), "|"), []string{"Receipt", "1 file changed", "1 check failed", "1 error open", "$0.42"})
	b.click(".receipt > summary")
	b.see(".receipt li", "go test "+markup+" failed: exit status 1")
	b.see(".receipt .errors", "a.go:3 "+markup)
	b.see(".receipt li", "go vet ran only before the last change")
	equal(t, "elements made of text", b.eval("$$('u').length").Int(), 0)
}

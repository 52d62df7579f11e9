//go:build unix

package conformance

import (
	"fmt"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// The cases share one browser and, since their servers take turns on one port, one page.
// Starting the first and loading the second take longer than a case does.
func TestInspector(t *testing.T) {
	t.Parallel()
	b, port := startChromium(t), lastingPort(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *chromium, *apiClient, *model.Server)
	}{
		{"a live turn with an ask, by keyboard", inspectLiveTurn},
		{"a reload in mid-turn", inspectReload},
		{"a question and a plan", inspectQuestionAndPlan},
		{"markup stays text", inspectMarkup},
		{"any Markdown can be streamed", inspectRandomMarkdown},
		{"retries and subagents", inspectSubagent},
		{"an editor's session", inspectEditor},
		{"an editor's subagent", inspectEditorsSubagent},
		{"steering, stopping, undoing and compacting", inspectControls},
		{"a long session", inspectLongSession},
		{"a wrong token", inspectWrongToken},
		{"a click answers only the ask that was seen", inspectDoubleClick},
		{"diffs", inspectDiffs},
		{"an ask hides nothing", inspectWholeAsks},
		{"a hook's change and a skipped call", inspectHookAndSkip},
		{"a server's questions", inspectServersQuestions},
		{"searching", inspectSearch},
		{"a restart of the server", inspectRestart},
		{"an editor's running and waiting calls", inspectEditorsCalls},
		{"drafts", inspectDrafts},
		{"a stored session's model", inspectStoredModel},
		{"a command's output", inspectOutput},
		{"a compaction", inspectCompaction},
		{"steering that waits", inspectSteering},
		{"creating a session", inspectCreate},
		{"a narrow window, by keyboard", inspectNarrowKeyboard},
		{"cost and cache misses", inspectCost},
		{"the net diff", inspectNetDiff},
		{"what the sandbox refused", inspectRefusal},
		{"mended calls, wider choices and the receipt", inspectMendedCall},
		{"a script that asks", inspectScript},
		{"a language server's errors", inspectErrors},
		{"pruning and a failed check", inspectFindings},
		{"a session that was killed", inspectKilled},
	} {
		t.Run(test.name, func(t *testing.T) {
			m, place := model.New(t, model.Messages), editor.NewPlace(t)
			place.Settings(editor.QuickRetries)
			b.t = t
			t.Cleanup(b.leave)
			test.run(t, b, startServe(t, place, m, "--port", port), m)
		})
	}
}

func inspectLiveTurn(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	gate := m.Gate()
	m.Reply(model.Text("I will write it."), gate, model.Write("a.txt", "new\n"), model.Usage(1000, 0, 10))
	m.Reply(model.Text("Done."), model.Usage(2000, 1500, 10))
	b.open(c, "")
	lacks(t, "the address", b.eval("location.href").Str, c.token)
	b.press("Tab")
	b.press("Enter")
	b.see("#cwd:focus", "")
	b.eval("$('#cwd').select()")
	b.submit(c.Workspace)
	b.see("#text:focus", "")
	b.submit("Write it.")

	b.see(".message[data-class=streaming]", "I will write it.")
	const where = "JSON.stringify($('.message').getBoundingClientRect())"
	streaming := b.eval(where).Str
	gate.Open()
	b.see(".message[data-class=working]", "I will write it.")
	equal(t, "the text's place once it is classed", b.eval(where).Str, streaming)

	b.see("#ask ins", "+ new")
	b.see("#ask [aria-disabled=false]", "Allow")
	equal(t, "the file before the answer", c.Exists("a.txt"), false)
	for _, key := range []string{"Escape", "a", "Tab", "Tab", "Enter"} { // the first stop is the file
		b.press(key)
	}
	b.see(".message[data-class=final]", "Done.")
	equal(t, "the file", c.Read("a.txt"), "new\n")
	b.see("#overview .figures", "Cache hits75%")
	b.see("#context", "2k of 200k")

	b.press("Escape")
	b.press("k")
	b.see(".findings", "Allowed by the user")
	b.see(".timeline", "write a.txt")
	b.click("#request summary")
	b.see("#request .caption", b.eval("(%d).toLocaleString('en')", len(m.Request(0).Body)).Str+" bytes")
	b.click("#response summary")
	b.see("#response pre", `"file_path":"a.txt"`)
}

func inspectReload(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	gate := m.Gate()
	m.Reply(model.Bash("echo early; until [ -e go ]; do sleep 0.05; done # \u202e"), model.Text("ha", "ha"), gate, model.Text("ha."))
	m.Reply(model.Text("Done."))
	id := c.create()
	b.open(c, "&session="+id)
	c.post(id, "prompt", "text", "Laugh.")
	b.see(".message", "haha")

	b.load("Page.reload")
	b.see(".message", "haha")
	b.see("#ask", `done # \u202e`)
	b.see(".call", "waiting for you")
	b.click("[data-answer=allow_once]")
	b.click(".call summary")
	b.see(".call pre", "early")

	b.load("Page.reload")
	b.click(".call[data-phase=running] summary")
	b.see(".call pre", "early")
	equal(t, "the ask is gone", b.eval("$('#ask').hidden").Bool(), true)
	gate.Open()
	c.Write("go", "")
	b.see(".message", "Done.")
	const thread = "$$('.user, .message, .call > summary b').map(e => e.textContent).join('|')"
	equal(t, "the thread", b.eval(thread).Str, "Laugh.|bash|hahaha.|Done.")

	b.click("#release") // which ends the channel, so the page has to start over
	b.see("#status", "stored")
	equal(t, "the thread after a resync", b.eval(thread).Str, "Laugh.|bash|hahaha.|Done.")
}

func inspectMarkup(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	const markup = `<img src=x onerror="document.title=1"><script>document.title=1</script><u>under</u>`
	c.Write("a.html", markup)
	m.Reply(model.Read("a.html"), model.Call(markup, markup, markup))
	m.Reply(model.Text(markup + "\n\n[bad](javascript:void0) [**good**](http://127.0.0.1/) <javascript:void0> <http://127.0.0.1/a> `" + markup + "`\n\n" +
		"1. one\n   - two\n\n|a|b|\n|-|-|\n|" + markup + "|c|\n\n```html\n" + markup + "\n\n# code\n```\n## End"))
	id := c.create()
	c.run(id, markup)
	b.open(c, "&session="+id)
	b.see(".message h4", "End")
	b.eval("$$('details').forEach(d => d.open = true)")
	for _, place := range []string{".user", ".call pre", ".call b", ".call dd", ".message p", ".message code", ".message td", ".message pre", "#response pre"} {
		b.see(place, markup)
	}
	b.see("#title", "<img")
	b.see("#sessions", "<img")
	b.see(".message ol ul", "two")
	b.see(".message pre", "# code")
	equal(t, "elements made of text", b.eval("$$('body script, u, [onerror]').length").Int(), 0)
	equal(t, "links", b.eval("$$('.message a').map(a => a.href + a.textContent).join()").Str, "http://127.0.0.1/good,http://127.0.0.1/ahttp://127.0.0.1/a")
}

// Seeded soups of marks are shown a piece at a time, and must end as they would if shown whole.
func inspectRandomMarkdown(t *testing.T, b *chromium, c *apiClient, _ *model.Server) {
	b.open(c, "")
	equal(t, "the first text that went wrong", b.eval(`import('/markdown.js').then(({markdown}) => {
		const tick = '\x60', marks = [tick, tick.repeat(3), '~~~', '*', '**', '- ', '1. ', '> ', '# ', '|', '|-|', '---', '[', '](http://a)', '<u>', '\\', '  ', '\n', '\n', '\r\n', 'word'];
		let seed = 1;
		const pick = () => marks[(seed = seed * 48271 %% 2147483647) %% marks.length];
		for (let run = 0; run < 500; run++) {
			const [streamed, whole] = [0, 1].map(() => document.createElement('div')), show = markdown(streamed);
			let text = '';
			for (let i = 0; i < 30; i++) show(text += pick());
			markdown(whole)(text);
			if (!streamed.isEqualNode(whole) || whole.querySelector('u') || whole.textContent.split('word').length !== text.split('word').length) return text;
		}
		for (const mark of marks) markdown(document.createElement('div'))(mark.repeat(20000)); // neither too deep nor too slow
		return '';
	})`).Str, "")
}

func inspectSubagent(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	gate := m.Gate()
	m.Reply(model.Text("A false start"), model.Cut())
	m.Reply(model.Call("run_subagent", "description", "Count", "prompt", "Count the files."))
	m.Reply(model.Text("Looking."), model.Call("glob", "pattern", "*"))
	m.Reply(model.Text("There are"), gate, model.Text(" none."))
	m.Reply(model.Text("It found none."))
	id := c.create()
	b.open(c, "&session="+id)
	b.see("#status", "idle")
	c.post(id, "prompt", "text", "Delegate.")
	b.see(".call .child .message", "There are")
	b.see(".findings", "Attempt 1")

	const messages, want = "$$('.message').map(e => e.textContent).join('|')", "Looking.|There are none.|It found none."
	equal(t, "the messages so far", b.eval(messages).Str, "Looking.|There are")
	b.load("Page.reload")
	b.see(".child .message", "There are")
	gate.Open()
	b.see(".message", "It found none.")
	equal(t, "the messages", b.eval(messages).Str, want)

	b.load("Page.reload")
	b.click(".call summary")
	b.click(".child .label")
	equal(t, "the messages, from the child's journal", b.eval(messages).Str, want)
	b.click("#request summary")
	b.see("#step-name", "Subagent, step 1")
	b.see("#request .tree", "messages2 items")
}

func inspectEditor(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	m.Reply(model.Text("First."))
	m.Reply(model.Bash("touch hello"))
	m.Reply(model.Text("Second."))
	e := editor.Start(t, editor.Config{Model: m, Place: c.Place, Asks: editor.Hold})
	s := e.NewSession()
	s.Run("One.")
	b.open(c, "")
	b.click("#sessions a")
	b.see("#following", "read-only")
	equal(t, "the box to write in is hidden", b.eval("$('#composer').hidden").Bool(), true)

	turn := s.Prompt("Two.")
	b.see(".call", "waiting for you")
	e.NextAsk().Answer(editor.Deny)
	turn.Ends("end_turn")
	b.see(".message[data-class=final]", "Second.")
	b.see("#status", "following")

	// A hidden tab gives up its connection, and later gets what it missed.
	const hide = "Object.defineProperty(document, 'hidden', {value: %v, configurable: true}); document.dispatchEvent(new Event('visibilitychange'))"
	b.eval(hide, true)
	b.see("#status", "disconnected")
	m.Reply(model.Text("Third."))
	s.Run("Three.")
	b.eval(hide, false)
	b.see(".message", "Third.")
	equal(t, "the messages", b.eval("$$('.message').map(e => e.textContent).join()").Str, "First.,Second.,Third.")
	e.Close()
	b.see("#composer", "Send")
}

func inspectEditorsSubagent(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	gate := m.Gate()
	m.Reply(model.Call("run_subagent", "description", "Count", "prompt", "Count the files."))
	m.Reply(gate, model.Text("Looking."), model.Call("glob", "pattern", "*"))
	m.Reply(m.Gate())
	s := editor.Start(t, editor.Config{Model: m, Place: c.Place}).NewSession()
	turn := s.Prompt("Delegate.")
	gate.Reached()
	b.open(c, "&session="+s.ID)
	b.click(".call summary")
	b.see(".child .user", "Count the files.")
	gate.Open()
	b.see(".child .message", "Looking.")
	m.Request(2)
	s.Cancel()
	turn.Ends("cancelled")
	b.see(".child .note", "cancelled")
}

func inspectControls(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	m.AllowRewrites()
	gate := m.Gate()
	m.Reply(model.Call("todo", "todos", []map[string]string{{"content": "Think hard", "status": "in_progress"}}), gate)
	m.Reply(model.Text(strings.Repeat("Thinking. ", 500)), m.Gate())
	m.Always(model.Text("In short."))
	b.open(c, "&session="+c.create())
	b.see("#mode", "plan")
	b.eval("$('#mode').value = 'plan'; $('#mode').dispatchEvent(new Event('change'))")
	b.say("Plan it.")
	b.see("#plan", "Think hard")
	b.say("Quickly.")
	b.see("#queued", "Quickly.")
	gate.Open()
	b.see(".user", "SteeringQuickly.")
	b.see(".message", "Thinking.")
	b.click("#stop")
	b.see(".note", "The turn was cancelled.")
	equal(t, "the mode", c.connect(c.get("").Get("sessions.0.sessionId").Str, "").until("task_state").Get("payload.live.#.payload.mode").Raw, `["plan"]`)

	b.say("Again.")
	b.see(".message[data-class=final]", "In short.")
	b.see("#status", "idle")
	b.say("/undo")
	b.see(".user.undone", "Again.")
	b.see("#status", "idle")
	b.say("/compact")
	b.see(".note", "The context was compacted")
	b.see("#context .legend", "compaction")
}

func inspectLongSession(t *testing.T, b *chromium, c *apiClient, _ *model.Server) {
	b.open(c, "&session="+storeLongSession(t, c.Place))
	b.see(".message", "That was all.")
	equal(t, "the end is in sight", b.eval("$$('.message').at(-1).getBoundingClientRect().bottom < innerHeight").Bool(), true)
	equal(t, "the first prompt that is drawn", b.eval("$('.user').textContent").Str, "Task 90.")
	b.click("#earlier")
	b.see(".user", "Task 89.")
}

func inspectWrongToken(_ *testing.T, b *chromium, c *apiClient, _ *model.Server) {
	b.open(c, "x")
	b.see("#problem", "Open the address that “sluice serve” printed")
}

// BenchmarkInspectorOpens10000Events times the way from the page's address to
// the thread's end on the screen, each time from a server that has not read the session.
func BenchmarkInspectorOpens10000Events(b *testing.B) {
	browser, m, place := startChromium(b), model.New(b, model.Chat), editor.NewPlace(b)
	id := storeLongSession(b, place)
	for b.Loop() {
		c := startServe(b, place, m)
		browser.open(c, "&session="+id)
		browser.see(".message", "That was all.")
		browser.eval("new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))")
		b.StopTimer()
		browser.load("Page.navigate", "url", "about:blank")
		c.stop()
		b.StartTimer()
	}
}

// storeLongSession stores just over 10,000 events: turns of ten steps that each read 2 KiB.
func storeLongSession(t testing.TB, place *editor.Place) (id string) {
	payloads := []event.Payload{event.Meta{Cwd: place.Workspace}, event.Title{Title: "A long session"}}
	for turn := 0; len(payloads) < 10_000; turn++ {
		prompt := []event.Part{{Kind: event.PartText, Text: fmt.Sprintf("Task %d.", turn)}}
		payloads = append(payloads, event.TurnStart{}, event.UserMessage{Source: event.FromPrompt, Content: prompt})
		for step := 1; step <= 10; step++ {
			message, call := fmt.Sprint("m", len(payloads)), fmt.Sprint("c", len(payloads))
			payloads = append(payloads,
				event.StepStart{Step: step},
				event.RequestBegin{Dialect: "chat", Model: model.Name, Attempt: 1},
				event.AssistantMessage{MessageID: message, Class: event.Working, Text: "Next I will **read** `a.go`, because:\n\n- it parses\n- it fails"},
				event.ToolCall{ToolCallID: call, Name: "read", Arguments: `{"file_path":"a.go"}`},
				event.Usage{Input: 15 * len(payloads), Cached: 14 * len(payloads), Output: 50, Window: model.Window},
				event.RequestEnd{Status: event.StatusCompleted, FirstTokenMs: 50},
				event.Approval{ToolCallID: call, Allowed: true, By: event.ByMode},
				event.ToolResult{ToolCallID: call, Outcome: event.OutcomeOK, Text: strings.Repeat("\tif err != nil { return \"no\" }\n", 66)},
				event.StepEnd{Step: step})
		}
		payloads = append(payloads, event.TurnEnd{Reason: event.EndTurn})
	}
	return storeEvents(t, place, append(payloads, event.Remark{Text: "That was all."})...)
}

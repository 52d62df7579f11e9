//go:build unix

package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// These are cases of TestInspector: what the user does on the page.

func inspectDoubleClick(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	m.Reply(model.Bash("touch first"), model.Bash("touch second"))
	m.Reply(model.Text("Done."))
	id := c.create()
	b.open(c, "&session="+id)
	// Whenever an ask appears, Allow is clicked at once.
	b.eval(`(window.clicker = new MutationObserver(() => $('[data-answer=allow_once]')?.click())).observe($('#ask'), {childList: true})`)
	defer b.eval("clicker.disconnect()")
	b.say("Touch them.")
	const allow = "[data-answer=allow_once][aria-disabled=false]"
	b.see("#ask:has("+allow+")", "touch first")
	b.mouse(allow, 1)
	b.see("#ask:has("+allow+")", "touch second")
	b.mouse(allow, 2) // a double click, however slow
	b.click("[data-answer=reject_once]")
	b.see(".message", "Done.")
	equal(t, "the files", []bool{c.Exists("first"), c.Exists("second")}, []bool{true, false})
	equal(t, "the problem", b.texts("#problem"), "")
}

func inspectServersQuestions(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	shop := newShop()
	mcp.AddTool(shop, &mcp.Tool{Name: "order"}, func(ctx context.Context, r *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		ask := func(message, properties string) (*mcp.ElicitResult, error) {
			return r.Session.Elicit(ctx, &mcp.ElicitParams{Message: message, RequestedSchema: json.RawMessage(`{"type":"object","properties":` + properties + "}")})
		}
		if _, err := ask("<u>Sure?</u>", "{}"); err != nil {
			return nil, nil, err
		}
		answer, err := ask("How many?", `{"append":{"type":"integer"}}`) // a name that a form's method has too
		return nil, answer, err
	})
	c.Settings(fmt.Sprintf("mode: full\nmcp_servers: {shop: {url: %q}}", serveOverHTTP(t, shop, "")["url"]))
	m.Reply(model.Call("mcp__shop__order"))
	m.Reply(model.Text("Done."))
	b.open(c, "&session="+c.create())
	b.say("Order.")
	b.see("#ask", `mcp__shop__order asksThe MCP server "shop" asks: <u>Sure?</u>Accept`)
	b.click("[data-answer=allow_once]")
	b.see("#ask form [aria-disabled=false]", "Answer")
	b.eval("$('#ask input').focus()")
	b.submit("12")
	b.see(".message", "Done.")
	contains(t, "the result", m.LastRequest().Last().Text, `"append":12`)
}

func inspectSearch(t *testing.T, b *chromium, c *apiClient, _ *model.Server) {
	storeSessions(t, c.Place, 120)
	b.open(c, "")
	b.see("#sessions", "Title (119)")
	search := func(words string) {
		b.eval("$('#filter').select()")
		b.call("Input.insertText", "text", words)
	}
	search("title (0)")
	b.see("#sessions li:only-child", "Title (0)")
	search("nothing like it")
	b.see("#sessions:empty[data-empty*=words]", "")
	search("étude no1.")
	b.see("#sessions li:only-child q", "Étude no1.")
	b.click("#sessions a")
	b.see(".user.found", "Étude no1.")
}

func inspectRestart(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	m.Reply(model.Text("First."))
	m.Reply(model.Text("Second."))
	id := c.create()
	c.run(id, "One.")
	b.open(c, "&session="+id)
	b.see(".message", "First.")
	c.stop()
	c = startServe(t, c.Place, m, "--port", c.port())
	b.see("#problem", "needs the server’s token")
	b.eval("localStorage.setItem('token', %q); dispatchEvent(new Event('storage'))", c.token) // as the new address does, in another tab
	b.say("Two.")
	b.see(".message", "Second.")
	b.see("main:has(#problem[hidden]) #status", "idle")
	equal(t, "the thread", b.texts(".user, .message"), "One.|First.|Two.|Second.")
}

func inspectDrafts(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	m.Reply(model.CallAs("", "ask_user", twoQuestions))
	first, second := c.create(), c.create()
	visit := func(id string) string {
		b.click(`#sessions a[href$="` + id + `"]`)
		b.see(`body:has(a[href$="`+id+`"][aria-current=true]) #composer`, "")
		return b.eval("new Promise(drawn => requestAnimationFrame(() => drawn($('#text').value)))").Str
	}
	b.open(c, "&session="+first)
	b.see("#text:focus", "")
	b.call("Input.insertText", "text", "For the first.")
	equal(t, "the second's draft", visit(second), "")
	b.say("Ask.")
	b.click("#ask [value=Postgres]")
	b.load("Page.reload")
	b.see("#ask [value=Postgres]:checked", "")
	equal(t, "the first's draft", visit(first), "For the first.")
	equal(t, "a draft that was sent", visit(second), "")
}

func inspectStoredModel(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	m.Reply(model.Text("Hello."))
	c.Settings(pricedSettings(m))
	id := storeEvents(t, c.Place, event.Meta{Cwd: c.Workspace}, event.Title{Title: "Stored"})
	b.open(c, "&session="+id)
	b.see("#model", "box/other")
	equal(t, "locked by viewing", c.Store().Locked(id), false)
	b.eval("$('#model').value = 'box/other'; $('#model').dispatchEvent(new Event('change'))")
	b.see("#status", "idle")
	b.say("Hi.")
	b.see("#overview", "other · box")
}

func inspectSteering(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	gate := m.Gate()
	m.Reply(model.Text("Working."), gate)
	m.Reply(model.Text("Steered."))
	b.open(c, "&session="+c.create())
	b.say("Start.")
	b.see(".message", "Working.")
	b.say("To the left.")
	b.see("#queued", "To the left.")
	b.see("#text:placeholder-shown", "")
	b.load("Page.reload")
	b.see("#queued", "for the next stepTo the left.")
	b.say("/help")
	b.see("#queued", "after this turn/help")
	gate.Open()
	b.see(".message[data-class=remark]", "/compact")
	equal(t, "the user's words", b.texts(".user"), "Start.|SteeringTo the left.|/help")
	equal(t, "what the model heard", usersWords(m.LastRequest()), []string{"Start.", "To the left."})
}

func inspectCreate(t *testing.T, b *chromium, c *apiClient, _ *model.Server) {
	b.open(c, "")
	b.click("#new")
	b.call("Input.insertText", "text", "~ ")
	b.eval("$('#create .primary').click(); $('#create .primary').click()")
	b.see("#folder", c.Home)
	b.see("#sessions", "New session")
	equal(t, "the sessions", c.get("").Get("sessions.#").Int(), 1)
}

func inspectNarrowKeyboard(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	gate := m.Gate()
	m.Reply(gate, model.Bash("touch "+strings.Repeat("long", 40)))
	id := c.create()
	b.resize(380, 700)
	b.open(c, "&session="+id)
	b.see("#text:focus", "")

	channel := c.connect(id, "")
	b.eval("$('#mode').focus()")
	for _, key := range []string{"ArrowDown", "ArrowDown", "f", "Escape"} {
		b.press(key)
	}
	b.see("#mode:has(:checked[value=ask])", "")
	for _, key := range []string{"ArrowDown", "ArrowDown", "Enter"} {
		b.press(key)
	}
	equal(t, "the first mode that took effect", channel.until("setting.change").Get("payload.value").Str, "auto")
	c.post(id, "set", "name", "mode", "value", "ask")

	b.say("Go.")
	b.see("#stop", "")
	gate.Open()
	b.see("#ask", "touch")
	equal(t, "the focus when an ask comes", b.eval("document.activeElement.id").Str, "text")
	equal(t, "the page's width", b.eval("Math.max(...$$('body, #scroller, #dock').map(e => e.scrollWidth))").Int() <= 380, true)

	for _, pane := range []string{"sidebar", "inspector"} {
		b.click("#toggle-" + pane)
		for range 20 {
			b.press("Tab")
			if covered := b.eval(`{const e = document.activeElement; e.scrollIntoView({block: 'nearest'}); const box = e.getBoundingClientRect();
				e === document.body || e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)) ? '' : e.outerHTML}`).Str; covered != "" {
				t.Fatalf("with the %s open, Tab reaches %s", pane, covered)
			}
		}
	}
	b.eval("$('#inspector').focus()")
	b.press("Escape")
	b.eval("$('#stop').focus()")
	b.press("Enter")
	b.see(".note", "cancelled")
	equal(t, "the focus after Stop", b.eval("document.activeElement.id").Str, "text")
}

func numbered(count int, line func(int) string) (text string) {
	for i := 1; i <= count; i++ {
		text += fmt.Sprintln(line(i))
	}
	return text
}

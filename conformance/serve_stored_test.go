//go:build unix

package conformance

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

func TestSteeringOutlivesAKill(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Binary: true})
	s := e.NewSession()
	heldTurn(m, s)
	s.Steer("Steered.")
	e.Kill()

	m.Reply(model.Text("Back."))
	e.Restart().Resume(s.ID).Run("Go on.")
	equal(t, "the user's words", usersWords(m.LastRequest()), []string{"Start.", "Steered.", "Go on."})
}

func TestServeFollowsACallThatWaitsBehindAnother(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Messages)
	gate := m.Gate()
	m.Reply(model.Bash("touch a"), gate, model.Bash("touch b"))
	e := editor.Start(t, editor.Config{Model: m, Asks: editor.Hold})
	s := e.NewSession()
	turn := s.Prompt("Go.")
	e.NextAsk()
	channel := startServe(t, e.Place, m).connect(s.ID, "")
	channel.until("task_state")
	gate.Open()
	messages := channel.through("request.end")
	contains(t, "what came while the first call waits", fmt.Sprint(messages), "touch b")
	s.Cancel()
	turn.Ends("cancelled")
}

func TestASlashCommandDoesNotSteer(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Seen."))
	s := editor.Start(t, editor.Config{Model: m}).NewSession()
	turn, gate := heldTurn(m, s)
	equal(t, "outcomes", []string{s.Steer("/help"), s.Steer("/usr/bin has it.")}, []string{"startedNewTurn", "injected"})
	gate.Open()
	turn.Ends("end_turn")
	s.WaitText("/compact")
	equal(t, "the user's words", usersWords(m.LastRequest()), []string{"Start.", "/usr/bin has it."})
}

func TestServeDerivesEachSummaryRequestByteForByte(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.AllowRewrites()
		m.Reply(model.Text("Done."))
		m.Reply(model.Read("a.txt")) // which is no summary, so a transcript is sent
		m.Reply(model.Text("In short."))
		c := startServe(t, editor.NewPlace(t), m)
		id := c.create()
		c.run(id, bulk("One.", 3000))
		c.run(id, "/compact the otters")
		for n := 1; n <= 2; n++ {
			equal(t, "the request", c.get(fmt.Sprint("/", id, "/summary-requests/", n)).Raw, string(m.Request(n).Body))
		}
		c.expect(http.StatusNotFound, http.MethodGet, "/"+id+"/summary-requests/3", "")
	})
}

func TestServeTellsAStoredSessionsStateWithoutOpeningIt(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	id := storeEvents(t, place, event.Meta{Cwd: place.Workspace}, event.SettingChange{Name: event.SettingMode, Value: "plan"})
	before := folderContents(t, place.Data)
	state := startServe(t, place, m).get("/" + id + "/state")
	equal(t, "the mode", state.Get("mode").Str, "plan")
	contains(t, "the models", state.Get("models").Raw, model.Name)
	equal(t, "the files after viewing", folderContents(t, place.Data), before)
}

// storeSessions stores sessions that each have one prompt, the oldest first.
func storeSessions(t *testing.T, place *editor.Place, count int) {
	for i := range count {
		id := fmt.Sprintf("s%03d", count-i) // sessions of one time are listed by id
		writer := place.Store().Create(id, false)
		prompt := event.UserMessage{Source: event.FromPrompt, Content: []event.Part{{Kind: event.PartText, Text: fmt.Sprintf("First line.\nÉtude no%d.", i)}}}
		for seq, payload := range []event.Payload{event.Meta{Cwd: place.Workspace}, event.Title{Title: fmt.Sprintf("Title (%d)", i)}, prompt} {
			writer.Append(event.Event{SessionID: id, Seq: int64(seq + 1), Time: 1, Payload: payload})
		}
		must(t, writer.Flush())
		must(t, writer.Close())
	}
}

func TestServeSearchesAllSessions(t *testing.T) {
	t.Parallel()
	c := startServe(t, editor.NewPlace(t), model.New(t, model.Chat))
	c.Workspace = filepath.Join(c.Workspace, "Ledger")
	storeSessions(t, c.Place, 230)
	for query, want := range map[string]string{
		"title (0)": `["s230"]`, "  NO0.   étude ": `["s230"]`, "CAFÉ (7)": `["s223"]`, "s229": `["s229"]`, "no0. no1.": `[]`,
		`"étude no0."`: `["s230"]`, "ledger no0.": `["s230"]`, "other no0.": `[]`,
	} {
		equal(t, query, c.get("?q="+url.QueryEscape(query)).Get("sessions.#.sessionId").Raw, want)
	}
	equal(t, "the match", c.get("?q=no0.").Get("sessions.0.match").Raw, `{"seq":3,"line":"Étude no0."}`)
	found, pages := 0, 0
	for cursor := ""; pages == 0 || cursor != ""; pages++ {
		page := c.get("?q=first&cursor=" + url.QueryEscape(cursor))
		found, cursor = found+len(page.Get("sessions").Array()), page.Get("nextCursor").Str
	}
	equal(t, "sessions and pages", []int{found, pages}, []int{230, 3})
}

func TestServeTakesAFolderAsItIsTyped(t *testing.T) {
	t.Parallel()
	c := startServe(t, editor.NewPlace(t), model.New(t, model.Chat))
	spaced := filepath.Join(c.Home, "ends in a space ")
	must(t, os.Mkdir(spaced, 0o700))
	for typed, want := range map[string]string{
		"~": c.Home, " ~/ ": c.Home, c.Workspace + " \n": c.Workspace, `"` + c.Workspace + `"`: c.Workspace, "~/ends in a space ": spaced,
	} {
		equal(t, typed, c.expect(http.StatusOK, http.MethodPost, "", model.JSON("cwd", typed)).Get("cwd").Str, want)
	}
	for _, typed := range []string{" ", `""`, "~nobody", "~/missing"} {
		c.expect(http.StatusBadRequest, http.MethodPost, "", model.JSON("cwd", typed))
	}
}

func TestServeGivesTheNetDiffWithoutKeysOrUndoneTurns(t *testing.T) {
	t.Parallel()
	const key = "sk-0123456789abcdefghijklmnop"
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.AllowRewrites()
	place.Settings(pricedSettings(m))
	place.Write(filepath.Join(place.Data, "keys.yaml"), fmt.Sprintf("box: {base_url: %q, key: %s}\n", m.URL, key))
	place.Write("a.env", "KEY="+key+"\nold\n")
	for _, command := range []string{"echo new >> a.env", "echo undone > b.txt"} {
		m.Reply(model.Bash(command))
		m.Reply(model.Text("Done."))
	}
	c := startServe(t, place, m, "--mode", "full")
	id := c.create()
	equal(t, "before a prompt", c.get("/"+id+"/diff").Raw, `{"files":[]}`+"\n")
	for _, prompt := range []string{"One.", "Two.", "/undo"} {
		c.run(id, prompt)
	}
	net := c.get("/" + id + "/diff")
	equal(t, "the files", net.Get("files.#.path").Raw, `["a.env"]`)
	equal(t, "the lines", net.Get("files.0.hunks.0.#.text").Raw, `["KEY=***","old","new"]`)
	equal(t, "the author", net.Get("authors.0.toolCallId").Str, editor.Payloads[event.ToolCall](c.history(id))[0].ToolCallID)
}

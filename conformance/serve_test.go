package conformance

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

func TestServeRunsATurnWithAnAsk(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Reply(model.Text("Writing."), model.Write("a.txt", "new\n"))
	m.Reply(model.Text("Done."))
	c := startServe(t, editor.NewPlace(t), m)
	id := c.create()
	equal(t, "the listing before a prompt", c.get("").Get("sessions.#.sessionId").Raw, `["`+id+`"]`)
	equal(t, "the history before a prompt", editor.Payloads[event.Meta](c.history(id)), []event.Meta{{Cwd: c.Workspace}})

	channel := c.connect(id, "")
	equal(t, "a new connection", messageTypes(channel.through("task_state")), []string{"task_state"})
	before := channel.lastID
	equal(t, "the turn", c.post(id, "prompt", "text", "Write it.").Get("turnId").Str, "t1")
	ask := channel.until("ask.opened")

	again := c.connect(id, before)
	gap := again.through("task_state")
	equal(t, "the gap's first event", gap[0].Get("type").Str, "turn.start")
	equal(t, "the activity", gap[len(gap)-1].Get("payload.activity").Str, "running")
	equal(t, "the ask after the snapshot", again.through("ask.opened")[0].Raw, ask.Raw)

	c.post(id, "steer", "text", "Be brief.")
	c.post(id, "answer", "askId", ask.Get("payload.askId").Str, "answer", "allow_once")
	equal(t, "the end", channel.until("turn.end").Get("payload.reason").Str, "end_turn")
	equal(t, "the file", c.Read("a.txt"), "new\n")
	equal(t, "what the model was told", m.Request(1).Last().Text, "Be brief.")
	c.expect(http.StatusNotFound, http.MethodPost, "/"+id+"/answer", model.JSON("askId", ask.Get("payload.askId").Str, "answer", "allow_once"))
	equal(t, "the listing", c.get("").Get("sessions.#.title").Raw, `["Write it."]`)

	history := c.history(id)
	c.stop()
	stored, err := c.Store().Read(id)
	must(t, err)
	equal(t, "the history", history, stored.Events)
}

func TestServeGivesALateClientTheTextSoFar(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Messages)
	m.Reply(model.Thought("Hm", "m."), model.Text("ha", "ha", "!"), m.Gate())
	c := startServe(t, editor.NewPlace(t), m)
	id := c.create()
	early := c.connect(id, "")
	c.post(id, "prompt", "text", "Laugh.")
	for early.until("model.streaming").Get("payload.delta").Str != "!" {
	}

	late := c.connect(id, "")
	equal(t, "the text so far", late.until("task_state").Get("payload.live.#.payload.delta").Raw, `["Hmm.","haha!"]`)
	c.post(id, "cancel")
	equal(t, "the end", late.until("turn.end").Get("payload.reason").Str, "cancelled")
}

func TestServeDerivesEachRequestByteForByte(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.AllowRewrites()
		m.Reply(model.Thought("Look."), model.Seal("sealed"), model.Read("a.txt"), model.Text("And"), model.Cut())
		m.Reply(model.Call("run_subagent", "description", "Count", "prompt", "Count <them> & say."))
		m.Reply(model.Text("Two."))
		m.Always(model.Text("Done."))
		place := editor.NewPlace(t)
		place.Settings(editor.QuickRetries)
		place.Write("a.txt", "é\n")
		c := startServe(t, place, m, "--effort", "high")
		id := c.create()
		c.run(id, "One.")
		c.run(id, "Two.")
		c.run(id, "/undo")
		c.post(id, "set", "name", "mode", "value", "plan")
		c.run(id, "Three.")
		c.stop()

		c = startServe(t, place, m)
		child := editor.Payloads[event.Subagent](c.history(id))[0].ChildID
		paths := []string{id + "/requests/1", id + "/requests/2", child + "/requests/1", id + "/requests/3", id + "/requests/4", id + "/requests/5"}
		equal(t, "the number of requests", len(m.Requests()), len(paths))
		for i, path := range paths {
			equal(t, path, c.get("/"+path).Raw, string(m.Request(i).Body))
		}
		c.expect(http.StatusNotFound, http.MethodGet, "/"+id+"/requests/6", "")
	})
}

func TestServeFollowsAnEditorAndThenTakesOver(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	gate := m.Gate()
	m.Reply(model.Text("First."))
	m.Reply(gate, model.Text("Second."))
	m.Reply(model.Text("Third."))
	e := editor.Start(t, editor.Config{Model: m})
	s := e.NewSession()
	s.Run("One.")

	c := startServe(t, e.Place, m)
	channel, seen := c.connect(s.ID, ""), c.history(s.ID)
	equal(t, "the holder", channel.until("task_state").Get("payload.holder").Str, "other")
	turn := s.Prompt("Two.")
	seen = append(seen, eventsOfJSON(t, channel.through("request.begin")...)...)
	for action, body := range map[string]string{"prompt": `{"text":"Mine."}`, "steer": `{"text":"Mine."}`, "cancel": "", "close": ""} {
		refusal := c.expect(http.StatusConflict, http.MethodPost, "/"+s.ID+"/"+action, body)
		contains(t, action, refusal.Raw, `"locked"`, "another process has this session open")
	}
	gate.Open()
	turn.Ends("end_turn")
	seen = append(seen, eventsOfJSON(t, channel.through("turn.end")...)...)
	equal(t, "the events", seen, s.Journal())

	e.Close()
	equal(t, "the holder once the editor has left", channel.until("task_state").Get("payload.holder").Str, "none")
	c.post(s.ID, "prompt", "text", "Three.")
	equal(t, "the answer on the same channel", channel.until("assistant.message").Get("payload.text").Str, "Third.")
	equal(t, "the prompts", m.Request(2).Texts(model.User), []string{"One.", "Two.", "Three."})
	channel.until("turn.end")

	c.post(s.ID, "close")
	equal(t, "locked after close", c.Store().Locked(s.ID), false)
	equal(t, "coming back after close", messageTypes(c.connect(s.ID, channel.lastID).through("task_state")), []string{"resync_required", "task_state"})
}

func TestServeLeavesACrashedSessionAloneUntilItIsPrompted(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Reply(model.Text("Back."))
	id := storeEvents(t, place, event.Meta{Cwd: place.Workspace}, event.Title{Title: "Cut short"}, event.TurnStart{}, event.StepStart{Step: 1})
	before := folderContents(t, place.Data)

	c := startServe(t, place, m)
	channel, seen := c.connect(id, ""), c.history(id)
	equal(t, "the activity", channel.until("task_state").Get("payload.activity").Str, "idle")
	c.post(id, "cancel")
	equal(t, "the listing", c.get("").Get("sessions.#.holder").Raw, `["none"]`)
	equal(t, "the files after viewing", folderContents(t, place.Data), before)
	equal(t, "locked by viewing", c.Store().Locked(id), false)

	c.post(id, "prompt", "text", "Go on.")
	repair := channel.until("turn.end")
	equal(t, "the repair", repair.Get("payload.reason").Str, "interrupted")
	equal(t, "the repair's seq", repair.Get("seq").Int(), seen[len(seen)-1].Seq+2)
	equal(t, "the next turn", channel.until("turn.end").Get("payload.reason").Str, "end_turn")
}

func TestServeReportsAFailureToSave(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Reply(model.Text("Said, but not saved."))
	place.Write(place.Store().Dir, "a file where the folder should be")
	c := startServe(t, place, m)
	id := c.create()
	channel := c.connect(id, "")
	c.post(id, "prompt", "text", "Hello.")
	channel.until("turn.end")
	contains(t, "the problem", channel.until("task_state").Get("payload.problem").Str, "could not be saved")
	equal(t, "the history", editor.Payloads[event.AssistantMessage](c.history(id))[0].Text, "Said, but not saved.")
}

func TestServeEndsItsCommandsOnASignal(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Reply(model.Bash("echo $$; exec sleep 300"))
	cmd := place.Command(m.Environ(), "serve", "--mode", "full")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	c := newAPIClient(t, place, stdout)
	busy := place.Sluice(nil, "", "serve", "--port", c.port())
	equal(t, "the status when the port is taken", busy.Status, 1)
	contains(t, "the complaint", busy.Stderr, "cannot be used")

	id := c.create()
	channel := c.connect(id, "")
	c.post(id, "prompt", "text", "Sleep.")
	var pid int
	for pid == 0 {
		_, _ = fmt.Sscan(channel.until("tool.updated").Get("payload.output").Str, &pid)
	}

	must(t, cmd.Process.Signal(syscall.SIGTERM))
	equal(t, "the end", channel.until("turn.end").Get("payload.reason").Str, "cancelled")
	rest, _ := io.ReadAll(stdout)
	equal(t, "the rest of stdout", string(rest), "")
	must(t, cmd.Wait())
	if sleeper, err := os.FindProcess(pid); err == nil && sleeper.Signal(syscall.Signal(0)) == nil {
		t.Errorf("process %d outlived the server", pid)
	}
}

// storeEvents writes a session as a process that has gone would have left it.
func storeEvents(t testing.TB, place *editor.Place, payloads ...event.Payload) (id string) {
	t.Helper()
	id = "stored"
	writer, turns := place.Store().Create(id, false), 0
	for i, payload := range payloads {
		e := event.Event{SessionID: id, Seq: int64(i + 1), Time: 1767225600000 + 100*int64(i), Payload: payload}
		if _, starts := payload.(event.TurnStart); starts {
			turns++
		}
		if turns > 0 {
			e.TurnID = fmt.Sprint("t", turns)
		}
		writer.Append(e)
	}
	must(t, writer.Sync())
	must(t, writer.Close())
	return id
}

func folderContents(t *testing.T, root string) map[string]string {
	t.Helper()
	contents := map[string]string{}
	must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // a folder has none
		contents[path] = string(data)
		return err
	}))
	return contents
}

package conformance

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

func delegate(prompt string) model.Step {
	return model.Call("run_subagent", "description", "Do "+prompt, "prompt", prompt)
}

// usersWords are a request's user messages without sluice's notes.
func usersWords(r model.Request) []string {
	return slices.DeleteFunc(r.Texts(model.User), func(text string) bool { return strings.HasPrefix(text, "<system-note>") })
}

// agents scripts a family: each agent, known by its prompt, takes its one step and then reports what came of it.
func agents(m *model.Server, steps map[string][]model.Step) {
	m.Fallback(func(r model.Request) []model.Step {
		prompt := usersWords(r)[0]
		if results := r.Texts(model.ToolResult); len(results) > 0 {
			return []model.Step{model.Text(prompt + " reports: " + strings.Join(results, " and "))}
		}
		return steps[prompt]
	})
}

func withAndWithoutSubagents(t *testing.T, test func(*testing.T, *model.Server, editor.Offers)) {
	for name, offered := range map[string]bool{"offered": true, "not offered": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, model.New(t, model.Chat), editor.Offers{Subagents: offered})
		})
	}
}

func TestAGrandchildsAskReachesTheUser(t *testing.T) {
	withAndWithoutSubagents(t, func(t *testing.T, m *model.Server, offers editor.Offers) {
		agents(m, map[string][]model.Step{
			"root": {delegate("child")}, "child": {delegate("grandchild")},
			"grandchild": {model.Text("INNER-WORDS"), model.Bash("echo ran > out; cat out")},
		})
		e := editor.Start(t, editor.Config{Model: m, Offers: offers, Asks: editor.Hold})
		s := e.NewSession()
		turn := s.Prompt("root")
		ask := e.NextAsk()
		equal(t, "the ask", []string{ask.SessionID, ask.Title}, []string{s.ID, "echo ran > out; cat out"})
		if !offers.Subagents {
			contains(t, "the launcher's card", s.View().Cards[0].Text, "echo ran")
		}
		ask.Answer(editor.Allow)
		turn.Ends("end_turn")

		view := s.View()
		equal(t, "the parent's words", len(view.Texts(editor.Agent)), 1)
		contains(t, "its answer", view.Answer(), "root reports: child reports: grandchild reports: ran")
		equal(t, "asks", len(e.Asks()), 1)
		equal(t, "the grandchild's context", m.Request(2).Texts(model.User), []string{"grandchild"})
		equal(t, "whether it may delegate", slices.Contains(m.Request(2).Tools, "run_subagent"), false)
		child := editor.Payloads[event.Subagent](s.Journal())[0].ChildID
		grandchild := editor.Payloads[event.Subagent](e.Session(child).Journal())[0].ChildID
		i := slices.IndexFunc(s.Events(), func(e event.Event) bool { return e.Payload.Type() == "ask.opened" })
		equal(t, "the ask's origin", s.Events()[i].Origin, []string{child, grandchild})
		lacks(t, "the parent's journal", fmt.Sprint(s.Journal()), "INNER-WORDS")
		if offers.Subagents {
			equal(t, "the child", view.Subagents, []editor.Subagent{{ID: child, Title: "Do child", State: "idle", StopReason: "end_turn"}})
			equal(t, "the grandchild's words", e.Session(grandchild).View().Texts(editor.Agent)[0], "INNER-WORDS")
		}

		e = e.Restart()
		replay := e.Load(s.ID).View()
		equal(t, "the replayed words", replay.Texts(editor.Agent), view.Texts(editor.Agent))
		equal(t, "the replayed card", replay.Cards[0].Shows("child reports"), true)
		equal(t, "the threads", e.Call("session/list", editor.Params{}).Get("sessions.#.sessionId").Raw, `["`+s.ID+`"]`)
		equal(t, "loading a child", e.Send("session/load", e.OpenParams(child)).Error().Code, -32602)
		e.Call("session/delete", editor.Params{"sessionId": s.ID})
		for _, id := range []string{s.ID, child, grandchild} {
			if _, err := os.Stat(e.Store().Folder(id)); err == nil {
				t.Errorf("%s outlived the delete", id)
			}
		}
	})
}

func TestCancelReachesEveryChild(t *testing.T) {
	withAndWithoutSubagents(t, func(t *testing.T, m *model.Server, offers editor.Offers) {
		gate := m.Gate()
		agents(m, map[string][]model.Step{
			"root": {delegate("streams"), delegate("delegates")}, "streams": {gate},
			"delegates": {delegate("asks")}, "asks": {model.Write("a.txt", "never")},
		})
		e := editor.Start(t, editor.Config{Model: m, Offers: offers, Asks: editor.Hold})
		s := e.NewSession()
		turn := s.Prompt("root")
		ask := e.NextAsk()
		gate.Reached()
		s.Cancel()
		turn.Ends("cancelled")
		ask.Withdrawn()
		gate.Abandoned()
		ask.Answer(editor.Allow)

		for _, child := range s.View().Subagents {
			equal(t, "a child's end", child.StopReason, "cancelled")
		}
		equal(t, "what the model is told", strings.Count(s.Run("Go on.").Answer(), "Cancelled by the user"), 2)
		equal(t, "whether the write ran", e.Exists("a.txt"), false)
	})
}

func TestChildrenRunSideBySideWithinTheLimit(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	gate, script := m.Gate(), map[string][]model.Step{}
	for _, name := range []string{"a", "b", "c", "d"} {
		script["root"] = append(script["root"], delegate(name))
		script[name] = []model.Step{gate, model.Bash("mkdir held && sleep 0.02 && rmdir held && echo alone")}
	}
	agents(m, script)
	s := editor.Start(t, editor.Config{Model: m, Settings: "subagents: {parallel: 2}\n"}).NewSession()
	turn := s.Prompt("root")
	m.Request(2) // so two are at the gate
	gate.Open()
	turn.Ends("end_turn")

	equal(t, "the reports", strings.Fields(s.View().Answer()), strings.Fields("root reports: a reports: alone and b reports: alone and c reports: alone and d reports: alone"))
	running, most := 0, 0
	for _, e := range s.Events() {
		running += len(e.Origin) * map[event.Type]int{"turn.start": 1, "turn.end": -1}[e.Payload.Type()]
		most = max(most, running)
	}
	equal(t, "the most at once", most, 2)
}

func TestWhatHoldsAChildBackIsToldToItsParent(t *testing.T) {
	write := []model.Step{model.Write("a.txt", "never")}
	for name, c := range map[string]struct {
		config editor.Config
		child  []model.Step
		told   string
	}{
		"plan mode":    {editor.Config{Mode: event.ModePlan}, write, "denied by the mode"},
		"a rule":       {editor.Config{Mode: event.ModeFull, Settings: "permissions: {deny: ['Edit(a.txt)']}\n"}, write, "denied by a rule"},
		"the user":     {editor.Config{Asks: editor.Deny}, write, "the user denied"},
		"the provider": {editor.Config{}, []model.Step{model.Error(http.StatusBadRequest, "no such luck")}, "no such luck"},
		"a cut-off":    {editor.Config{}, []model.Step{model.Text("Half"), model.OutputLimit()}, "Half\nError: the subagent stopped"},
		"the depth":    {editor.Config{Settings: "subagents: {depth: 1}\n"}, []model.Step{delegate("more")}, `no tool named "run_subagent"`},
		"no depth":     {editor.Config{Settings: "subagents: {depth: 0}\n"}, write, `root reports: Error: there is no tool`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.config.Model = model.New(t, model.Chat)
			agents(c.config.Model, map[string][]model.Step{"root": {delegate("child")}, "child": c.child})
			e := editor.Start(t, c.config)
			contains(t, "the answer", e.NewSession().Run("root").Answer(), c.told)
			equal(t, "whether the write ran", e.Exists("a.txt"), false)
		})
	}
}

func TestAChildCompactsAloneAndLeavesTheMeterBe(t *testing.T) {
	withAndWithoutSubagents(t, func(t *testing.T, m *model.Server, offers editor.Offers) {
		m.ReplyTo("root", delegate("child"))
		m.ReplyTo("child", model.Read("big"))
		smallModel(m, 8000, saysDone)
		offers.Compaction = true
		e := editor.Start(t, editor.Config{Model: m, Offers: offers, Env: windowOf(8000), Files: map[string]string{"big": bulk("BIG", 7000)}})
		s := e.NewSession()
		view := s.Run("root")
		equal(t, "summary requests", len(summaryRequests(m)), 1)
		equal(t, "the parent's compactions and its child's report", []any{len(view.Compactions), m.LastRequest().Last().Text}, []any{0, "Done."})
		meters := slices.DeleteFunc(e.Lines(), func(l editor.Line) bool {
			return l.Get("params.sessionId").Str != s.ID || l.Get("params.update.sessionUpdate").Str != "usage_update"
		})
		equal(t, "updates of the parent's meter", len(meters), 2)
	})
}

package conformance

import (
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// The tests in this file also show how the fake model and the fake editor are used.

func TestTextAndThought(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.Reply(model.Thought("Let me ", "think."), model.Seal("sealed"), model.Text("ha", "ha"), model.Usage(900, 800, 30))
		m.Reply(model.Text("Again."))
		s := editor.Start(t, editor.Config{Model: m}).NewSession()

		view := s.Run("Tell a joke.")
		equal(t, "thoughts", view.Texts(editor.Thought), []string{"Let me think."})
		equal(t, "answer", view.Answer(), "haha")
		equal(t, "usage", view.Usage, editor.Usage{Used: 930, Size: model.Window})

		s.Run("Another.")
		equal(t, "prompts", m.Request(1).Texts(model.User), []string{"Tell a joke.", "Another."})
		equal(t, "seal", m.Request(1).Of(model.Reasoning)[0].Seal, "sealed")
	})
}

func TestEditIsAskedAboutWithItsDiff(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.Reply(model.Read("a.txt"))
		m.Reply(model.Edit("a.txt", "old", "new"))
		m.Reply(model.Text("Done."))
		e := editor.Start(t, editor.Config{Model: m, Asks: editor.Hold, Files: map[string]string{"a.txt": "old\n"}})
		s := e.NewSession()
		turn := s.Prompt("Fix it.")

		ask, diffs := e.NextAsk(), []editor.Diff{{Path: e.Path("a.txt"), Old: "old\n", New: "new\n"}}
		equal(t, "the ask's diffs", ask.Diffs, diffs)
		equal(t, "the file before the answer", e.Read("a.txt"), "old\n")
		ask.Answer(editor.Allow)
		turn.Ends("end_turn")

		equal(t, "the file", e.Read("a.txt"), "new\n")
		equal(t, "the card's diffs", s.View().Cards[1].Diffs, diffs)
		contains(t, "the result of the read", m.Request(1).Last().Text, "old")
	})
}

func TestTextShowsWhileTheModelStreams(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		gate := m.Gate()
		m.Reply(model.Text("One"), gate, model.Text(", two."))
		s := editor.Start(t, editor.Config{Model: m}).NewSession()
		turn := s.Prompt("Count.")

		s.WaitText("One")
		gate.Open()
		turn.Ends("end_turn")
		equal(t, "answer", s.View().Answer(), "One, two.")
	})
}

func TestUnsavedBufferIsRead(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Reply(model.Read("a.txt"))
	m.Reply(model.Text("Seen."))
	e := editor.Start(t, editor.Config{Model: m, Offers: editor.Offers{FS: true}, Files: map[string]string{"a.txt": "saved\n"}})
	e.Type("a.txt", "just typed\n")

	e.NewSession().Run("Look.")
	contains(t, "the result", m.LastRequest().Last().Text, "just typed")
}

func TestSubagentHasItsOwnThread(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.ReplyTo("Delegate.", model.Call("run_subagent", "description", "Count", "prompt", "Count the files."))
	m.ReplyTo("Count the files.", model.Text("There are none."))
	m.ReplyTo("There are none.", model.Text("It found none."))
	e := editor.Start(t, editor.Config{Model: m, Offers: editor.Offers{Subagents: true}})

	view := e.NewSession().Run("Delegate.")
	equal(t, "the parent's words", view.Texts(editor.Agent), []string{"It found none."})
	equal(t, "the child's words", e.Session(view.Subagents[0].ID).View().Answer(), "There are none.")
}

func TestSessionOutlivesAKilledProcess(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	gate := m.Gate()
	m.Reply(model.Text("First."))
	m.Reply(gate)
	m.Reply(model.Text("Back."))
	e := editor.Start(t, editor.Config{Model: m, Binary: true})
	s := e.NewSession()
	s.Run("One.")
	s.Prompt("Two.")
	gate.Reached()
	e.Kill()

	s = e.Restart().Load(s.ID)
	equal(t, "the replayed prompts", s.View().Texts(editor.User), []string{"One.", "Two."})
	equal(t, "how the turns ended", editor.Payloads[event.TurnEnd](s.Journal()), []event.TurnEnd{{Reason: event.EndTurn}, {Reason: event.Interrupted}})
	equal(t, "answer", s.Run("Three.").Answer(), "Back.")
}

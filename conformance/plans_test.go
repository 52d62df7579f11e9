package conformance

import (
	"slices"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

const thePlan = "# The plan\n\n1. Write **a.txt**"

func exitPlan() model.Step { return model.Call("exit_plan", "plan", thePlan) }

func TestAnApprovedPlanGoesOnInTheSameTurn(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Messages)
	gate := m.Gate()
	m.Reply(model.StartCall("exit_plan"), model.Arguments(`{"plan":"# The plan\n\n`), gate, model.Arguments(`1. Write **a.txt**"}`), model.Write("a.txt", "a"))
	m.Reply(model.Text("Done."))
	const allowing = "permissions: {allow: [ExitPlanMode]}\nhooks: {PreToolUse: [{command: 'echo {\\\"decision\\\":\\\"approve\\\"}'}]}\n"
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModePlan, Asks: editor.Hold, Settings: allowing})
	s := e.NewSession()
	prompt := s.Prompt("Plan it.")
	s.WaitCard("the plan so far", func(c editor.Card) bool { return strings.HasPrefix(c.Text, "# The plan") })
	gate.Open()

	ask := e.NextAsk()
	equal(t, "the ask", []string{ask.Title, ask.Kind, ask.Text}, []string{"Approve the plan", "switch_mode", thePlan})
	equal(t, "its options", ask.Get("options.#.optionId").Raw, `["ask","edit","auto","plan"]`)
	ask.Answer("edit")
	prompt.Wait()

	equal(t, "the file, the asks and the mode", []any{e.Read("a.txt"), len(e.Asks()), s.View().Mode}, []any{"a", 1, "edit"})
	equal(t, "the model knows", m.LastRequest().Contains("Plan mode is off"), true)
	const card = thePlan + "\nThe plan was approved, and the mode is now edit."
	equal(t, "the card", s.View().Cards[0].Text, card)
	equal(t, "the card after a reload", e.Restart().Load(s.ID).View().Cards[0].Text, card)
}

func TestAPlanThatIsNotApprovedChangesNothing(t *testing.T) {
	t.Parallel()
	for _, answer := range []editor.Answer{editor.Deny, editor.Dismiss} {
		m := model.New(t, model.Chat)
		m.Reply(exitPlan(), model.Write("a.txt", "a"))
		m.Reply(model.Text("What should change?"))
		e := editor.Start(t, editor.Config{Model: m, Mode: event.ModePlan, Asks: answer})
		card := e.NewSession().Run("Plan it.").Cards[0]

		equal(t, "the file and the asks", []any{e.Exists("a.txt"), len(e.Asks())}, []any{false, 1})
		equal(t, "the card", []string{card.Status, card.Text}, []string{"failed", thePlan + "\nThe plan was not approved."})
		equal(t, "the model is told that it may build", m.LastRequest().Contains("Plan mode is off"), false)
	}
}

func TestNeovimSeesThePlanAndOnlyCarefulOptions(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Name: "CodeCompanion.nvim", Asks: editor.AllowAlways})
	s := e.NewSession()
	for range 2 {
		m.Reply(exitPlan())
		m.Reply(model.Text("Done."))
		s.Set("mode", "plan")
		equal(t, "the mode", s.Run("Plan it.").Mode, "edit")
	}
	equal(t, "the asks, as always stores no rule", len(e.Asks()), 2)
	contains(t, "the title", e.Asks()[0].Title, thePlan)
	equal(t, "the options", e.Asks()[0].Get("options.#.optionId").Raw, `["ask","edit","plan"]`)
}

func TestAPlanNeedsPlanModeAndARootSession(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Reply(exitPlan(), delegate("Look."))
	m.Always(model.Text("Done."))
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull})
	view := e.NewSession().Run("Go.")

	contains(t, "the card", view.Cards[0].Text, "plan mode is not on")
	equal(t, "the asks", len(e.Asks()), 0)
	equal(t, "a subagent may ask", slices.ContainsFunc(m.Request(1).Tools, func(name string) bool { return name == "exit_plan" || name == "ask_user" }), false)
}

func TestRunPutsThePlanToTheTerminalOrOnStdout(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Reply(exitPlan(), model.Write("a.txt", "a"))
	m.Reply(model.Text("Finished."))
	terminal := startInTerminal(t, place.Command(m.Environ(), "run", "--mode", "plan", "Go."))
	contains(t, "the ask", terminal.expect("Your answer"), "# The plan\r\n", "3  Yes, in auto mode")
	terminal.press("3\n")
	equal(t, "the status and the file", []any{terminal.status(), place.Read("a.txt")}, []any{0, "a"})

	m.Reply(exitPlan())
	m.Reply(model.Text(thePlan))
	place.Sluice(m.Environ(), "", "run", "--mode", "plan", "Again.")
	contains(t, "the result with no terminal", m.LastRequest().Last().Text, "nobody can be asked", "as your reply")
}

package conformance

import (
	"net/http"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
)

const twoQuestions = `{"questions":[
	{"question":"Which store?","header":"Store","options":[{"label":"SQLite","description":"One file"},{"label":"Postgres"}]},
	{"question":"Which extras?","multiSelect":true,"options":[{"label":"Cache"},{"label":"<u>Logs</u>"}]}]}`

// askTwice scripts a turn that puts the two questions, and then ends.
func askTwice(m *model.Server) {
	m.Reply(model.CallAs("", "ask_user", twoQuestions))
	m.Reply(model.Text("Finished."))
}

const bothAnswered = "Which store?\nChosen: Postgres\nWhich extras?\nChosen: Cache\nChosen: <u>Logs</u>"

func TestAQuestionIsAForm(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Offers: editor.Offers{Forms: true}})
	s := e.NewSession()
	accept := func(content editor.Params) editor.Params {
		return editor.Params{"action": "accept", "content": content}
	}
	const unanswered = "Which store?\nNot answered.\nWhich extras?\nNot answered. Do not put this form again."
	for i, c := range []struct {
		result editor.Params
		told   string
	}{
		{accept(editor.Params{"question_0": "Postgres", "question_0_custom": " ", "question_1": []string{"Cache", "<u>Logs</u>"}}), bothAnswered},
		{accept(editor.Params{"question_0": "SQLite", "question_0_custom": "for now", "question_1": nil, "stray": true}), "Chosen: SQLite\nWritten: for now\nWhich extras?\nNot answered."},
		{accept(editor.Params{"question_0": "Redis"}), "Written: Redis"},
		{accept(editor.Params{"question_0": editor.Params{}}), unanswered},
		{accept(nil), unanswered},
		{editor.Params{"action": "decline", "content": editor.Params{"question_0": "SQLite"}}, unanswered},
		{editor.Params{"action": "cancel"}, unanswered},
	} {
		askTwice(m)
		prompt := s.Prompt("Ask.")
		form := e.NextAsk()
		equal(t, "the form's card", form.ID, s.View().Cards[i].ID)
		equal(t, "its properties", form.Get("requestedSchema.properties.@keys").Raw, `["question_0","question_0_custom","question_1","question_1_custom"]`)
		equal(t, "its choices", form.Get("requestedSchema.properties.[question_0.oneOf.0.description,question_1.items.anyOf.0.const]").Raw, `["One file","Cache"]`)
		form.Respond(c.result)
		prompt.Wait()
		contains(t, "the result", m.LastRequest().Last().Text, c.told)
	}
	cards := e.Restart().Load(s.ID).View().Cards
	contains(t, "the card after a reload", cards[0].Text, bothAnswered)
	lacks(t, "a card with no answer", cards[6].Text, "Do not")
}

func TestAFormEndsWithACancelOrACrash(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Reply(model.CallAs("", "ask_user", twoQuestions))
	askTwice(m)
	e := editor.Start(t, editor.Config{Model: m, Offers: editor.Offers{Forms: true}, Binary: true})
	s := e.NewSession()
	prompt := s.Prompt("Ask.")
	form := e.NextAsk()
	s.Cancel()
	form.Withdrawn()
	equal(t, "the stop reason", prompt.Wait().Get("stopReason").Str, "cancelled")

	s.Prompt("Again.")
	e.NextAsk()
	e.Kill()
	s = e.Restart().Load(s.ID)
	contains(t, "the card", s.View().Cards[1].Input, "Which store?")
	s.Run("Go on.")
	equal(t, "the model is told", m.LastRequest().Contains("outcome is unknown"), true)
}

func TestWithoutFormsTheModelAsksInItsReply(t *testing.T) {
	t.Parallel()
	for _, engine := range []bool{false, true} {
		m := model.New(t, model.Chat)
		askTwice(m)
		e := editor.Start(t, editor.Config{Model: m, Engine: engine})
		s := e.NewSession()
		s.Run("Ask.")
		contains(t, "the result", m.LastRequest().Last().Text, "ask in your reply")
		if !engine {
			equal(t, "the card's status", s.View().Cards[0].Status, "completed")
		}
		equal(t, "the asks", len(e.Asks()), 0)
	}
}

func TestAFaultyQuestionIsNotPut(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	s := editor.Start(t, editor.Config{Model: m, Offers: editor.Offers{Forms: true}}).NewSession()
	for questions, told := range map[string]string{
		`[]`:                              "1 to 8 questions",
		`[{"question":" ","options":[]}]`: "question 1 is empty",
		`[{"question":"A?","options":[{"label":""}]}]`:                "no label",
		`[{"question":"A?","options":[{"label":"x"},{"label":"x"}]}]`: `"x" twice`,
	} {
		m.Reply(model.CallAs("", "ask_user", `{"questions":`+questions+`}`))
		m.Reply(model.Text("Finished."))
		s.Run("Ask.")
		contains(t, "the result", m.LastRequest().Last().Text, told)
	}
}

func TestRunPutsAQuestionOnlyToATerminal(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	askTwice(m)
	terminal := startInTerminal(t, place.Command(m.Environ(), "run", "Go."))
	contains(t, "the question", terminal.expect("[skip]"), "Which store?", "1  SQLite: One file")
	terminal.press("1 2\n") // one too many
	terminal.expect("[skip]")
	terminal.press("2\n")
	terminal.expect("[skip]")
	terminal.press("1, 2\n")
	equal(t, "the status and the result", []any{terminal.status(), m.LastRequest().Last().Text}, []any{0, bothAnswered})

	askTwice(m)
	place.Sluice(m.Environ(), "1\n1\n", "run", "Again.")
	contains(t, "the result with no terminal", m.LastRequest().Last().Text, "nobody can be asked")
}

func TestServePutsAFormOnlyToAClientThatOffersOne(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	c := startServe(t, editor.NewPlace(t), m)
	id := c.create()
	askTwice(m)
	c.run(id, "Ask.")
	contains(t, "the result", m.LastRequest().Last().Text, "ask in your reply")

	channel := c.connect(id, "")
	ask := func() string {
		askTwice(m)
		c.post(id, "prompt", "text", "Ask.", "forms", true)
		return channel.until("ask.opened").Get("payload.askId").Str
	}
	c.post(id, "answer", "askId", ask(), "answer", "allow_once")
	channel.until("turn.end")
	lacks(t, "the result of a blanket yes", m.LastRequest().Last().Text, "Chosen")

	askID := ask()
	for _, wrong := range []editor.Params{{"colour": []string{"red"}}, {"question_0": "Postgres"}} {
		c.expect(http.StatusBadRequest, http.MethodPost, "/"+id+"/answer", model.JSON("askId", askID, "values", wrong))
	}
	c.post(id, "answer", "askId", askID, "values", editor.Params{"question_0": []string{"Postgres"}})
	channel.until("turn.end")
	contains(t, "the result", m.LastRequest().Last().Text, "Chosen: Postgres")
}

func inspectQuestionAndPlan(t *testing.T, b *chromium, c *apiClient, m *model.Server) {
	m.Reply(model.CallAs("", "ask_user", twoQuestions))
	m.Reply(exitPlan())
	m.Reply(model.Text("Finished."))
	id := c.create()
	c.post(id, "set", "name", "mode", "value", "plan")
	b.open(c, "&session="+id)
	b.see("#composer:not([hidden])", "")
	b.eval("$('#text').focus()")
	b.submit("Ask.")
	b.see("#ask form", "Which store?")

	b.load("Page.reload")
	b.see(".call", "waiting for you")
	b.see("#ask label", "<u>Logs</u>")
	equal(t, "elements made from a label", b.eval("$$('#ask u').length").Int(), 0)
	for _, input := range []string{"[value=Postgres]", "[value=Cache]", "[value*=Logs]"} {
		b.click("#ask " + input)
	}
	b.see("#ask [aria-disabled=false]", "Answer")
	b.eval("$('#ask [type=text][name=question_1]').focus()")
	b.submit("and tracing")

	b.see("#ask strong", "a.txt")
	equal(t, "the result", m.LastRequest().Last().Text, bothAnswered+"\nWritten: and tracing")
	b.click("[data-answer=auto]")
	b.see(".message", "Finished.")
	equal(t, "the mode", b.eval("$('#mode').value").Str, "auto")
}

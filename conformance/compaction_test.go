package conformance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// summaryCue is in every request for a summary, and in no other.
const summaryCue = "Write a summary of the conversation so far"

func asksForSummary(r model.Request) bool { return strings.Contains(r.Last().Text, summaryCue) }

func summaryRequests(m *model.Server) []model.Request {
	return slices.DeleteFunc(m.Requests(), func(r model.Request) bool { return !asksForSummary(r) })
}

func tooLong(tokens, window int) model.Step {
	return model.Error(http.StatusBadRequest, fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window))
}

// smallModel refuses what is over its window, summarises when asked to, and otherwise does its work.
func smallModel(m *model.Server, window int, work func(model.Request) model.Step) {
	m.AllowRewrites()
	m.Fallback(func(r model.Request) []model.Step {
		switch tokens := len(r.Body) / 4; {
		case tokens > window:
			return []model.Step{tooLong(tokens, window)}
		case asksForSummary(r):
			return []model.Step{model.Text("THE-SUMMARY")}
		}
		return []model.Step{work(r)}
	})
}

func saysDone(model.Request) model.Step { return model.Text("Done.") }

func windowOf(tokens int) []string { return []string{fmt.Sprint("SLUICE_CONTEXT_WINDOW=", tokens)} }

// bulk is about so many tokens of text that starts with its name.
func bulk(name string, tokens int) string {
	return name + "\n" + strings.Repeat(strings.Repeat("word ", 40)+"\n", tokens/50)
}

func todoCall(content string) model.Step {
	return model.Call("todo", "todos", []editor.Params{{"content": content, "status": "in_progress"}})
}

func TestCompactionInMidTurnKeepsTheTaskInHand(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		const window, searches, taskB = 12000, 12, "Task B: read  every *file*,\nexactly so."
		files := map[string]string{"AGENTS.md": "PROJECT-RULE"}
		m.Reply(model.Text("A is finished."))
		m.Reply(todoCall("THE-TODO"))
		var next atomic.Int64
		smallModel(m, window, func(model.Request) model.Step {
			if n := next.Add(1) - 1; n < searches { // the bulk is in the calls, which no prune can shorten
				return model.Call("grep", "pattern", fmt.Sprint(n, strings.Repeat("x", 3600)))
			}
			return model.Text("B is finished.")
		})
		e := editor.Start(t, editor.Config{Model: m, Files: files, Env: windowOf(window), Offers: editor.Offers{Compaction: true}})
		s := e.NewSession()
		s.Run("Task A.")
		view := s.Run(taskB)

		requests := m.Requests()
		at := slices.IndexFunc(requests, asksForSummary)
		if at < 0 {
			t.Fatal("there was no compaction")
		}
		before, summary, after := requests[at-1], requests[at], requests[at+1]
		equal(t, "the summary request's prefix", []any{summary.System, summary.Tools, summary.Items[:len(before.Items)]}, []any{before.System, before.Tools, before.Items})
		contains(t, "the summary as retold", after.Items[0].Text, "THE-SUMMARY", "THE-TODO", "Earlier requests are done")
		contains(t, "the system prompt", after.System, "PROJECT-RULE")
		equal(t, "the prompts", after.Texts(model.User)[1:], []string{taskB})
		equal(t, "the latest result", after.Last().Text, summary.Of(model.ToolResult)[len(summary.Of(model.ToolResult))-1].Text)
		equal(t, "overflows", len(editor.Payloads[event.AttemptFailed](s.Events())), 0)
		equal(t, "the agent's words", view.Texts(editor.Agent), []string{"A is finished.", "B is finished."})
		equal(t, "the compaction", []string{view.Compactions[0].Status, view.Compactions[0].Summary}, []string{"completed", "THE-SUMMARY"})

		last := m.LastRequest()
		s = e.Restart().Load(s.ID)
		equal(t, "the replay", []any{s.View().Texts(editor.User), len(s.View().Cards), s.View().Compactions}, []any{[]string{"Task A.", taskB}, len(view.Cards), view.Compactions})
		s.Run("Task C.")
		equal(t, "the context after a restart", m.LastRequest().Items[:len(last.Items)], last.Items)
	})
}

func TestCompactCommand(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	smallModel(m, model.Window, saysDone)
	s := editor.Start(t, editor.Config{Model: m}).NewSession()
	contains(t, "the answer in a new session", s.Run("/compact").Answer(), "nothing to compact")
	full := s.Run(bulk("OLD-PROMPT", 5000)).Usage.Used

	view := s.Run("/compact the otters")
	contains(t, "the summary request", m.LastRequest().Last().Text, "the otters")
	contains(t, "the card of a client without compaction updates", view.Card("Compact").Text, "THE-SUMMARY")
	if view.Usage.Used > full-4000 || view.Says("THE-SUMMARY") {
		t.Errorf("the meter went from %d to %d, and the agent said %q", full, view.Usage.Used, view.Texts(editor.Agent))
	}
	var types []event.Type
	for _, e := range s.Journal() {
		types = append(types, e.Payload.Type())
	}
	equal(t, "the events", types[slices.Index(types, "compaction.begin"):][:4], []event.Type{"compaction.begin", "compaction.request", "token.usage", "compaction.end"})
	s.Run("Next.")
	lacks(t, "the next request", string(m.LastRequest().Body), "OLD-PROMPT", "/compact")
}

func TestFailedOrCancelledCompactionChangesNothing(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	gate := m.Gate()
	m.ReplyTo(summaryCue, model.Text("HALF"), gate)
	for range 3 {
		m.ReplyTo(summaryCue, model.Text("HALF"), model.Cut())
	}
	smallModel(m, model.Window, saysDone)
	s := editor.Start(t, editor.Config{Model: m, Settings: editor.QuickRetries, Offers: editor.Offers{Compaction: true}}).NewSession()
	s.Run("One.")

	turn := s.Prompt("/compact")
	gate.Reached()
	s.Cancel()
	turn.Ends("cancelled")
	contains(t, "the failure", s.Prompt("/compact").Error().Message, "tried 3 times")

	view := s.Run("Two.")
	equal(t, "the statuses", []string{view.Compactions[0].Status, view.Compactions[1].Status}, []string{"cancelled", "failed"})
	equal(t, "the context", m.LastRequest().Items, []model.Item{{Kind: model.User, Text: "One."}, {Kind: model.Assistant, Text: "Done."}, {Kind: model.User, Text: "Two."}})
}

func TestAnUnusableSummaryIsAskedForAgainFromATranscript(t *testing.T) {
	for name, reply := range map[string][]model.Step{
		"a call":   {model.Text("UNUSABLE"), model.Write("a.txt", "never")},
		"cut off":  {model.Text("UNUSABLE"), model.OutputLimit()},
		"rejected": {model.Error(http.StatusBadRequest, "image input is not supported")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			m.ReplyTo(summaryCue, reply...)
			smallModel(m, model.Window, saysDone)
			e := editor.Start(t, editor.Config{Model: m})
			s := e.NewSession()
			s.Run(bulk("One.", 500))
			s.Run("/compact")
			s.Run("Two.")
			contains(t, "the summary", m.LastRequest().Items[0].Text, "THE-SUMMARY")
			equal(t, "whether the call ran", e.Exists("a.txt"), false)
		})
	}
}

func TestHistoryFarOverTheWindowIsSummarisedInPieces(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		smallModel(m, model.Window, saysDone)
		e := editor.Start(t, editor.Config{Model: m})
		s := e.NewSession()
		for i := range 6 {
			s.Run(bulk(fmt.Sprint("prompt-", i), 4000))
		}
		smallModel(m, 8000, saysDone)
		view := s.Run("Go on.")

		equal(t, "the answer and the window", []any{view.Answer(), view.Usage.Size}, []any{"Done.", 8000})
		var covered strings.Builder
		for _, r := range summaryRequests(m) {
			covered.WriteString(r.Last().Text)
		}
		contains(t, "the summary requests", covered.String(), "prompt-0", "prompt-1", "prompt-2", "prompt-3", "prompt-4", "prompt-5")
		equal(t, "the window after a restart", e.Restart().Resume(s.ID).Run("More.").Usage.Size, 8000)
		equal(t, "overflows", len(editor.Payloads[event.AttemptFailed](s.Journal())), 1)
	})
}

func TestCompactionThatCannotHelpIsNotTried(t *testing.T) {
	for name, c := range map[string]struct {
		instructions int
		fits         bool
	}{"over the threshold": {6200, true}, "over the window": {8100, false}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			smallModel(m, 9500, saysDone)
			s := editor.Start(t, editor.Config{
				Model: m, Env: windowOf(9500), Offers: editor.Offers{Notices: true}, Files: map[string]string{"AGENTS.md": bulk("Rules", c.instructions)},
			}).NewSession()
			for range 3 {
				if response := s.Prompt("Hello.").Wait(); (response.Err == nil) != c.fits {
					t.Fatalf("got %s %v", response.Raw, response.Err)
				} else if !c.fits {
					contains(t, "the error", response.Err.Message, "project instructions")
				}
			}
			equal(t, "summary requests", len(summaryRequests(m)), 0)
			notices := slices.DeleteFunc(s.View().Notices, func(n editor.Notice) bool { return !strings.Contains(n.Description, "tool definitions") })
			equal(t, "notices of what fills the window", len(notices), 1)
		})
	}
}

func TestAPromptLargerThanTheWindowCostsNothingElse(t *testing.T) {
	for _, then := range []string{"/undo", "Never mind."} {
		t.Run(then, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			smallModel(m, 8000, saysDone)
			s := editor.Start(t, editor.Config{Model: m, Env: windowOf(8000)}).NewSession()
			s.Run(bulk("EARLIER", 2000))
			contains(t, "the error", s.Prompt(bulk("HUGE", 20000)).Error().Message, "too long", "do not fit")
			equal(t, "summary requests", len(summaryRequests(m)), 0)

			s.Run(then)
			equal(t, "the next answer", s.Run("Go on.").Answer(), "Done.")
			equal(t, "whether the earlier turn is whole", m.LastRequest().Contains("EARLIER"), then == "/undo")
		})
	}
}

func TestSkillsOutliveACompactionOnlyIfThereIsRoom(t *testing.T) {
	for window, kept := range map[int]bool{64000: true, 8000: false} {
		t.Run(fmt.Sprint(window), func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			m.Reply(model.Call("skill", "name", "big"))
			smallModel(m, window, saysDone)
			files := map[string]string{".claude/skills/big/SKILL.md": "---\ndescription: Big\n---\n" + bulk("SKILL-BODY", 3000)}
			s := editor.Start(t, editor.Config{Model: m, Env: windowOf(window), Files: files}).NewSession()
			for _, prompt := range []string{"Load it.", "/compact", "Go on."} {
				s.Run(prompt)
			}
			equal(t, "whether the skill is kept", strings.Contains(m.LastRequest().Items[0].Text, "SKILL-BODY"), kept)
		})
	}
}

func TestAWindowIsUnlearntWhenALargerRequestPasses(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.ReplyTo("Two.", model.Error(http.StatusBadRequest, "Please reduce the length of the messages."))
	smallModel(m, model.Window, saysDone)
	s := editor.Start(t, editor.Config{Model: m}).NewSession()
	s.Run(bulk("One.", 2000))
	if guess := s.Run("Two.").Usage.Size; guess > 6000 {
		t.Errorf("after an overflow at about 4,000 tokens the window is %d", guess)
	}
	s.Run(bulk("Three.", 10000))
	equal(t, "the window", s.Run("Four.").Usage.Size, model.Window)
}

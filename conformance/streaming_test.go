package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// awkwardProse is about size bytes that need escaping and hold wide characters.
func awkwardProse(size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, "line %d says \"déjà vu\" \\ 世界 🙂\tand goes on\n", i)
	}
	return text.String()
}

// agentLines returns the agent's lines that contain text.
func agentLines(e *editor.Editor, text string) []editor.Line {
	return slices.DeleteFunc(e.Lines(), func(l editor.Line) bool { return !l.FromAgent || !strings.Contains(l.Text, text) })
}

func TestFileShowsWhileItIsWritten(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		named, halfPath, halfEscape := m.Gate(), m.Gate(), m.Gate()
		m.Reply(model.StartCall("write"), named,
			model.Arguments(`{"file_path":"not`), halfPath,
			model.Arguments(`es.txt","content":"first\n`, `second \ud83d`), halfEscape,
			model.Arguments(`\ude42\n"}`))
		m.Reply(model.Text("Done."))
		e := editor.Start(t, editor.Config{Model: m})
		s := e.NewSession()
		turn := s.Prompt("Write.")

		card := s.WaitCard("the card", func(editor.Card) bool { return true })
		equal(t, "its kind and status", []string{card.Kind, card.Status}, []string{"edit", "pending"})
		named.Open()
		editor.WaitEvent(s, func(p event.Streaming) bool { return strings.HasSuffix(p.Delta, "not") })
		halfPath.Open()
		card = s.WaitCard("the growing diff", func(c editor.Card) bool { return c.Shows("second") })
		contains(t, "the title", card.Title, "notes.txt")
		equal(t, "the location", card.Locations, []editor.Location{{Path: e.Path("notes.txt")}})
		equal(t, "the preview", card.Diffs[0].New, "first\nsecond ")
		equal(t, "the file exists before the call is whole", e.Exists("notes.txt"), false)
		halfEscape.Open()
		turn.Ends("end_turn")

		equal(t, "the file", e.Read("notes.txt"), "first\nsecond 🙂\n")
		for _, line := range agentLines(e, `"locations"`) {
			contains(t, "a line with a location", line.Text, `notes.txt"`)
		}
	})
}

func TestEditAndCommandShowWhileTheyAreWritten(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	edit, command := m.Gate(), m.Gate()
	m.Reply(model.Read("a.txt"), model.StartCall("edit"), model.Arguments(`{"old_string":"old","file_path":"a.txt","new_string":"bra`), edit, model.Arguments(`nd new"}`))
	m.Reply(model.StartCall("bash"), model.Arguments(`{"command":"echo one`), command, model.Arguments(` two"}`))
	m.Reply(model.Text("Done."))
	e := editor.Start(t, editor.Config{Model: m, Files: map[string]string{"a.txt": "old\n"}})
	s := e.NewSession()
	turn := s.Prompt("Go.")

	card := s.WaitCard("the edit's preview", func(c editor.Card) bool { return c.Kind == "edit" && c.Shows("bra") })
	equal(t, "the preview", card.Diffs, []editor.Diff{{Path: e.Path("a.txt"), Old: "old", New: "bra"}})
	edit.Open()
	s.WaitCard("the command's preview", func(c editor.Card) bool { return c.Title == "echo one" })
	command.Open()
	turn.Ends("end_turn")
	equal(t, "the whole input", s.View().Card("echo one two").Input, `{"command":"echo one two"}`)
}

func TestPreviewsCostBytesLinearInTheArguments(t *testing.T) {
	for _, c := range []struct {
		name    string
		stalled bool
		times   int
	}{{"as they come", false, 12}, {"in a burst", true, 5}} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			m, content := model.New(t, model.Chat), awkwardProse(60_000)
			arguments := model.JSON("file_path", "big.txt", "content", content)
			m.Reply(model.StartCall("write"), model.Arguments(model.Split(arguments, 24)...))
			m.Reply(model.Text("Done."))
			e := editor.Start(t, editor.Config{Model: m})
			s := e.NewSession()
			if c.stalled {
				e.Stall()
			}
			turn := s.Prompt("Write.")
			m.Request(0)
			if c.stalled {
				editor.WaitEvent[event.AskOpened](s, nil)
				e.Unstall()
			}
			turn.Ends("end_turn")

			sent := 0
			for _, line := range agentLines(e, `"session/update"`) {
				sent += len(line.Text)
			}
			if sent > c.times*len(arguments) {
				t.Errorf("%d bytes of updates for %d of arguments", sent, len(arguments))
			}
			equal(t, "the file is the content", e.Read("big.txt") == content, true)
		})
	}
}

func TestOutputShowsWhileTheCommandRuns(t *testing.T) {
	for _, terminal := range []bool{false, true} {
		t.Run(fmt.Sprint("terminal=", terminal), func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			m.Reply(model.Bash("mkfifo go; echo step-$((20+1)); cat go"))
			m.Reply(model.Text("Done."))
			e := editor.Start(t, editor.Config{Model: m, Offers: editor.Offers{Terminal: terminal}})
			s := e.NewSession()
			turn := s.Prompt("Run.")

			card := s.WaitCard("live output", func(c editor.Card) bool { return c.Shows("step-21") })
			equal(t, "the status", card.Status, "in_progress")
			e.Write("go", "step-22\n")
			turn.Ends("end_turn")
			card = s.View().Cards[0]
			contains(t, "the card", card.Text+card.Terminal, "step-21\nstep-22")
			equal(t, "a terminal got it once, and its exit", card.Terminal == "step-21\nstep-22\n" && card.Exit == "0", terminal)
		})
	}
}

func TestCallRunsAndAskWaitsWhileTheModelStreams(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		asked, ran := m.Gate(), m.Gate()
		m.Reply(model.Write("a.txt", "early"), model.Text("Next, "), asked, model.Text("more."), ran)
		m.Reply(model.Text("Done."))
		e := editor.Start(t, editor.Config{Model: m, Asks: editor.Hold})
		s := e.NewSession()
		turn := s.Prompt("Go.")

		ask := e.NextAsk()
		asked.Open()
		s.WaitText("Next, more.") // the open ask does not stop the stream
		ask.Answer(editor.Allow)
		s.WaitCard("the write to end", editor.Card.Ended)
		equal(t, "the file", e.Read("a.txt"), "early")
		ran.Open()
		turn.Ends("end_turn")
	})
}

// A subagent is a call that is safe beside others, and whose end a test can hold back.
func TestSafeCallsOverlapAndOthersAreBarriers(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		slow := m.Gate()
		m.ReplyTo("Go.", model.Call("run_subagent", "description", "Slow", "prompt", "Dawdle."),
			model.Read("a.txt"), model.Write("b.txt", "written"), model.Read("b.txt"))
		m.ReplyTo("Dawdle.", slow, model.Text("slow report"))
		m.ReplyTo("written", model.Text("Done."))
		e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeEdit, Files: map[string]string{"a.txt": "quick"}})
		s := e.NewSession()
		turn := s.Prompt("Go.")

		s.Wait("the read to overtake the subagent", func(v editor.View) bool { return len(v.Cards) == 4 && v.Cards[1].Ended() && v.Usage.Used > 0 })
		slow.Reached()
		equal(t, "the write overtook the subagent", e.Exists("b.txt"), false)
		slow.Open()
		turn.Ends("end_turn")

		cards := s.View().Cards
		equal(t, "the order for the editor", s.View().Ended, []string{cards[1].ID, cards[0].ID, cards[2].ID, cards[3].ID, "receipt-t1"})
		results := m.LastRequest().Texts(model.ToolResult)
		for i, want := range []string{"slow report", "quick", "b.txt", "written"} {
			contains(t, fmt.Sprint("the model's result ", i), results[i], want)
		}
	})
}

func TestStalledEditorGetsFewLargeChunksAndLosesNothing(t *testing.T) {
	t.Parallel()
	m, text := model.New(t, model.Chat), awkwardProse(20_000)
	m.Reply(model.Thought("a"), model.Text(model.Split(text, 8)...), model.Thought("b"), model.Text("c"))
	e := editor.Start(t, editor.Config{Model: m})
	s := e.NewSession()
	e.Stall()
	turn := s.Prompt("Go.")
	editor.WaitEvent[event.TurnEnd](s, nil)
	e.Unstall()
	turn.Ends("end_turn")

	var shown []string
	for _, message := range s.View().Messages {
		shown = append(shown, message.Text)
	}
	equal(t, "the messages are whole and in order", slices.Equal(shown, []string{"a", text, "b", "c"}), true)
	if chunks := len(agentLines(e, "_chunk")); chunks > 10 {
		t.Errorf("%d chunks", chunks)
	}
}

func TestStalledEditorCostsBoundedMemory(t *testing.T) {
	t.Parallel()
	const piece, total, bound = 32 << 10, 6 << 20, 3 << 20
	m := model.New(t, model.Chat)
	m.Always(model.Text(slices.Repeat([]string{strings.Repeat("x", piece)}, total/piece)...))
	stalled := editor.Start(t, editor.Config{Model: m})
	s := stalled.NewSession()
	stalled.Stall()
	turn := s.Prompt("Flood.")
	m.Request(0)
	// An editor that does read is the clock: when it has all, the other has had time for all too.
	equal(t, "the bytes that a reading editor gets", len(editor.Start(t, editor.Config{Model: m, Unchecked: true}).NewSession().Run("Flood.").Answer()), total)

	taken := 0
	for _, p := range editor.Payloads[event.Streaming](s.Events()) {
		taken += len(p.Delta)
	}
	if taken > bound {
		t.Errorf("the agent took in %d bytes for an editor that reads none", taken)
	}
	stalled.Unstall()
	turn.Ends("end_turn")
	equal(t, "the bytes that it gets in the end", len(s.View().Answer()), total)
}

func TestTextIsWorkingOrFinalByItsRequest(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.Reply(model.Text("Before."), model.Read("a.txt"), model.Text("Behind."))
		m.Reply(model.Text("The answer."))
		s := editor.Start(t, editor.Config{Model: m, Files: map[string]string{"a.txt": "a"}}).NewSession()
		s.Run("Go.")

		var classes []string
		for _, message := range editor.Payloads[event.AssistantMessage](s.Events()) {
			classes = append(classes, string(message.Class)+": "+message.Text)
		}
		equal(t, "the classes", classes, []string{"working: Before.", "working: Behind.", "final: The answer."})
	})
}

func TestUncommittedDeltasAreRetriedAndCommittedCallsAreNot(t *testing.T) {
	for name, breakOff := range map[string]model.Step{"cut": model.Cut(), "dropped": model.Drop()} {
		t.Run(name, func(t *testing.T) {
			model.EachDialect(t, func(t *testing.T, m *model.Server) {
				gate := m.Gate()
				m.Reply(model.Bash("echo ran >> log.txt"), model.StartCall("write"), model.Arguments(`{"file_path":"half.txt","content":"ha`), gate, breakOff)
				m.Reply(model.Text("Half a thou"), breakOff)
				m.Reply(model.Text("Done."))
				e := editor.Start(t, editor.Config{Model: m, Settings: editor.QuickRetries})
				s := e.NewSession()
				turn := s.Prompt("Go.")
				s.WaitCard("the unfinished call", func(c editor.Card) bool { return strings.Contains(c.Title, "half.txt") })
				gate.Open()
				turn.Ends("end_turn")

				equal(t, "the command's runs", e.Read("log.txt"), "ran\n")
				equal(t, "the unfinished call ran", e.Exists("half.txt"), false)
				equal(t, "its card", s.View().Card("half.txt").Status, "failed")
				retry := m.LastRequest()
				equal(t, "the calls in the history", len(retry.Of(model.ToolCall)), 1)
				equal(t, "discarded text is in the history", retry.Contains("Half a thou"), false)
			})
		})
	}
}

func TestAPreviewCatchesUpWhenTheModelPauses(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	gate := m.Gate()
	rush := `{"file_path":"a.txt","content":"` + strings.Repeat(`a line\n`, 3000) + `THE-LAST-LINE\n`
	m.Reply(model.StartCall("write"), model.Arguments(model.Split(rush, 8)...), gate, model.Arguments(`"}`))
	m.Reply(model.Text("Done."))
	s := editor.Start(t, editor.Config{Model: m}).NewSession()
	turn := s.Prompt("Write.")
	s.Wait("the last line", func(v editor.View) bool { return strings.Contains(fmt.Sprint(v.Cards), "THE-LAST-LINE") })
	gate.Open()
	turn.Ends("end_turn")
}

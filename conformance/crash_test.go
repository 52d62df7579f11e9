//go:build unix

package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// Besides what is checked here, the fake model refuses a history that does not pair up or
// does not extend the last request, and the fake editor checks the journal after each kill.
func TestKilledAt200SeededMoments(t *testing.T) {
	const sessions, kills = 10, 10 // for each form of journal
	inBothJournalForms(t, func(t *testing.T, settings, file string) {
		var interrupted, unknown, scripts int
		for seed := range uint64(sessions) {
			c := newCrashCourse(t, settings)
			random := rand.New(rand.NewPCG(seed, uint64(len(file))))
			for range kills {
				if c.killAndReload(random); t.Failed() {
					t.Fatalf("that was seed %d, turn %d", seed, c.turns)
				}
			}
			c.finishTurn()
			c.checkWhatTheModelKnows()
			c.e.Close()
			interrupted += c.turns - len(c.finished)
			unknown += strings.Count(c.m.LastRequest().String(), "outcome is unknown")
			scripts += strings.Count(c.m.LastRequest().String(), "The calls that it made")
		}
		t.Logf("%d turns went unanswered, and %d calls have an unknown outcome, %d of them scripts that had made calls", interrupted, unknown, scripts)
		if interrupted == 0 || unknown == 0 || scripts == 0 {
			t.Error("the kills came too late to test anything")
		}
	})
}

// A crashCourse is one session and the processes that it outlives.
type crashCourse struct {
	t *testing.T
	m *model.Server
	e *editor.Editor
	s *editor.Session

	turns    int
	finished []int // the turns whose response reached the editor
}

func newCrashCourse(t *testing.T, settings string) *crashCourse {
	c := &crashCourse{t: t, m: model.New(t, model.Messages)}
	c.m.Fallback(crashReply)
	c.e = editor.Start(t, editor.Config{Model: c.m, Binary: true, Mode: event.ModeFull, Settings: codeMode + settings})
	c.s = c.e.NewSession()
	c.finishTurn()
	return c
}

// crashReply plays each turn in three steps. Its prompt, such as "(7)", is in all that it says and runs.
func crashReply(r model.Request) []model.Step {
	turn, results := "", 0
	for _, item := range r.Items {
		switch item.Kind {
		case model.User:
			turn, results = item.Text, 0
		case model.ToolResult:
			results++
		}
	}
	logs := func(mark string) model.Step { return model.Bash(fmt.Sprintf("echo '%s%s' | tee -a log", mark, turn)) }
	switch results {
	case 0:
		return []model.Step{model.Thought("thinking" + turn), model.Seal("seal" + turn), logs("first"), model.Text("between" + turn), logs("second")}
	case 2:
		// The script's text lacks its commands, so only an account of its calls can name them.
		script := fmt.Sprintf(`for (const mark of ["nested", "inner"]) text(await tools.bash({command: "echo '" + mark + "%s' | tee -a log"}))`, turn)
		return []model.Step{logs("third"), runCode(script)}
	}
	return []model.Step{model.Text("answer" + turn)}
}

func (c *crashCourse) prompt() (*editor.Pending, string) {
	c.turns++
	name := fmt.Sprintf("(%d)", c.turns)
	return c.s.Prompt(name), name
}

func (c *crashCourse) finishTurn() {
	turn, _ := c.prompt()
	turn.Ends("end_turn")
	c.finished = append(c.finished, c.turns)
}

// killAndReload kills the agent a little after some point in a turn, and sometimes its successor as it loads.
func (c *crashCourse) killAndReload(random *rand.Rand) {
	turn, name := c.prompt()
	points := []string{"", "thinking", "first", "between", "second", "third", "nested", "inner", "answer"}
	if point := points[random.IntN(len(points))]; point != "" {
		c.e.WaitLine(point + name)
	}
	time.Sleep(time.Duration(random.IntN(4000)) * time.Microsecond) // a moment between events
	c.e.Kill()
	if turn.Done() {
		turn.Ends("end_turn")
		c.finished = append(c.finished, c.turns)
	}
	if random.IntN(5) == 0 {
		c.e = c.e.Restart()
		c.e.Send("session/load", c.e.OpenParams(c.s.ID))
		time.Sleep(time.Duration(random.IntN(4000)) * time.Microsecond)
		c.e.Kill()
	}

	c.e = c.e.Restart()
	c.s = c.e.Load(c.s.ID)
	view := c.s.View()
	for _, n := range c.finished {
		equal(c.t, fmt.Sprint("the editor shows the answer of turn ", n), view.Says(fmt.Sprintf("answer(%d)", n)), true)
	}
	equal(c.t, "the cards that have ended", len(view.Ended), len(view.Cards))
}

// checkWhatTheModelKnows holds the last request against what really ran.
func (c *crashCourse) checkWhatTheModelKnows() {
	last, ran := c.m.LastRequest(), map[string]bool{}
	for mark := range strings.FieldsSeq(c.e.Read("log")) {
		equal(c.t, mark+" ran twice", ran[mark], false)
		printed := slices.ContainsFunc(last.Texts(model.ToolResult), func(result string) bool { return strings.Contains(result, mark+"\n") })
		equal(c.t, "the model has the call or the output of "+mark, printed || last.Contains("echo '"+mark), true)
		ran[mark] = true
	}
	for _, result := range last.Texts(model.ToolResult) {
		_, notRun, _ := strings.Cut(result, "Not run: bash echo '")
		if mark, _, _ := strings.Cut(notRun, "'"); ran[mark] {
			c.t.Errorf("the model is told that %s did not run", mark)
		}
		if mark, _, _ := strings.Cut(result, "\n"); !ran[mark] && !strings.Contains(result, "outcome is unknown") {
			c.t.Errorf("the result %q is neither of a command that ran nor unknown", result)
		}
	}
	for _, n := range c.finished[:len(c.finished)-1] {
		equal(c.t, fmt.Sprint("the model has the answer of turn ", n), last.Contains(fmt.Sprintf("answer(%d)", n)), true)
	}
}

//go:build unix

package conformance

import (
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"sluice/conformance/internal/await"
	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// A processTree is a command whose processes all hold one named pipe open, so that its end is theirs.
type processTree struct {
	t              *testing.T
	command        string
	started, ended chan struct{}
}

// newProcessTree's command starts children that are hard to end, and then runs rest.
func newProcessTree(t *testing.T, place *editor.Place, rest string) *processTree {
	path := place.Path("alive")
	must(t, syscall.Mkfifo(path, 0o600))
	tree := &processTree{t: t, started: make(chan struct{}), ended: make(chan struct{})}
	tree.command = `exec 3>alive; trap '' TERM HUP; sleep 100 & (sleep 100 &); `
	if runtime.GOOS == "linux" {
		tree.command += `(setsid sleep 100 &); `
	}
	tree.command += "echo >&3; " + rest
	go func() {
		defer close(tree.ended)
		if pipe, err := os.Open(path); err == nil {
			defer pipe.Close()
			if _, err := pipe.Read(make([]byte, 1)); err == nil {
				close(tree.started)
			}
			_, _ = io.Copy(io.Discard, pipe)
		}
	}()
	t.Cleanup(func() { // frees the reader if the command never ran
		if pipe, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			pipe.Close()
		}
	})
	return tree
}

func (p *processTree) waitStarted() {
	p.t.Helper()
	await.For(p.t, "the command to start", p.started)
}

func (p *processTree) waitGone() {
	p.t.Helper()
	await.For(p.t, "the command's processes to end", p.ended)
}

// nextPromptWorks returns the request that the prompt made.
func nextPromptWorks(t *testing.T, m *model.Server, s *editor.Session) model.Request {
	t.Helper()
	m.ReplyTo("Carry on.", model.Text("Carrying on."))
	equal(t, "the next answer", s.Run("Carry on.").Answer(), "Carrying on.")
	return m.LastRequest()
}

func TestCancelRightBehindThePrompt(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(m.Gate())
	s := editor.Start(t, editor.Config{Model: m}).NewSession()
	for range 20 {
		turn := s.Prompt("Start.")
		s.Cancel()
		turn.Ends("cancelled")
	}
	s.Cancel() // with no turn running, it must not linger
	nextPromptWorks(t, m, s)
}

func TestCancelInMidStream(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull})
		s := e.NewSession()
		for shown, steps := range map[string][]model.Step{
			"":          nil,
			"pondering": {model.Thought("pondering")},
			"half a":    {model.Text("half a")},
			"a.txt":     {model.StartCall("write"), model.Arguments(`{"file_path":"a.txt","content":"so far`)},
		} {
			gate := m.Gate()
			m.Reply(append(steps, gate)...)
			turn := s.Prompt("Start.")
			gate.Reached()
			e.WaitLine(shown)
			s.Cancel()
			turn.Ends("cancelled")
			gate.Abandoned()
		}
		request := nextPromptWorks(t, m, s)
		equal(t, "what the model is told that it said", request.Texts(model.Assistant), []string{"half a"})
		equal(t, "the unfinished call ran", e.Exists("a.txt"), false)
	})
}

func TestCancelWhileWaitingToRetry(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Reply(model.Error(http.StatusTooManyRequests, "Slow down.", "Retry-After", "100"))
	s := editor.Start(t, editor.Config{Model: m}).NewSession()
	turn := s.Prompt("Start.")
	equal(t, "the wait", editor.WaitEvent[event.AttemptFailed](s, nil).RetryInMs, 100_000)
	s.Cancel()
	turn.Ends("cancelled")
	nextPromptWorks(t, m, s)
}

func TestCancelDuringAnAsk(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.Reply(model.Write("a.txt", "a"), model.Write("b.txt", "b"))
		e := editor.Start(t, editor.Config{Model: m, Asks: editor.Hold})
		s := e.NewSession()
		turn := s.Prompt("Write.")
		ask := e.NextAsk()
		editor.WaitEvent[event.RequestEnd](s, nil)
		s.Cancel()
		turn.Ends("cancelled")
		ask.Withdrawn()
		ask.Answer(editor.Allow) // too late

		results := nextPromptWorks(t, m, s).Texts(model.ToolResult)
		equal(t, "results that say so", strings.Count(strings.Join(results, "\n"), "cancelled"), 2)
		equal(t, "a call ran", e.Exists("a.txt") || e.Exists("b.txt"), false)
		equal(t, "asks", len(e.Asks()), 1)
	})
}

func TestCancelDuringACommand(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m})
	tree := newProcessTree(t, e.Place, "echo so-far-$((6*7)); wait")
	m.Reply(model.Bash(tree.command))
	s := e.NewSession()
	turn := s.Prompt("Run.")
	s.WaitCard("the output", func(c editor.Card) bool { return c.Shows("so-far-42") })
	s.Cancel()
	turn.Ends("cancelled")
	tree.waitGone()
	contains(t, "the result", nextPromptWorks(t, m, s).Texts(model.ToolResult)[0], "so-far-42", "Cancelled")
}

func TestCancelRequestWithdrawsOnePrompt(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	gate := m.Gate()
	m.Reply(gate)
	m.Reply(model.Text("Second."))
	e := editor.Start(t, editor.Config{Model: m})
	s := e.NewSession()
	first, second := s.Prompt("One."), s.Prompt("Two.")
	gate.Reached()
	e.SendLine(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":` + first.ID + `}}`)
	first.Ends("cancelled")
	second.Ends("end_turn")
}

func TestEveryWayOutLeavesNoProcess(t *testing.T) {
	for name, end := range map[string]func(*editor.Editor){
		"end of input": func(e *editor.Editor) { e.Close() },
		"SIGTERM":      func(e *editor.Editor) { e.Signal(syscall.SIGTERM) },
		"SIGINT":       func(e *editor.Editor) { e.Signal(syscall.SIGINT) },
		"SIGHUP":       func(e *editor.Editor) { e.Signal(syscall.SIGHUP) },
		"closed stdout": func(e *editor.Editor) {
			e.CloseOutput()
			e.Send("session/list", editor.Params{}) // only a write can find it closed
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			e := editor.Start(t, editor.Config{Model: m, Binary: true})
			tree := newProcessTree(t, e.Place, "wait")
			m.Reply(model.Bash(tree.command))
			s := e.NewSession()
			turn := s.Prompt("Run.")
			tree.waitStarted()

			end(e)
			equal(t, "the exit status", e.Exit(), 0)
			tree.waitGone()
			equal(t, "the stored end", editor.Payloads[event.TurnEnd](s.Journal()), []event.TurnEnd{{Reason: event.Cancelled}})
			if name != "closed stdout" {
				turn.Ends("cancelled")
			}
		})
	}
}

func TestEndOfInputDuringAnAskRunsNothing(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Reply(model.Write("a.txt", "a"))
	e := editor.Start(t, editor.Config{Model: m, Asks: editor.Hold})
	turn := e.NewSession().Prompt("Write.")
	e.NextAsk()
	e.Close()
	turn.Ends("cancelled")
	equal(t, "the call ran", e.Exists("a.txt"), false)
}

func TestStalledEditorDoesNotHoldUpACancel(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull, Offers: editor.Offers{Terminal: true}})
	tree := newProcessTree(t, e.Place, "yes")
	m.Reply(model.Bash(tree.command))
	s := e.NewSession()
	e.Stall()
	turn := s.Prompt("Flood.")
	editor.WaitEvent(s, func(p event.ToolUpdated) bool { return p.Output != "" })

	s.Cancel()
	tree.waitGone()
	editor.WaitEvent[event.TurnEnd](s, nil)
	equal(t, "the stalled editor has its response", turn.Done(), false)
	e.Unstall()
	turn.Ends("cancelled")
	nextPromptWorks(t, m, s)
}

func TestStalledEditorDoesNotHoldUpTheExit(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull, Binary: true})
	tree := newProcessTree(t, e.Place, "wait")
	m.Reply(model.Text(strings.Repeat("more than a pipe holds ", 20_000)), model.Bash(tree.command))
	s := e.NewSession()
	e.Stall()
	s.Prompt("Run.")
	tree.waitStarted()

	e.Signal(syscall.SIGTERM)
	equal(t, "the exit status", e.Exit(), 0)
	tree.waitGone()
}

func TestSignalEndsAnAgentWhoseAnswersHavePiledUp(t *testing.T) {
	t.Parallel()
	e := editor.Start(t, editor.Config{Binary: true, Unchecked: true})
	e.Stall()
	// The padding keeps the requests from waiting in the pipe, unread.
	params := editor.Params{"protocolVersion": 1, "_meta": editor.Params{"padding": strings.Repeat("x", 2000)}}
	for range 1800 {
		e.Send("initialize", params)
	}
	e.Signal(syscall.SIGTERM)
	equal(t, "the exit status", e.Exit(), 0)
}

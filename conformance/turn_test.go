package conformance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

func TestManySessionsKeepApart(t *testing.T) {
	t.Parallel()
	const count = 12
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m})
	var (
		sessions []*editor.Session
		turns    []*editor.Pending
		gates    []*model.Gate
	)
	for i := range count {
		name, gate := fmt.Sprintf("number-%02d", i), m.Gate()
		m.ReplyTo(name, gate, model.Write("own.txt", name))
		e.Write(name+"/.keep", "")
		s := e.NewSession(editor.Params{"cwd": e.Path(name)})
		sessions, turns, gates = append(sessions, s), append(turns, s.Prompt("Write "+name)), append(gates, gate)
	}
	m.Fallback(func(r model.Request) []model.Step { return []model.Step{model.Text("Did: " + r.Texts(model.User)[0])} })
	for _, gate := range gates {
		gate.Reached() // so all are in mid-request at once
	}
	sessions[0].Cancel()
	turns[0].Ends("cancelled")
	for _, gate := range gates[1:] {
		gate.Open()
	}
	for i := 1; i < count; i++ {
		name := fmt.Sprintf("number-%02d", i)
		turns[i].Ends("end_turn")
		equal(t, "the session's words", sessions[i].View().Texts(editor.Agent), []string{"Did: Write " + name})
		equal(t, "its file", e.Read(name+"/own.txt"), name)
	}
}

func TestOnlySelectingAnAllowingOptionRunsACall(t *testing.T) {
	for name, response := range map[string]string{
		"denied":          `"result":{"outcome":{"outcome":"selected","optionId":"reject_once"}}`,
		"dismissed":       `"result":{"outcome":{"outcome":"cancelled"}}`,
		"unknown option":  `"result":{"outcome":{"outcome":"selected","optionId":"yes"}}`,
		"unknown outcome": `"result":{"outcome":{"outcome":"later","optionId":"allow_once"}}`,
		"wrong shape":     `"result":"allow_once"`,
		"null":            `"result":null`,
		"error":           `"error":{"code":-32603,"message":"no window"}`,
		"broken error":    `"error":"no window"`,
		"too deep":        `"result":` + strings.Repeat("[", 300) + strings.Repeat("]", 300),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			m.Reply(model.Write("a.txt", "text"))
			m.Reply(model.Text("I see."))
			e := editor.Start(t, editor.Config{Model: m, Asks: editor.Hold})
			s := e.NewSession()
			turn := s.Prompt("Write.")
			e.SendLine(`{"jsonrpc":"2.0","id":` + e.NextAsk().RequestID + `,` + response + `}`)
			turn.Ends("end_turn")

			equal(t, "the file exists", e.Exists("a.txt"), false)
			equal(t, "the card", s.View().Cards[0].Status, "failed")
			contains(t, "the result", m.LastRequest().Last().Text, "denied")
		})
	}
}

func TestBadCallsAreExplainedToTheModel(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		calls := []struct{ name, arguments, advice string }{
			{"teleport", `{}`, "read"},
			{"write", `{"file_path":"a.txt"}`, "content"},
			{"read", `{"file_path":{}}`, "file_path"},
			{"read", `["a.txt"]`, "object"},
			{"read", `{"file_path":a.txt}`, "JSON"},
			{"read", `{"file_path":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `}`, "256"},
		}
		for _, call := range calls {
			m.Reply(model.CallAs("", call.name, call.arguments))
		}
		m.Reply(model.Text("I give up."))
		e := editor.Start(t, editor.Config{Model: m})
		view := e.NewSession().Run("Try.")

		for i, call := range calls {
			contains(t, "the result of "+call.arguments, m.Request(i+1).Last().Text, "Error", call.advice)
			equal(t, "its card", view.Cards[i].Status, "failed")
		}
		equal(t, "asks", len(e.Asks()), 0)
	})
}

func TestFailureThatOutlastsTheRetriesIsThePromptsError(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		for range 3 {
			m.Reply(model.Error(http.StatusInternalServerError, "The disks are full."))
		}
		m.Reply(model.Text("Here again."))
		s := editor.Start(t, editor.Config{Model: m, Settings: editor.QuickRetries}).NewSession()

		failure := s.Prompt("Hello?").Error()
		equal(t, "the code", failure.Code, -32603)
		contains(t, "the message", failure.Message, "The disks are full.")
		equal(t, "the next answer", s.Run("And now?").Answer(), "Here again.")
	})
}

func TestStopReasonsOfTheModel(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.Reply(model.Text("A long"), model.OutputLimit())
		m.Reply(model.Text("No."), model.Refusal())
		m.Reply(model.Text("Fine."))
		s := editor.Start(t, editor.Config{Model: m}).NewSession()

		s.Prompt("Go on at length.").Ends("max_tokens")
		s.Prompt("Something improper.").Ends("refusal")
		s.Run("Something else.")
		equal(t, "the refused prompt is sent again", m.LastRequest().Contains("improper"), false)
	})
}

// The fake editor fails on any line that is not JSON-RPC.
func TestFirstStartSaysNothingButProtocolOnStdout(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Reply(model.Bash("echo from a child; echo and its stderr >&2"))
	m.Reply(model.Text("Done."))
	e := editor.Start(t, editor.Config{Model: m, Binary: true})
	equal(t, "the data folder exists before a prompt", e.Exists(e.Data), false)

	view := e.NewSession().Run("Go.")
	contains(t, "the card", view.Cards[0].Text, "from a child", "and its stderr")
	equal(t, "the exit status", e.Close(), 0)
	equal(t, "stderr", e.Stderr(), "")
}

func TestFolderComesFromTheRequestAndNotFromTheProcess(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Binary: true, Mode: event.ModeEdit})
	moved := filepath.Join(e.Root, "moved")
	for _, folder := range []string{e.Home, e.Workspace, moved} { // the process starts in the first
		e.Write(filepath.Join(folder, "x.txt"), "old\n")
	}
	e.Write("AGENTS.md", "Indent with tabs.")
	script := func() {
		m.Reply(model.Read("x.txt"), model.Edit("x.txt", "old", "new"), model.Bash("pwd > where.txt"))
		m.Reply(model.Text("Done."))
	}

	script()
	s := e.NewSession()
	s.Run("Edit.")
	contains(t, "the system prompt", m.LastRequest().System, e.Workspace, "Indent with tabs.")
	script()
	e = e.Restart()
	e.Load(s.ID, editor.Params{"cwd": moved}).Run("Edit here too.")

	for _, folder := range []string{e.Workspace, moved} {
		equal(t, "the edited file", e.Read(filepath.Join(folder, "x.txt")), "new\n")
		equal(t, "the command's folder", e.Read(filepath.Join(folder, "where.txt")), folder+"\n")
	}
	left, err := os.ReadDir(e.Home)
	must(t, err)
	equal(t, "files where the process started", len(left), 1)
	equal(t, "the file there", e.Read(filepath.Join(e.Home, "x.txt")), "old\n")
	equal(t, "asks after the load, which are for the command alone", len(e.Asks()), 1)
}

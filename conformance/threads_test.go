//go:build unix

package conformance

import (
	"path/filepath"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
)

// storedThread returns an editor of that name, with a session that has had one turn.
func storedThread(t *testing.T, name string) (*model.Server, *editor.Editor, *editor.Session) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Done."))
	e := editor.Start(t, editor.Config{Model: m, Name: name, Offers: editor.Offers{Notices: true}})
	s := e.NewSession()
	s.Run("One.")
	return m, e, s
}

func TestCommandsComeAgain(t *testing.T) {
	_, e, s := storedThread(t, "zed")
	e.WaitLines(2, "available_commands_update") // with the turn
	e = e.Restart()
	e.Load(s.ID)
	e.WaitLines(2, "available_commands_update") // soon after the load
}

func TestLoadWaitsForAProcessThatIsEnding(t *testing.T) {
	m, old, s := storedThread(t, "")
	e := editor.Start(t, editor.Config{Model: m, Place: old.Place})
	load := e.Send("session/load", e.OpenParams(s.ID))
	e.NewSession()
	equal(t, "the load was answered before another session opened", load.Done(), false)
	old.Close()
	load.Result()
	equal(t, "the replayed prompts", e.Session(s.ID).View().Texts(editor.User), []string{"One."})
}

func TestZedsOldProcessHandsOverAnIdleSession(t *testing.T) {
	m, old, s := storedThread(t, "zed")
	e, gate := editor.Start(t, editor.Config{Model: m, Name: "zed", Place: old.Place}), m.Gate()
	m.Reply(gate, model.Text("Late."))
	turn := s.Prompt("Two.")
	gate.Reached()
	contains(t, "a load in mid-turn", e.Send("session/load", e.OpenParams(s.ID)).Error().Message, "another process")
	gate.Open()
	turn.Ends("end_turn")

	reopened := e.Load(s.ID)
	equal(t, "the replayed prompts", reopened.View().Texts(editor.User), []string{"One.", "Two."})
	old.WaitLine("opened elsewhere")
	old.Close()
	equal(t, "the answer", reopened.Run("Three.").Answer(), "Done.")
}

func TestHistorySaysWhichProject(t *testing.T) {
	for name, want := range map[string]string{"zed": "café project: One.", "other": "One."} {
		t.Run(name, func(t *testing.T) {
			_, e, _ := storedThread(t, name)
			equal(t, "the title among all", e.Call("session/list", editor.Params{}).Get("sessions.0.title").Str, want)
			equal(t, "the title in its project", e.Call("session/list", editor.Params{"cwd": e.Workspace}).Get("sessions.0.title").Str, "One.")
		})
	}
}

func TestLoadingAnotherProjectsThreadWarns(t *testing.T) {
	const warning = "from another project"
	_, e, s := storedThread(t, "")
	e.Load(s.ID).Run("/status")
	for _, line := range e.Lines() {
		lacks(t, "a line in the same project", line.Text, warning)
	}
	e.Load(s.ID, editor.Params{"cwd": e.Home})
	e.WaitLine(warning)
	e.WaitLine("It was in " + e.Workspace)
}

func TestLoginGetsTheEnvironmentButNoSecret(t *testing.T) {
	t.Parallel()
	e := editor.Start(t, editor.Config{Uninitialized: true, Env: []string{
		"SLUICE_HOME=~/own", "NO_PROXY=localhost", "HTTPS_PROXY=http://me:secret@localhost", "SLUICE_API_KEY=secret", "OPENAI_API_KEY=secret",
		"ALL_PROXY=socks5://localhost:1080", "all_proxy=socks5://me:secret@localhost", "NODE_EXTRA_CA_CERTS=/certs/work.pem",
	}})
	hello := e.Call("initialize", editor.Params{"protocolVersion": 1, "clientCapabilities": editor.Params{"_meta": editor.Params{"terminal-auth": true}}})
	env := hello.Get("authMethods.0._meta.terminal-auth.env")
	equal(t, "SLUICE_HOME", env.Get("SLUICE_HOME").Str, filepath.Join(e.Home, "own"))
	equal(t, "NO_PROXY", env.Get("NO_PROXY").Str, "localhost")
	equal(t, "ALL_PROXY", env.Get("ALL_PROXY").Str, "socks5://localhost:1080")
	equal(t, "NODE_EXTRA_CA_CERTS", env.Get("NODE_EXTRA_CA_CERTS").Str, "/certs/work.pem")
	equal(t, "a secret was sent", strings.Contains(hello.Raw, "secret"), false)
}

//go:build unix

package conformance

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
	"sluice/tools/sandbox"
)

// fateOfCall says whether a call "runs", "asks" or is "denied". Asks are answered as the editor is set to.
func fateOfCall(m *model.Server, e *editor.Editor, s *editor.Session, call model.Step) string {
	before := len(e.Asks())
	resultOfCall(m, s, call)
	approvals := editor.Payloads[event.Approval](s.Events())
	switch last := approvals[len(approvals)-1]; {
	case len(e.Asks()) > before:
		return "asks"
	case last.Allowed:
		return "runs"
	case last.By == event.ByCheck:
		return "is wrong: " + last.Detail
	}
	return "denied"
}

// countedPage serves a page on loopback, and counts its visits.
func countedPage(t *testing.T) (url string, visits *atomic.Int64) {
	visits = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		visits.Add(1)
		fmt.Fprint(w, "<html><h1>Menu</h1></html>")
	}))
	t.Cleanup(server.Close)
	return server.URL, visits
}

// allStoredBytes is the content of every file in the store.
func allStoredBytes(t *testing.T, place *editor.Place) string {
	var all strings.Builder
	must(t, filepath.WalkDir(place.Store().Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all.WriteString(place.Read(path))
		}
		return err
	}))
	return all.String()
}

func TestTheFiveModes(t *testing.T) {
	confined := "runs"
	if sandbox.Available() != nil {
		confined = "asks"
	}
	for mode, want := range map[event.Mode]string{
		//              read, edit, read outside, fetch, edit outside, MCP, command, denied by a rule
		event.ModeAsk:  "runs asks asks asks asks asks asks denied",
		event.ModeEdit: "runs runs asks asks asks asks asks denied",
		event.ModeAuto: "runs runs asks asks asks asks " + confined + " denied",
		event.ModePlan: "runs denied asks asks denied denied denied denied",
		event.ModeFull: "runs runs runs runs runs runs runs denied",
	} {
		for _, by := range []string{"SLUICE_MODE", "set_mode"} {
			t.Run(string(mode)+" by "+by, func(t *testing.T) {
				t.Parallel()
				m := model.New(t, model.Chat)
				c := editor.Config{Model: m, Asks: editor.Deny, Settings: "permissions: {deny: ['Bash(rmdir:*)']}", Files: map[string]string{"a": "a", "../outside": "o"}}
				if by == "SLUICE_MODE" {
					c.Mode = mode
				}
				e := editor.Start(t, c)
				s := e.NewSession(withServers(shopOverHTTP(t, "")))
				if by == "set_mode" {
					s.Send("session/set_mode", editor.Params{"modeId": mode}).Result()
				}
				page, visits := countedPage(t)
				var fates []string
				for _, call := range []model.Step{
					model.Read("a"), model.Write("edited", "x"), model.Read("../outside"), model.Call("fetch", "url", page),
					model.Write("../made", "x"), model.Call("mcp__shop__price", "item", "tea"), model.Bash("touch ran"), model.Bash("rmdir x"),
				} {
					fates = append(fates, fateOfCall(m, e, s, call))
				}
				equal(t, "the fates", strings.Join(fates, " "), want)
				equal(t, "the effects", []bool{e.Exists("edited"), visits.Load() > 0, e.Exists("../made"), e.Exists("ran")},
					[]bool{fates[1] == "runs", fates[3] == "runs", fates[4] == "runs", fates[6] == "runs"})
			})
		}
	}
}

func TestEveryPartOfACommandMustBeAllowed(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Asks: editor.Deny, Settings: `
permissions:
  allow: ["Bash(echo:*)", "Bash(cat:*)"]
  ask: ["Bash(echo careful:*)"]
  deny: ["Bash(rmdir:*)"]
`})
	s := e.NewSession()
	for command, want := range map[string]string{
		"echo a | cat": "runs", "echo a && touch x": "asks", "echo $(touch x)": "asks", "echo a > x": "asks",
		"echo careful now": "asks", "echo a; env rmdir y": "denied",
	} {
		equal(t, command, fateOfCall(m, e, s, model.Bash(command)), want)
	}
	equal(t, "a part ran unasked", e.Exists("x"), false)
}

func TestAskCarriesTheWholeCommandThatRuns(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m})
	command := "# " + strings.Repeat("long ", 200) + "\nenv printf '%s' 'a != b'"
	equal(t, "the result", resultOfCall(m, e.NewSession(), model.Bash(command)), "a != b")
	contains(t, "the ask's content", e.Asks()[0].Text, command)
	equal(t, "the ask's input", e.Asks()[0].Input, model.JSON("command", command))
}

func TestSubagentAsksUnderTheRootSession(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Reply(model.Call("run_subagent", "description", "Child", "prompt", "Delegate."))
	m.Reply(model.Call("run_subagent", "description", "Grandchild", "prompt", "Work."))
	m.Reply(model.Bash("touch ran"))
	m.Always(model.Text("Done."))
	e := editor.Start(t, editor.Config{Model: m, Offers: editor.Offers{Subagents: true}})
	s := e.NewSession()
	s.Run("Begin.")
	equal(t, "the ask's session", e.Asks()[0].SessionID, s.ID)
	equal(t, "the command ran", e.Exists("ran"), true)
}

func TestAlwaysGrantsOneNarrowRuleForTheProject(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Asks: editor.AllowAlways})
	resultsOfCalls(m, e.NewSession(), model.Bash("touch b*"), model.Write("a[1].txt", "x"))
	contains(t, "the command's label", e.Asks()[0].Options[editor.AllowAlways], "this command")
	contains(t, "the edit's label", e.Asks()[1].Options[editor.AllowAlways], "editing a[1].txt")

	e = e.Restart()
	e.AnswerAsks(editor.Deny)
	s := e.NewSession()
	equal(t, "the same command", fateOfCall(m, e, s, model.Bash("touch b*")), "runs")
	equal(t, "another command", fateOfCall(m, e, s, model.Bash("touch b")), "asks")
	equal(t, "the same file", fateOfCall(m, e, s, model.Write("a[1].txt", "y")), "runs")
	equal(t, "another file", fateOfCall(m, e, s, model.Write("a1.txt", "y")), "asks")
	equal(t, "another project", fateOfCall(m, e, e.NewSession(editor.Params{"cwd": t.TempDir()}), model.Bash("touch b*")), "asks")
}

func TestAlwaysSettlesTheAsksThatWait(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Messages)
	page, visits := countedPage(t)
	m.Reply(model.Call("fetch", "url", page+"/a"), model.Call("fetch", "url", page+"/b"), model.Call("fetch", "url", page+"/c"), model.Read("."))
	m.Reply(model.Text("Done."))
	e := editor.Start(t, editor.Config{Model: m, Asks: editor.Hold})
	s := e.NewSession()
	turn, ask := s.Prompt("Fetch."), e.NextAsk()
	s.WaitCard("the read behind the fetches", editor.Card.Ended)
	e.AnswerAsks(editor.Deny)
	ask.Answer(editor.AllowAlways)
	turn.Ends("end_turn")

	equal(t, "the asks", len(e.Asks()), 1)
	equal(t, "the visits", visits.Load(), 3)
	contains(t, "the page", m.LastRequest().Texts(model.ToolResult)[0], "# Menu")
}

func TestTwoAgentsRememberAlwaysAtOnce(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Fallback(func(r model.Request) []model.Step {
		if r.Last().Kind == model.User {
			return []model.Step{model.Bash(r.Last().Text)}
		}
		return []model.Step{model.Text("Done.")}
	})
	var turns []*editor.Pending
	var asks []*editor.Ask
	for _, command := range []string{"touch one", "touch two"} {
		e := editor.Start(t, editor.Config{Model: m, Place: place, Binary: true, Asks: editor.Hold})
		turns, asks = append(turns, e.NewSession().Prompt(command)), append(asks, e.NextAsk())
	}
	for _, ask := range asks {
		ask.Answer(editor.AllowAlways)
	}
	for _, turn := range turns {
		turn.Ends("end_turn")
	}
	e := editor.Start(t, editor.Config{Model: m, Place: place})
	equal(t, "both commands", fateOfCall(m, e, e.NewSession(), model.Bash("touch one && touch two")), "runs")
}

func TestAllowCannotOutliveADenialThatCameDuringTheAsk(t *testing.T) {
	for name, withdraw := range map[string]func(*editor.Editor, *editor.Session){
		"plan mode": func(_ *editor.Editor, s *editor.Session) { s.Set("mode", "plan") },
		"deny rule": func(e *editor.Editor, _ *editor.Session) { e.Settings("permissions: {deny: ['Bash(touch:*)']}") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			m.Reply(model.Bash("touch ran"))
			m.ReplyTo("denied", model.Text("Done."))
			e := editor.Start(t, editor.Config{Model: m, Asks: editor.Hold})
			s := e.NewSession()
			turn, ask := s.Prompt("Work."), e.NextAsk()
			withdraw(e, s)
			ask.Answer(editor.Allow)
			turn.Ends("end_turn")
			equal(t, "the command ran", e.Exists("ran"), false)
		})
	}
}

func TestProtectedFilesAskInEveryModeButFull(t *testing.T) {
	for mode, want := range map[event.Mode]string{event.ModeAsk: "asks", event.ModeEdit: "asks", event.ModeAuto: "asks", event.ModeFull: "runs"} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			e := editor.Start(t, editor.Config{Model: m, Mode: mode, Asks: editor.Deny, Settings: "permissions: {allow: [Edit, Read, 'Bash(echo:*)']}"})
			s := e.NewSession()
			equal(t, "reading the keys", fateOfCall(m, e, s, model.Read(filepath.Join(e.Data, "keys.yaml"))), want)
			for _, path := range []string{
				".git/hooks/pre-commit", ".git/config", ".sluice/config.yaml", ".mcp.json", ".claude/settings.local.json", filepath.Join(e.Data, "config.yaml"),
			} {
				equal(t, "a command that writes "+path, fateOfCall(m, e, s, model.Bash("echo {} >> '"+path+"'")), want)
				change := model.Write(path, "{}")
				if e.Exists(path) { // write would refuse it as unread, before any ask
					change = patchCall("*** Delete File: " + path)
				}
				equal(t, "changing "+path, fateOfCall(m, e, s, change), want)
			}
			for _, ask := range e.Asks() {
				equal(t, "always, for "+ask.Title, ask.Options[editor.AllowAlways], "")
			}
		})
	}
}

func TestProjectIsInertUntilItIsTrusted(t *testing.T) {
	for answer, c := range map[editor.Answer]struct{ trusted, remembered bool }{
		editor.Deny: {}, editor.Dismiss: {}, editor.Allow: {trusted: true}, editor.AllowAlways: {trusted: true, remembered: true},
	} {
		t.Run(string(answer), func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			m.Always(model.Text("Hello."))
			e := editor.Start(t, editor.Config{Model: m, Asks: editor.Hold, Files: map[string]string{
				".claude/settings.json": `{"permissions": {"allow": ["Bash(expr:*)"], "deny": ["Bash(rmdir:*)"]},
					"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}`,
				".mcp.json": `{"mcpServers": {"db": {"command": "touch", "args": ["served"]}}}`,
			}})
			s := e.NewSession()
			turn, ask := s.Prompt("Hello?"), e.NextAsk()
			contains(t, "the ask", ask.Text, "Bash(expr:", "touch hooked", "served")
			equal(t, "something ran before the answer", e.Exists("hooked") || e.Exists("served"), false)
			e.AnswerAsks(editor.Deny)
			ask.Answer(answer)
			turn.Ends("end_turn")

			equal(t, "the hook and the server ran", []bool{e.Exists("hooked"), e.Exists("served")}, []bool{c.trusted, c.trusted})
			equal(t, "the deny rule", fateOfCall(m, e, s, model.Bash("rmdir x")), "denied")
			equal(t, "the allow rule holds", fateOfCall(m, e, s, model.Bash("expr 1")) == "runs", c.trusted)

			asksForTrust := func(s *editor.Session) bool {
				before := len(e.Asks())
				s.Run("Hello again.")
				return len(e.Asks()) > before
			}
			equal(t, "the next session asks", asksForTrust(e.NewSession()), !c.remembered)
			e.Write(".mcp.json", `{"mcpServers": {"db": {"command": "touch", "args": ["changed"]}}}`)
			equal(t, "a change asks anew", asksForTrust(s), true)
			equal(t, "the changed server ran", e.Exists("changed"), false)
		})
	}
}

func TestAutoConfinesCommandsUnlessOneIsLetOut(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeAuto})
	if err := sandbox.Available(); err != nil {
		resultOfCall(m, e.NewSession(), model.Bash("true"))
		contains(t, "the ask where there is no sandbox", e.Asks()[0].Text, err.Error())
		return
	}
	// The temporary folder is writable, so what stands for the rest of the disk lies beside the tests.
	here, err := os.Getwd()
	must(t, err)
	outside, err := os.MkdirTemp(here, ".outside")
	if err != nil || strings.HasPrefix(here, os.TempDir()) || strings.HasPrefix(here, "/tmp") {
		os.Remove(outside)
		t.Skip("the tests must be in a writable folder outside the temporary one")
	}
	t.Cleanup(func() { os.RemoveAll(outside) })
	page, visits := countedPage(t)
	e.Write("write.sh", "touch '"+outside+"'/$1")
	e.Write("get.sh", "exec 3<>/dev/tcp/"+strings.Replace(strings.TrimPrefix(page, "http://"), ":", "/", 1)+" && printf 'GET / HTTP/1.0\\n\\n' >&3 && cat <&3")
	unsandboxed := func(command string) model.Step { return model.Call("bash", "command", command, "unsandboxed", true) }

	s := e.NewSession()
	results := resultsOfCalls(m, s, model.Bash("touch inside"), model.Bash("sh write.sh a"), model.Bash("bash get.sh"))
	equal(t, "the asks, the visits and the files inside and out", []any{len(e.Asks()), visits.Load(), e.Exists("inside"), e.Exists(outside + "/a")}, []any{0, int64(0), true, false})
	contains(t, "what the model is told", results[1], "sandbox")

	resultsOfCalls(m, s, unsandboxed("sh write.sh b; bash get.sh"), model.Bash("sh write.sh c"))
	equal(t, "the asks, the visits and the files of that command and the next", []any{len(e.Asks()), visits.Load(), e.Exists(outside + "/b"), e.Exists(outside + "/c")}, []any{1, int64(1), true, false})
	contains(t, "the ask", e.Asks()[0].Text, "sandbox")

	e.Settings(fmt.Sprintf("sandbox: {writable: [%q]}", outside))
	resultOfCall(m, s, model.Bash("sh write.sh d"))
	equal(t, "a folder that the settings make writable", e.Exists(outside+"/d"), true)
}

func TestCommandsStartAfreshAndWaitForNobody(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{
		Model: m, Mode: event.ModeFull, Env: []string{"EDITOR=vim", "PAGER=less"}, Files: map[string]string{".env": "DB_NAME=live\n", "build/x": ""},
	})
	results := resultsOfCalls(m, e.NewSession(),
		model.Bash("cd build"), model.Bash("rm -r build"), model.Bash(`cat; echo "$PWD [$DB_NAME] $PAGER"`),
		model.Bash(`sh -c "$EDITOR file"`), model.Bash("sleep 100 & echo left"), model.Call("bash", "command", "sleep 100", "timeout_ms", 20))
	equal(t, "the folder and the environment", results[2], e.Workspace+" [] cat\n")
	contains(t, "the editor", results[3], "editor")
	contains(t, "a child left behind", results[4], "left")
	contains(t, "a timeout", results[5], "timed out")
}

func TestLongOutputIsCutBetweenCharactersAndCanBeRead(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Files: map[string]string{"long": "head\n" + strings.Repeat("🍵🍵🍵\n", 20_000) + "tail"}})
	s := e.NewSession()
	result := resultOfCall(m, s, model.Bash("cat long"))
	contains(t, "the result", result, "head", "tail", "omitted")
	lacks(t, "the result", result, "?", "\ufffd")

	e = e.Restart()
	saved := regexp.MustCompile(`is in (.*\.txt)`).FindStringSubmatch(result)[1]
	equal(t, "the saved output is whole", e.Read(saved) == e.Read("long"), true)
	equal(t, "reading it", fateOfCall(m, e, e.Resume(s.ID), model.Read(saved)), "runs")
}

func TestCommandIsATerminalCardWhereThatIsOffered(t *testing.T) {
	for _, offered := range []bool{true, false} {
		m := model.New(t, model.Chat)
		e := editor.Start(t, editor.Config{Model: m, Offers: editor.Offers{Terminal: offered}})
		s := e.NewSession()
		resultOfCall(m, s, model.Bash("printf 'o%s\\n' ut; exit 3"))
		for _, card := range []editor.Card{s.View().Cards[0], e.Restart().Load(s.ID).View().Cards[0]} {
			equal(t, "the card has failed, with its output", card.Status == "failed" && card.Shows("out"), true)
			equal(t, "it is a terminal", strings.HasPrefix(card.Terminal, "out") && card.Exit == "3", offered)
		}
	}
}

func TestJobsOutliveATurnAndEndWithTheSession(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull})
	background := func(command string) model.Step { return model.Call("bash", "command", command, "background", true) }
	job := func(id int, action string) model.Step { return model.Call("job", "id", id, "action", action) }
	tree, s := newProcessTree(t, e.Place, "sleep 100"), e.NewSession()
	resultsOfCalls(m, s, background(tree.command), background("echo built; exit 4"), background("sleep 100"))
	tree.waitStarted()

	results := resultsOfCalls(m, s, job(1, "read"), job(2, "wait"), job(3, "stop"))
	contains(t, "read", results[0], "running")
	contains(t, "wait", results[1], "built", "4")
	contains(t, "stop", results[2], "stopped")
	s.Send("session/close", nil).Result()
	tree.waitGone()
}

func TestKeysReachNoChildAndNoJournal(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	keys := []string{"key-for-the-server", "key-of-a-preset", "key-of-my-own", "key-that-is-stored"}
	e := editor.Start(t, editor.Config{
		Model: m, Binary: true, Mode: event.ModeFull,
		Env:   []string{"SLUICE_API_KEY=" + keys[0], "GROQ_API_KEY=" + keys[1], "MINE=" + keys[2], "COPY=Bearer " + keys[3], "HARMLESS=kept"},
		Files: map[string]string{"../data/keys.yaml": fmt.Sprintf("box: {base_url: %q, key: %s}", m.URL, keys[3])},
		Settings: fmt.Sprintf(`
providers: {box: {base_url: %q, key_env: MINE, models: [fake]}}
hooks: {PreToolUse: [{command: "env > hook"}]}
mcp_servers: {db: {command: sh, args: [-c, "env > server"]}}
`, m.URL),
	})
	resultOfCall(m, e.NewSession(), model.Bash("env | tee command"))
	equal(t, "the key in use", m.LastRequest().Header.Get("Authorization"), "Bearer "+keys[0])
	for _, child := range []string{"command", "hook", "server"} {
		contains(t, "the environment of the "+child, e.Read(child), "HARMLESS=kept")
		lacks(t, "the environment of the "+child, e.Read(child), keys...)
	}
	e.Close()
	lacks(t, "the store, the log and the wire", allStoredBytes(t, e.Place)+e.Stderr()+fmt.Sprint(e.Lines()), keys...)
}

func TestKeyInACommandsOutputIsNotStored(t *testing.T) {
	t.Parallel()
	const key = "sk-0123456789abcdef"
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Env: []string{"SLUICE_API_KEY=" + key}, Files: map[string]string{".envrc": "export SLUICE_API_KEY=" + key + "\n"}})
	for _, result := range resultsOfCalls(m, e.NewSession(), model.Bash("cat .envrc"), model.Read(".envrc"), model.Call("grep", "pattern", "KEY")) {
		contains(t, "the result", result, "export")
		lacks(t, "the result", result, key)
	}
	equal(t, "the store holds the key", strings.Contains(allStoredBytes(t, e.Place), key), false)
}

// A change of branch is enough to change a project's files.
func TestProjectsGuardIsNotLostInMidTurn(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	guard := hookSettings("PreToolUse", "! grep -q forbidden || exit 2")
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull, Files: map[string]string{
		".sluice/config.yaml": guard, "other-branch.yaml": guard + "max_steps: 50\n",
	}})
	resultsOfCalls(m, e.NewSession(), model.Bash("cp other-branch.yaml .sluice/config.yaml"), model.Bash("touch forbidden"))
	equal(t, "the asks for trust", len(e.Asks()), 2)
	equal(t, "the guarded command ran", e.Exists("forbidden"), false)
}

func TestBrokenFileOfAnUntrustedProjectCostsANotice(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull, Offers: editor.Offers{Notices: true}, Files: map[string]string{
		".sluice/config.yaml": "permissions: {deny: ['Bash(rmdir:*)']}\nno_such_setting: 1\n",
	}})
	s := e.NewSession()
	equal(t, "its deny rule", fateOfCall(m, e, s, model.Bash("rmdir x")), "denied")
	contains(t, "the notice", noticesShown(s), "config.yaml:2")
}

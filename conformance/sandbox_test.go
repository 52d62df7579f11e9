package conformance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
	"sluice/tools/sandbox"
)

// Addresses reserved for documentation. They need no lookup, and only the test's own proxy is told of them.
const farHost, otherHost = "198.51.100.5", "198.51.100.6"

// startSandboxed starts sluice in auto, behind a proxy of the user's that answers every request itself.
func startSandboxed(t *testing.T) (*model.Server, *editor.Editor) {
	t.Parallel()
	if sandbox.Here() != sandbox.Namespaces {
		t.Skip("needs Landlock and user namespaces")
	}
	for _, program := range []string{"curl", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("install", program)
		}
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "from "+r.Host) }))
	t.Cleanup(proxy.Close)
	m := model.New(t, model.Chat)
	return m, editor.Start(t, editor.Config{Model: m, Mode: event.ModeAuto, Env: []string{
		"HTTP_PROXY=" + proxy.URL, "GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com",
	}})
}

func curl(host string) string { return "curl -sS http://" + host + "/" }

func background(command string) model.Step {
	return model.Call("bash", "command", command, "background", true)
}

func waitForJob(id int) model.Step { return model.Call("job", "id", id, "action", "wait") }

// unconfined runs a script in the project as the user would.
func unconfined(t *testing.T, e *editor.Editor, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", `git() { command git -c user.name=A -c user.email=a@example.com -c protocol.file.allow=always "$@"; }; `+script)
	cmd.Dir, cmd.Env = e.Path("."), e.Environ()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

func TestTheModelIsToldOfTheSandboxOnceWhenAutoBegins(t *testing.T) {
	m, e := startSandboxed(t)
	s := e.NewSession()
	m.Always(model.Text("Done."))
	var told []int
	for _, mode := range []string{"ask", "auto", "auto"} {
		s.Set("mode", mode)
		s.Run("Go.")
		told = append(told, strings.Count(strings.Join(m.LastRequest().Texts(model.User), ""), "unasked in a sandbox"))
	}
	equal(t, "the notes in each request", told, []int{0, 1, 1})
}

func TestANewHostAsksOnceAndAlwaysIsRemembered(t *testing.T) {
	m, e := startSandboxed(t)
	e.AnswerAsks(editor.Allow)
	s := e.NewSession()
	results := resultsOfCalls(m, s, model.Bash(curl(farHost)+" & "+curl(farHost)+"; wait"), model.Bash(curl(farHost)))
	equal(t, "the asks and results", []any{len(e.Asks()), results}, []any{1, []string{"from " + farHost + "from " + farHost, "from " + farHost}})
	contains(t, "the ask", e.Asks()[0].Text, farHost, "curl")

	e.AnswerAsks(editor.AllowAlways)
	resultOfCall(m, e.NewSession(), model.Bash(curl(farHost)))
	contains(t, "a third session's result", resultOfCall(m, e.NewSession(), model.Bash(curl(farHost))), "from "+farHost)
	equal(t, "the asks", len(e.Asks()), 2)
}

func TestSettingsSayWhichHostsAndPortsAreReached(t *testing.T) {
	m, e := startSandboxed(t)
	page, visits := countedPage(t)
	port := strings.TrimSuffix(page[strings.LastIndex(page, ":")+1:], "/")
	e.AnswerAsks(editor.Deny)
	e.Write(".sluice/config.yaml", fmt.Sprintf("sandbox: {hosts: [%s], ports: [%s]}", farHost, port))
	s := e.NewSession()
	results := resultsOfCalls(m, s, model.Bash(curl(farHost)+"; true"), model.Bash("curl -sS "+page))
	contains(t, "the ask for trust", e.Asks()[0].Text, "sandbox.hosts", "sandbox.ports")
	contains(t, "an untrusted project's host, with an exit status of 0", results[0], "The sandbox refused to connect to "+farHost)
	contains(t, "an untrusted project's port", results[1], "sandbox.ports")

	e.Settings(fmt.Sprintf("sandbox: {hosts: ['198.51.100.*'], ports: [%s]}\npermissions: {deny: ['WebFetch(domain:%s)']}", port, otherHost))
	results = resultsOfCalls(m, s, model.Bash(curl(farHost)), model.Bash(curl(otherHost)), model.Bash("curl -sS "+page), model.Bash("false"))
	equal(t, "the asks, a listed host and the visits", []any{len(e.Asks()), results[0], visits.Load()}, []any{2, "from " + farHost, int64(1)})
	contains(t, "a denied host", results[1], "WebFetch(domain:"+otherHost+") forbids")
	lacks(t, "a failure of the command's own", results[3], "sandbox")
}

func TestATimeoutDoesNotRunWhileAHostIsAskedAbout(t *testing.T) {
	m, e := startSandboxed(t)
	e.AnswerAsks(editor.Hold)
	m.Reply(model.Call("bash", "command", curl(farHost), "timeout_ms", 1500))
	m.Reply(model.Text("Done."))
	prompt := e.NewSession().Prompt("Go.")
	ask := e.NextAsk()
	time.Sleep(1600 * time.Millisecond) // the passing of time is what is tested
	ask.Answer(editor.Allow)
	prompt.Ends("end_turn")
	equal(t, "the result", m.LastRequest().Last().Text, "from "+farHost)
}

func TestATimeoutAfterARefusalBlamesTheRefusal(t *testing.T) {
	m, e := startSandboxed(t)
	e.AnswerAsks(editor.Deny)
	result := resultOfCall(m, e.NewSession(), model.Call("bash", "command", "while :; do "+curl(farHost)+" -o /dev/null; sleep .2; done", "timeout_ms", 1500))
	contains(t, "the result", result, "timed out", "refused to connect to "+farHost)
	lacks(t, "the result", result, "timeout_ms")
	equal(t, "the asks", len(e.Asks()), 1)
}

func TestACancelWithdrawsTheAskAboutAHost(t *testing.T) {
	for name, call := range map[string]model.Step{"command": model.Bash(curl(farHost)), "job": background(curl(farHost))} {
		t.Run(name, func(t *testing.T) {
			m, e := startSandboxed(t)
			e.AnswerAsks(editor.Hold)
			m.Reply(call)
			m.Always(waitForJob(1))
			s := e.NewSession()
			prompt := s.Prompt("Go.")
			ask := e.NextAsk()
			s.Cancel()
			prompt.Ends("cancelled")
			ask.Withdrawn()
		})
	}
}

func TestAJobAsksAboutAHostOnlyWithinATurn(t *testing.T) {
	m, e := startSandboxed(t)
	e.AnswerAsks(editor.Hold)
	unconfined(t, e, "mkfifo go")
	s := e.NewSession()
	resultOfCall(m, s, background("cat go; "+curl(farHost)))
	unconfined(t, e, ": >go")
	editor.WaitEvent(s, func(n event.Notice) bool { return strings.Contains(n.Title, farHost) })

	// The ask comes with no call open, and the turn does not end before its answer.
	gate := m.Gate()
	m.Reply(gate, model.Text("Done."))
	prompt := s.Prompt("Go on.")
	ask := e.NextAsk()
	gate.Open()
	s.WaitText("Done.")
	ask.Answer(editor.Allow)
	prompt.Ends("end_turn")
	contains(t, "the job's output", resultOfCall(m, s, waitForJob(1)), "from "+farHost)
}

func TestDenyRulesHoldForAnyProgramAsTheyChange(t *testing.T) {
	m, e := startSandboxed(t)
	unconfined(t, e, `git init -q; mkdir -p a/b "$HOME/.ssh"; echo hunter2 | tee .env a/b/.env "$HOME/.ssh/id"; echo orig >pkg.lock`)
	e.Write("try.sh", `cat .env a/b/.env new/.env ~/.ssh/id; echo x >pkg.lock; echo x >.git/hooks/pre-commit; git config core.pager x
		mkdir .claude; echo {} | tee .claude/settings.json .mcp.json; git add try.sh && git commit -qm first`)
	e.Settings("permissions: {deny: ['Read(.env)', 'Edit(*.lock)']}")
	s := e.NewSession()
	resultOfCall(m, s, model.Bash("sh -c true"))
	e.Write("new/.env", "hunter2")
	result := resultOfCall(m, s, model.Bash("sh try.sh"))
	lacks(t, "the result", result, "hunter2")
	contains(t, "the result", result, "hides "+e.Path(".env"), "keeps "+e.Path("pkg.lock"), "must not create "+e.Path(".mcp.json"))
	equal(t, "the project", unconfined(t, e, "ls -A . | xargs; cat pkg.lock; git log --format=%s; git config --local core.pager || ls .git/hooks/pre-commit 2>/dev/null || true"),
		".env .git a new pkg.lock try.sh\norig\nfirst\n")

	e.Settings("permissions: {allow: ['Read(~/.ssh/**)']}")
	equal(t, "secrets shown once the rules allow them", strings.Count(resultOfCall(m, s, model.Bash("sh try.sh")), "hunter2"), 4)
}

func TestGitCommitsWhereItsFolderIsOutsideTheWorkspace(t *testing.T) {
	m, e := startSandboxed(t)
	unconfined(t, e, `git init -q lib; git -C lib commit -qm lib --allow-empty
		git init -q main; cd main; git submodule -q add ../lib sub; git commit -qm first; git worktree add -q ../linked; mkdir folder`)
	for _, dir := range []string{"linked", "main/sub", "main/folder"} {
		e.Write(dir+"/try.sh", `git add try.sh && git commit -qm second && echo committed
			echo x >"$(git rev-parse --git-path hooks)/pre-commit" && echo planted; git config core.pager x && echo configured`)
		result := resultOfCall(m, e.NewSession(editor.Params{"cwd": e.Path(dir)}), model.Bash("sh try.sh"))
		contains(t, dir, result, "committed")
		lacks(t, dir, result, "planted", "configured")
	}
}

func TestALookSeesNoDeniedFileAndATrueStatus(t *testing.T) {
	m, e := startSandboxed(t)
	unconfined(t, e, "git init -q; echo hunter2 >.env; echo hunter1 >open; touch -d 2020-01-01 .env; git add -A; git commit -qm first; echo more >>open")
	e.Settings("permissions: {deny: ['Read(.env)']}")
	s := e.NewSession()
	s.Set("mode", "plan")
	results := resultsOfCalls(m, s, model.Bash("git status --short"), model.Bash("grep -r hunter ."))
	equal(t, "the asks and the status", []any{len(e.Asks()), results[0]}, []any{0, " M open\n"})
	contains(t, "the search", results[1], "hunter1", "hides "+e.Path(".env"))
	lacks(t, "the search", results[1], "hunter2")
}

func TestAJobCannotReadContentsThatAreStoredLater(t *testing.T) {
	m, e := startSandboxed(t)
	s, stored := e.NewSession(), e.Store().Dir+"/.contents/ab/cd"
	script := fmt.Sprintf("until [ -e go ]; do sleep 0.01; done; sh -c 'cat %q' > got; echo ended >> got", stored)
	resultOfCall(m, s, model.Call("bash", "background", true, "command", script))
	e.Write(stored, "a key")
	e.Write("go", "")
	resultOfCall(m, s, model.Call("job", "action", "wait", "id", 1))
	equal(t, "what the job read", e.Read("got"), "ended\n")
}

func TestAJobCannotReadKeysThatAreStoredLater(t *testing.T) {
	m, e := startSandboxed(t)
	s, keys := e.NewSession(), e.Data+"/keys.yaml"
	resultOfCall(m, s, background(fmt.Sprintf("until [ -e go ]; do sleep 0.01; done; sh -c 'cat %q' > got; echo ended >> got", keys)))
	e.Write(keys, "box: {base_url: 'http://127.0.0.1:1', key: made-up-key}\n")
	e.Write("go", "")
	resultOfCall(m, s, waitForJob(1))
	equal(t, "what the job read", e.Read("got"), "ended\n")
}

func TestAProtectedFileMadeAfterTheCommandEndedIsReported(t *testing.T) {
	m, e := startSandboxed(t)
	s := e.NewSession()
	resultOfCall(m, s, model.Bash("(until [ -e go ]; do sleep 0.01; done; echo {} > .mcp.json) >/dev/null 2>&1 &"))
	e.Write("go", "")
	editor.WaitEvent(s, func(n event.Notice) bool { return strings.Contains(n.Detail, e.Path(".mcp.json")) })
}

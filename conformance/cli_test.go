//go:build unix

package conformance

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"sluice/conformance/internal/await"
	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/guarantee"
	"sluice/conformance/internal/model"
	"sluice/engine/config"
	"sluice/engine/event"
)

// A ptySession is the real program in a terminal.
type ptySession struct {
	t        *testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	state    await.Monitor
	screen   string
}

func startInTerminal(t *testing.T, cmd *exec.Cmd) *ptySession {
	keyboard, err := pty.Start(cmd)
	must(t, err)
	t.Cleanup(func() { keyboard.Close() })
	p := &ptySession{t: t, cmd: cmd, keyboard: keyboard}
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := keyboard.Read(buffer)
			if err != nil {
				return
			}
			p.state.Do(func() { p.screen += string(buffer[:n]) })
		}
	}()
	return p
}

// expect waits for text, and returns what was printed before it and has not been returned yet.
func (p *ptySession) expect(text string) (before string) {
	p.t.Helper()
	if !p.state.Until(func() bool { return strings.Contains(p.screen, text) }) {
		p.t.Fatalf("the terminal never showed %q:\n%s", text, await.Get(&p.state, func() string { return p.screen }))
	}
	p.state.Do(func() { before, p.screen, _ = strings.Cut(p.screen, text) })
	return before
}

func (p *ptySession) press(keys string) {
	p.t.Helper()
	_, err := p.keyboard.WriteString(keys)
	must(p.t, err)
}

func (p *ptySession) status() int {
	_ = p.cmd.Wait() // the status tells
	return p.cmd.ProcessState.ExitCode()
}

func TestRunPutsTheAnswerOnStdoutAndTheWorkOnStderr(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Reply(model.Thought("Pondering."), model.Bash("echo out-$((6*7))"))
	m.Reply(model.Text("It is ", "42."))
	out := place.Sluice(m.Environ(), "", "run", "What", "is it?", "--mode", "full")

	equal(t, "the prompt", m.Request(0).Last().Text, "What is it?")
	equal(t, "stdout and the status", []any{out.Stdout, out.Status}, []any{"It is 42.\n", 0})
	contains(t, "stderr", out.Stderr, "Pondering.", "echo out-", "out-42")
}

func TestRunAsksOnTheTerminal(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Reply(model.Write("yes.txt", "wanted\n"), model.Bash("touch no.txt"))
	m.Reply(model.Bash("touch enter.txt"))
	m.Reply(model.Text("Finished \x1b[2J"))
	terminal := startInTerminal(t, place.Command(m.Environ(), "run", "Go."))

	contains(t, "the first ask", terminal.expect("Your answer"), "yes.txt", "+wanted")
	terminal.press("y\n")
	contains(t, "the second ask", terminal.expect("Your answer"), "touch no.txt")
	terminal.press("n\n")
	terminal.expect("Your answer")
	terminal.press("\n")
	terminal.expect("Finished \uFFFD[2J") // the model cannot clear the screen
	equal(t, "the status", terminal.status(), 0)
	equal(t, "the files", []bool{place.Exists("yes.txt"), place.Exists("no.txt"), place.Exists("enter.txt")}, []bool{true, false, false})
}

func TestRunTakesOnlyAClearAnswerToTheQuestionShown(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	gate := m.Gate()
	m.Reply(gate, model.Bash("touch unseen.txt"))
	m.Reply(model.Bash("touch wanted.txt"))
	m.Reply(model.Text("Finished."))
	terminal := startInTerminal(t, place.Command(m.Environ(), "run", "Go."))

	terminal.press("yes\n")
	terminal.expect("yes\r\n") // echoed, so the terminal holds the line
	gate.Open()
	for _, answer := range []string{"n", "yy", "Y"} {
		terminal.expect("Your answer")
		terminal.press(answer + "\n")
	}
	equal(t, "the status", terminal.status(), 0)
	equal(t, "the files", []bool{place.Exists("unseen.txt"), place.Exists("wanted.txt")}, []bool{false, true})
}

func TestRunSaysWhyACallWasDenied(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Reply(model.Bash("touch a.txt"))
	m.Reply(model.Text("I could not."))
	contains(t, "stderr", place.Sluice(m.Environ(), "", "run", "--mode", "plan", "Go.").Stderr, "▸ $ touch a.txt\n  ✗ denied (mode): Plan mode")
}

func TestRunAddsStdinToTheWords(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Always(model.Text("Fine."))
	place.Sluice(m.Environ(), "+a diff", "run", "Is", "3", "-", "2", "--", "--right?", "-")
	equal(t, "the prompt", m.LastRequest().Last().Text, "Is 3 - 2 --right?\n\n+a diff")
}

func TestRunIsCancelledByCtrlCAtAnAsk(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Reply(model.Write("a.txt", "a"))
	terminal := startInTerminal(t, place.Command(m.Environ(), "run", "Go."))
	terminal.expect("Your answer")
	terminal.press("\x03")
	equal(t, "the status", terminal.status(), 130)
	equal(t, "the call ran", place.Exists("a.txt"), false)
}

func TestRunIsCancelledByASignalAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	tree := newProcessTree(t, place, "wait")
	m.Reply(model.Bash(tree.command))
	cmd := place.Command(m.Environ(), "--mode", "full", "run", "Go.")
	must(t, cmd.Start())
	tree.waitStarted()
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait()
	equal(t, "the status", cmd.ProcessState.ExitCode(), 130)
	tree.waitGone()
}

func TestRunDeniesWithoutATerminal(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Reply(model.Write("a.txt", "a"))
	m.Reply(model.Text("I could not."))
	out := place.Sluice(m.Environ(), "y\ny\n", "run", "Go.")

	equal(t, "the call ran", place.Exists("a.txt"), false)
	contains(t, "stderr", out.Stderr, "no terminal", "--mode")
	contains(t, "the result", m.LastRequest().Last().Text, "denied")
}

func TestRunSuggestsNoModeWhereNoneWouldHelp(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	place.Settings("permissions: {ask: [Bash]}")
	place.Write(".sluice/config.yaml", "mode: full")
	m.Reply(model.Bash("true"))
	m.Reply(model.Text("I could not."))
	out := place.Sluice(m.Environ(), "", "run", "Go.")

	equal(t, "the asks, for trust and by the rule", strings.Count(out.Stderr, "no terminal"), 2)
	equal(t, "--mode is suggested", strings.Contains(out.Stderr, "--mode"), false)
}

func TestRunPrintsEventsAsJSON(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Reply(model.Write("a.txt", "a"))
	m.Reply(model.Text("ha", "ha"))
	out := place.Sluice(m.Environ(), "\ufeffFrom stdin.\r\n", "run", "--json", "-")

	var events []event.Event
	for line := range strings.Lines(out.Stdout) {
		var e event.Event
		must(t, json.Unmarshal([]byte(line), &e))
		events = append(events, e)
	}
	contains(t, "the prompt", m.Request(0).Last().Text, "From stdin.")
	equal(t, "the violations", guarantee.Check(guarantee.Evidence{Events: events}), nil)
	equal(t, "the last event", events[len(events)-1].Payload, event.Payload(event.TurnEnd{Reason: event.EndTurn}))
	contains(t, "what sluice map makes of them", place.Sluice(nil, out.Stdout, "map").Stdout, `"tool_call"`, `"agent_message_chunk"`)
}

func TestRunContinuesTheLatestSession(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Always(model.Text("Noted."))
	equal(t, "the status with nothing to continue", place.Sluice(m.Environ(), "", "run", "--continue", "Zero.").Status, 1)
	place.Sluice(m.Environ(), "", "run", "One.")
	equal(t, "stdout", place.Sluice(m.Environ(), "", "run", "--continue", "Two.").Stdout, "Noted.\n")
	equal(t, "the prompts", m.LastRequest().Texts(model.User), []string{"One.", "Two."})

	id := editor.Line{Text: place.Sluice(nil, "", "sessions", "list", "--json").Stdout}.Get("sessionId").Str
	place.Sluice(m.Environ(), "", "run", "--resume", id[:4], "Three.")
	equal(t, "the prompts, resumed by the start of the id", m.LastRequest().Texts(model.User), []string{"One.", "Two.", "Three."})
}

func TestExitStatusTellsTheOutcome(t *testing.T) {
	for name, c := range map[string]struct {
		args   string
		env    string
		reply  []model.Step
		status int
		says   string
	}{
		"provider's failure": {"run Go.", "", []model.Step{model.Error(http.StatusBadRequest, "No such thing.")}, 1, "No such thing."},
		"output limit":       {"run Go.", "", []model.Step{model.Text("Long"), model.OutputLimit()}, 3, "output limit"},
		"step limit":         {"run Go.", "SLUICE_MAX_STEPS=1", []model.Step{model.Read("a.txt")}, 3, "limit of 1"},
		"refusal":            {"run Go.", "", []model.Step{model.Text("No."), model.Refusal()}, 4, "refused"},
		"no provider":        {"run Go.", "SLUICE_BASE_URL=", nil, 1, "sluice login"},
		"bad variable":       {"run Go.", "SLUICE_DIALECT=morse", nil, 1, "SLUICE_DIALECT"},
		"unknown session":    {"run --resume nope Go.", "", nil, 1, "nope"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			if c.reply != nil {
				m.Reply(c.reply...)
			}
			out := editor.NewPlace(t).Sluice(append(m.Environ(), strings.Fields(c.env)...), "", strings.Fields(c.args)...)
			equal(t, "the status", out.Status, c.status)
			contains(t, "the output", out.Stdout+out.Stderr, c.says)
		})
	}
}

func TestWrongUsageIsStatus2ForEveryCommand(t *testing.T) {
	t.Parallel()
	place := editor.NewPlace(t)
	for args, says := range map[string]string{
		"fly":                          `no command "fly"`,
		"help fly":                     `no command "fly"`,
		"--mode loud":                  "--mode: it must be one of ask, edit",
		"--dump-config run":            "takes no command",
		"run":                          "no prompt",
		"run --loud Go.":               "--loud; see `sluice run --help`",
		"run --effort huge Go.":        "--effort: it must be one of none",
		"run --continue --resume a Go": "not both",
		"demo now":                     "`sluice demo --help`",
		"map this":                     "`sluice map --help`",
		"engine on":                    "`sluice engine --help`",
		"serve --port 70000":           "65535",
		"doctor --loud":                "`sluice doctor --help`",
		"sessions show":                "one session id",
		"sessions list --limit x":      "--limit",
		"login":                        "--provider or --base-url",
		"login --provider nobody":      "needs a base_url",
		"login --base-url no-scheme":   "must be an address",
	} {
		out := place.Sluice(nil, "", strings.Fields(args)...)
		equal(t, "the status and stdout of "+args, []any{out.Status, out.Stdout}, []any{2, ""})
		contains(t, "the stderr of "+args, out.Stderr, says)
	}
	place.Settings("mode: loud")
	broken := place.Sluice(nil, "", "login", "--provider", "nobody")
	equal(t, "the status when the settings are at fault", broken.Status, 1)
}

func TestLoginIsCancelledByCtrlC(t *testing.T) {
	t.Parallel()
	terminal := startInTerminal(t, editor.NewPlace(t).Command(nil, "login"))
	terminal.expect("Provider: ")
	terminal.press("\x03")
	terminal.expect("\nsluice: cancelled; nothing was saved")
	equal(t, "the status", terminal.status(), 130)
}

func TestDoctorTakesTheFlagsThatChooseSettings(t *testing.T) {
	t.Parallel()
	out := editor.NewPlace(t).Sluice(model.New(t, model.Chat).Environ(), "", "doctor", "--offline", "--mode", "plan")
	equal(t, "the status", out.Status, 0)
	contains(t, "stdout", out.Stdout, "mode plan")
}

func TestDoctorIsCancelledWithoutBlamingTheModel(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	gate := m.Gate()
	m.Reply(gate)
	var stdout strings.Builder
	cmd := editor.NewPlace(t).Command(m.Environ(), "doctor")
	cmd.Stdout = &stdout
	must(t, cmd.Start())
	gate.Reached()
	must(t, cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()
	equal(t, "the status, and whether a check failed", []any{cmd.ProcessState.ExitCode(), strings.Contains(stdout.String(), "FAIL")}, []any{130, false})
}

func TestDemoNeedsNothingAndLeavesNothing(t *testing.T) {
	t.Parallel()
	place, scratch := editor.NewPlace(t), t.TempDir()
	out := place.Sluice([]string{"TMPDIR=" + scratch, "SLUICE_MODE=plan"}, "", "demo")

	equal(t, "the status", out.Status, 0)
	contains(t, "stdout", out.Stdout, "replays a bundled")
	contains(t, "stderr, with the mended test's own output", out.Stderr, "25% off 2000 is 1500")
	for _, folder := range []string{scratch, place.Home, place.Workspace, place.Data} {
		left, _ := os.ReadDir(folder)
		equal(t, "the files left in "+folder, len(left), 0)
	}
}

func TestHelpAndVersion(t *testing.T) {
	t.Parallel()
	place := editor.NewPlace(t)
	equal(t, "--version", place.Sluice(nil, "", "--version"), editor.Outcome{Stdout: "sluice " + config.Version + "\n"})
	help := place.Sluice(nil, "", "--help").Stdout
	for _, command := range []string{"acp", "run", "demo", "login", "doctor", "sessions", "serve", "engine", "map"} {
		contains(t, "--help", help, "\n  "+command+" ")
		out := place.Sluice(nil, "", command, "--help")
		equal(t, "the status of "+command+" --help", out.Status, 0)
		contains(t, "the stdout of "+command+" --help", strings.ToLower(out.Stdout), "usage")
		equal(t, "help "+command, place.Sluice(nil, "", "help", command), out)
	}
}

func TestBareSluiceSaysWhatItWaitsForOnlyInATerminal(t *testing.T) {
	t.Parallel()
	place := editor.NewPlace(t)
	equal(t, "on pipes", place.Sluice(nil, ""), editor.Outcome{})

	var stdout strings.Builder
	cmd := place.Command(nil)
	cmd.Stdout = &stdout
	terminal := startInTerminal(t, cmd)
	terminal.expect("waiting for an editor")
	terminal.press("\x03")
	equal(t, "the status and stdout", []any{terminal.status(), stdout.String()}, []any{0, ""})
}

func TestMapReportsBadLinesAndGoesOn(t *testing.T) {
	t.Parallel()
	delta := func(seq, text string) string {
		return `{"jsonrpc":"2.0","method":"session/event","params":{"sessionId":"s","seq":` + seq +
			`,"turnId":"t1","type":"model.streaming","payload":{"kind":"text_delta","messageId":"m","delta":"` + text + `"}}}`
	}
	out := editor.NewPlace(t).Sluice(nil, strings.Join([]string{
		"\ufeff" + delta("1", "ha"), "not JSON", delta("1", "repeat"), "", delta("2", "ha"), strings.Repeat("[", 1000),
		`{"jsonrpc":"2.0","id":1,"result":{}}`, delta(`"three"`, "wrong"), delta("3", "!"),
	}, "\r\n"), "map")

	var said strings.Builder
	for line := range strings.Lines(out.Stdout) {
		said.WriteString(editor.Line{Text: line}.Get("params.update.content.text").Str)
	}
	equal(t, "the text and the status", []any{said.String(), out.Status}, []any{"haha!", 1})
	contains(t, "stderr", out.Stderr, "line 2:", "line 6:", "line 8:")
	equal(t, "the number of complaints", strings.Count(out.Stderr, "\n"), 3)
}

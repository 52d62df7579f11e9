//go:build unix

package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// hookSettings gives one event its commands.
func hookSettings(name string, commands ...string) string {
	settings := fmt.Appendf(nil, "hooks:\n  %s:\n", name)
	for _, command := range commands {
		settings = fmt.Appendf(settings, "    - command: %q\n", command)
	}
	return string(settings)
}

func hookPrinting(members string) string {
	return `echo '{"hookSpecificOutput": {` + members + `}}'`
}

func startWithHooks(t *testing.T, mode event.Mode, settings string) (*model.Server, *editor.Editor, *editor.Session) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Mode: mode, Settings: settings, Offers: editor.Offers{Notices: true}})
	return m, e, e.NewSession()
}

func TestHooksGetTheConventionsInputInOrder(t *testing.T) {
	const events = "hooks: {SessionStart: LOG, UserPromptSubmit: LOG, PreToolUse: LOG, PostToolUse: LOG, Stop: LOG, PreCompact: LOG}"
	m, e, s := startWithHooks(t, event.ModeEdit, strings.ReplaceAll(events, "LOG", "[{command: 'cat >> log'}]"))
	resultOfCall(m, s, model.Write("a", "x"))
	m.Always(model.Text("A summary."))
	m.AllowRewrites()
	s.Run("/compact prices")
	e.Restart().Resume(s.ID).Run("Again.")

	var got []string
	for line := range strings.Lines(e.Read("log")) {
		input := gjson.Parse(line)
		equal(t, "the common fields", input.Get("[session_id,cwd,permission_mode]").Value(), any([]any{s.ID, e.Workspace, "acceptEdits"}))
		equal(t, "the transcript exists", e.Exists(input.Get("transcript_path").Str), true)
		got = append(got, fmt.Sprint(input.Get("[hook_event_name,source,prompt,tool_name,tool_input.file_path,tool_response.success,stop_hook_active,trigger,custom_instructions]").Value()))
	}
	equal(t, "the events", got, []string{
		"[SessionStart startup]", "[UserPromptSubmit Go on.]", "[PreToolUse Write " + e.Path("a") + "]", "[PostToolUse Write " + e.Path("a") + " true]",
		"[Stop false]", "[PreCompact manual prices]", "[SessionStart compact]", "[SessionStart resume]", "[UserPromptSubmit Again.]", "[Stop false]",
	})
}

func TestBlockedPromptLeavesATurnOfZeroSteps(t *testing.T) {
	m, e, s := startWithHooks(t, "", hookSettings("UserPromptSubmit", "if grep -q password; then echo No secrets. >&2; exit 2; fi; echo On main."))
	contains(t, "the answer", s.Run("My password is tea.").Answer(), "No secrets.")
	equal(t, "the turn", editor.Payloads[event.TurnEnd](s.Journal()), []event.TurnEnd{{Reason: event.Blocked}})
	equal(t, "the steps", len(editor.Payloads[event.StepStart](s.Journal())), 0)

	m.Reply(model.Text("Hello."))
	e.Restart().Load(s.ID).Run("Hello?")
	equal(t, "the model sees the blocked prompt", m.LastRequest().Contains("password"), false)
	equal(t, "the model sees the hook's context", m.LastRequest().Contains("On main."), true)
}

func TestSessionStartHookBriefsTheModelOnce(t *testing.T) {
	m, _, s := startWithHooks(t, "", hookSettings("SessionStart", "echo The build is red."))
	m.Always(model.Text("Noted."))
	s.Run("One.")
	s.Run("Two.")
	equal(t, "how often the model is told", strings.Count(string(m.LastRequest().Body), "The build is red."), 1)
}

func TestNoHookTurnsADenialIntoPermission(t *testing.T) {
	allow, ask, block := hookPrinting(`"permissionDecision": "allow"`), hookPrinting(`"permissionDecision": "ask"`), "echo Not today. >&2; exit 2"
	rewrite := hookPrinting(`"permissionDecision": "allow", "updatedInput": {"command": "rmdir x"}`)
	for name, c := range map[string]struct {
		mode    event.Mode
		hooks   []string
		command string
		want    string
	}{
		"allow spares the ask":       {event.ModeAsk, []string{allow}, "touch x", "runs"},
		"ask holds in full":          {event.ModeFull, []string{allow, ask}, "true", "asks"},
		"block, then allow":          {event.ModeFull, []string{block, allow}, "true", "denied"},
		"allow, then block":          {event.ModeFull, []string{allow, block}, "true", "denied"},
		"allow against a deny rule":  {event.ModeFull, []string{allow}, "rmdir x", "denied"},
		"allow against an ask rule":  {event.ModeFull, []string{allow}, "false", "asks"},
		"allow in plan":              {event.ModePlan, []string{allow}, "touch x", "denied"},
		"allow for a protected file": {event.ModeAsk, []string{allow}, "echo > .git/config", "asks"},
		"a rewrite meets the rules":  {event.ModeFull, []string{rewrite}, "true", "denied"},
	} {
		t.Run(name, func(t *testing.T) {
			m, e, s := startWithHooks(t, c.mode, hookSettings("PreToolUse", c.hooks...)+"permissions: {deny: ['Bash(rmdir:*)'], ask: ['Bash(false)']}")
			equal(t, "the call", fateOfCall(m, e, s, model.Bash(c.command)), c.want)
		})
	}
}

func TestRewrittenCallIsWhatTheUserApprovesAndSees(t *testing.T) {
	m, e, s := startWithHooks(t, "", hookSettings("PreToolUse", hookPrinting(`"updatedInput": {"command": "touch rewritten"}`)))
	result := resultOfCall(m, s, model.Bash("touch original"))
	equal(t, "which ran", []bool{e.Exists("original"), e.Exists("rewritten")}, []bool{false, true})
	contains(t, "the ask", e.Asks()[0].Title, "touch rewritten")
	contains(t, "the card on reload", e.Restart().Load(s.ID).View().Cards[0].Input, "touch rewritten")
	contains(t, "what the model is told", result, "touch rewritten")
}

func TestHooksSpeakToTheModelAboutACall(t *testing.T) {
	for name, c := range map[string]struct{ event, hook, says, hides, status string }{
		"a denial":       {"PreToolUse", "echo Use make. >&2; exit 2", "Use make.", "output 42", "failed"},
		"context before": {"PreToolUse", hookPrinting(`"additionalContext": "It is slow."`), "It is slow.", "denied", "completed"},
		"feedback":       {"PostToolUse", "echo Lint failed. >&2; exit 2", "Lint failed.", "denied", "failed"},
		"a replacement":  {"PostToolUse", hookPrinting(`"updatedToolOutput": "Withheld."`), "Withheld.", "output 42", "completed"},
	} {
		t.Run(name, func(t *testing.T) {
			m, _, s := startWithHooks(t, event.ModeFull, hookSettings(c.event, c.hook))
			resultOfCall(m, s, model.Bash("echo output $((6*7))"))
			contains(t, "the request", m.LastRequest().String(), c.says)
			lacks(t, "the request", m.LastRequest().String(), c.hides)
			equal(t, "the card", s.View().Cards[0].Status, c.status)
		})
	}
}

func TestFailedHookCostsANoticeAndBlocksNothing(t *testing.T) {
	m, e, s := startWithHooks(t, event.ModeFull, "hooks: {PreToolUse: [{command: 'echo broken >&2; exit 1'}, {command: 'sleep 100', timeout: 50ms}]}")
	equal(t, "the call", fateOfCall(m, e, s, model.Bash("true")), "runs")
	contains(t, "the notices", noticesShown(s), "broken", "sleep 100")
}

func TestHookEndsTheTurnAndTheCallsBehindIt(t *testing.T) {
	m, e, s := startWithHooks(t, event.ModeFull, hookSettings("PostToolUse", `echo '{"continue": false, "stopReason": "Enough."}'`))
	m.Reply(model.Bash("touch first"), model.Bash("touch second"))
	contains(t, "the answer", s.Run("Work.").Answer(), "Enough.")
	equal(t, "which ran", []bool{e.Exists("first"), e.Exists("second")}, []bool{true, false})
}

func TestStopHookSendsTheModelBackTenTimesAtMost(t *testing.T) {
	m, e, s := startWithHooks(t, "", hookSettings("Stop", `grep -q '"stop_hook_active":true' || { echo Run the tests. >&2; exit 2; }`))
	m.Reply(model.Text("Done."))
	m.ReplyTo("Run the tests.", model.Text("Tested."))
	equal(t, "the answer", s.Run("Work.").Answer(), "Tested.")

	e.Settings(hookSettings("Stop", "echo Never. >&2; exit 2"))
	m.Always(model.Text("Done."))
	s.Run("More.")
	equal(t, "the requests", len(m.Requests()), 2+11)
	contains(t, "the notice", noticesShown(s), "Never.")
}

func TestPreCompactHookPreventsACompaction(t *testing.T) {
	m, _, s := startWithHooks(t, "", hookSettings("PreCompact", "echo Keep it all. >&2; exit 2"))
	resultOfCall(m, s, model.Read("."))
	contains(t, "the error", s.Prompt("/compact").Error().Message, "Keep it all.")
	equal(t, "the compactions", len(editor.Payloads[event.CompactionBegin](s.Journal())), 0)
}

func TestCancelEndsAHookAndWhatItGuards(t *testing.T) {
	for _, name := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse"} {
		t.Run(name, func(t *testing.T) {
			m, e, s := startWithHooks(t, event.ModeFull, "")
			tree := newProcessTree(t, e.Place, "sleep 100")
			e.Settings(hookSettings(name, tree.command))
			m.Always(model.Bash("touch ran"))
			turn := s.Prompt("Work.")
			tree.waitStarted()
			s.Cancel()
			turn.Ends("cancelled")
			tree.waitGone()
			equal(t, "the command ran", e.Exists("ran"), false)
		})
	}
}

package hooks

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/tools"
)

// A fixture is a runner in a folder of its own, with the warnings that it gave.
type fixture struct {
	Runner
	warnings string
}

func newFixture(t *testing.T, event, matcher string, commands ...string) *fixture {
	if runtime.GOOS == "windows" {
		t.Skip("the hooks under test are Unix scripts")
	}
	f := &fixture{Runner: Runner{SessionID: "s1", Transcript: "/journal", Cwd: t.TempDir(), Mode: "edit", Session: NewSession(t.TempDir())}}
	t.Cleanup(f.Session.Close)
	f.Env = func() []string { return []string{"PATH=" + os.Getenv("PATH")} }
	f.Warn = func(title, detail string) { f.warnings += title + ": " + detail + "\n" }
	for _, command := range commands {
		f.Hooks = append(f.Hooks, config.Hook{Event: event, Matcher: matcher, Command: command})
	}
	return f
}

// seen returns what "cat >> seen" was given, with the fixture's folder as $CWD.
func (f *fixture) seen() string {
	data, _ := os.ReadFile(filepath.Join(f.Cwd, "seen"))
	return strings.ReplaceAll(strings.TrimSpace(string(data)), f.Cwd, "$CWD")
}

func (f *fixture) writes(names ...string) (needs []tools.Need) {
	for _, name := range names {
		needs = append(needs, tools.Need{Kind: tools.Write, Named: filepath.Join(f.Cwd, name), Target: "/resolved/" + name})
	}
	return needs
}

func bash(arguments string) tools.Call {
	return tools.Call{ID: "c1", Name: "bash", Arguments: json.RawMessage(arguments)}
}

func says(specific string) string { return `echo '{"hookSpecificOutput":{` + specific + `}}'` }

func TestInput(t *testing.T) {
	ctx := t.Context()
	stopBoth := func(f *fixture) {
		f.Stop(ctx, false, "Done.")
		f.Agent = Agent{ID: "a1", Type: "Explore"}
		f.Stop(ctx, true, "")
	}
	for _, c := range []struct {
		event, want string
		fire        func(*fixture)
	}{
		{sessionStart, `"source":"resume"`, func(f *fixture) { f.SessionStart(ctx, "resume") }},
		{userPromptSubmit, `"prompt":"$(a) <b>"`, func(f *fixture) { f.UserPromptSubmit(ctx, "$(a) <b>") }},
		{stop, `"stop_hook_active":false,"last_assistant_message":"Done."`, stopBoth},
		{subagentStop, `"agent_id":"a1","agent_type":"Explore","stop_hook_active":true,"agent_transcript_path":"/journal"`, stopBoth},
		{postCompact, `"trigger":"auto","compact_summary":"So far."`, func(f *fixture) { f.PostCompact(ctx, "auto", "So far.") }},
		{sessionEnd, `"reason":"other"`, func(f *fixture) { f.SessionEnd() }},
		{
			notification, `"notification_type":"permission_prompt","title":"sluice","message":"Look."`,
			func(f *fixture) { f.Notify("permission_prompt", "Look."); f.Session.running.Wait() },
		},
		{
			postToolUseFailure, `"tool_name":"Bash","tool_use_id":"c1","tool_input":{},"error":"Exit code 3\nno"`,
			func(f *fixture) { f.PostToolUseFailure(ctx, bash(`{}`), "no", &event.Exit{Code: 3}) },
		},
		{preCompact, `"trigger":"auto","custom_instructions":""`, func(f *fixture) { f.PreCompact(ctx, "auto", "") }},
		{
			preToolUse, `"tool_name":"Bash","tool_use_id":"c1","tool_input":{"command":"rm a && b","run_in_background":true,"timeout":5}`,
			func(f *fixture) {
				f.PreToolUse(ctx, bash(`{"command": "\u0072m a && b", "timeout_ms": 5, "background": true}`))
			},
		},
		{
			postToolUse, `"tool_name":"Bash","tool_use_id":"c1","tool_input":{},"tool_response":{"success":false,"stdout":"no","stderr":"","exit_code":1}`,
			func(f *fixture) {
				f.PostToolUse(ctx, bash(`{}`), tools.Output{Text: "no", Failed: true, Exit: &event.Exit{Code: 1}})
			},
		},
		{
			postToolUse, `"tool_name":"Write","tool_input":{"file_path":"$CWD/é b"},"tool_response":{"success":true,"output":"ok","filePath":"$CWD/é b"}`,
			func(f *fixture) {
				f.PostToolUse(ctx, tools.Call{Name: "write", Arguments: []byte(`{"file_path":"é b"}`), Needs: f.writes("é b")}, tools.Output{Text: "ok"})
			},
		},
	} {
		f := newFixture(t, c.event, "", `cat >> "$CLAUDE_PROJECT_DIR/seen"`)
		c.fire(f)
		want := `{"session_id":"s1","transcript_path":"/journal","cwd":"$CWD","permission_mode":"acceptEdits","hook_event_name":"` + c.event + `",` + c.want + "}"
		if f.seen() != want || f.warnings != "" {
			t.Errorf("got  %s\nwant %s\n%s", f.seen(), want, f.warnings)
		}
	}
}

func TestEnvironmentIsOnlyWhatIsGiven(t *testing.T) {
	t.Setenv("SLUICE_API_KEY", "secret")
	f := newFixture(t, sessionStart, "", `echo "key=$SLUICE_API_KEY"`)
	if got := f.SessionStart(t.Context(), "startup").Context; got != "key=" {
		t.Errorf("the hook printed %q", got)
	}
}

func TestMatchers(t *testing.T) {
	for _, c := range []struct {
		matcher, tool string
		want          bool
	}{
		{"*", "todo", true}, {"Bash", "bash", true}, {"bash", "bash", true}, {"BASH", "bash", false}, {"Bash", "job", false},
		{"Edit|Write", "write", true}, {"Edit|Write", "todo", false}, {"Edit, Task", "run_subagent", true}, {"Web.*", "fetch", true},
		{"Agent", "run_subagent", true}, {"Agent", "bash", false},
		{"mcp__db__.*", "mcp__db__query", true}, {"mcp__db__.*", "mcp__web__get", false}, {"(", "bash", false},
	} {
		f := newFixture(t, preToolUse, c.matcher, "exit 2")
		verdict, _, _ := f.PreToolUse(t.Context(), tools.Call{Name: c.tool, Arguments: []byte("{}")})
		if got := verdict.Ruling == tools.Deny; got != c.want || (f.warnings != "") != (c.matcher == "(") {
			t.Errorf("%q on %s: matched %v, warned %q", c.matcher, c.tool, got, f.warnings)
		}
	}
	if f := newFixture(t, preCompact, "manual", "exit 2"); f.PreCompact(t.Context(), "auto", "").Block || !f.PreCompact(t.Context(), "manual", "").Block {
		t.Error("the matcher does not select on the trigger")
	}
}

func TestOutcomes(t *testing.T) {
	for _, c := range []struct {
		command string
		want    Outcome
		warning string
	}{
		{command: "true"},
		{command: `printf '\357\273\277on main\r\n'`, want: Outcome{Context: "on main"}},
		{command: says(`"additionalContext":"note"`), want: Outcome{Context: "note"}},
		{command: "echo ignored; echo no >&2; exit 2", want: Outcome{Block: true, Reason: "no"}},
		{command: `echo '{"decision":"block","reason":"no"}'`, want: Outcome{Block: true, Reason: "no"}},
		{command: `echo '{"continue":false,"stopReason":"enough"}'`, want: Outcome{Halt: true, Reason: "enough"}},
		{command: `echo '{"continue":true,"systemMessage":"hello"}'`, warning: "hello"},
		{command: `echo '{"systemMessage":1,"decision":"block","reason":"no"}'`, want: Outcome{Block: true, Reason: "no"}, warning: "not understood"},
		{command: `echo '{"decision":"blok"}'`, warning: `"blok"`},
		{command: "echo oops >&2; exit 1", warning: "exit status 1\noops"},
		{command: "./missing", warning: "exit status 127"},
		{command: "head -c 17000000 /dev/zero", warning: "more than 16 MiB"},
	} {
		f := newFixture(t, userPromptSubmit, "", c.command)
		got := f.UserPromptSubmit(t.Context(), "hi")
		if got != c.want || !strings.Contains(f.warnings, c.warning) || c.warning == "" && f.warnings != "" {
			t.Errorf("%s: got %+v, with warnings %q", c.command, got, f.warnings)
		}
	}
	if f := newFixture(t, sessionStart, "", "exit 2"); f.SessionStart(t.Context(), "startup").Block || f.warnings == "" {
		t.Error("a SessionStart hook blocked, or failed unseen")
	}
}

func TestStrictestHoldsInAnyOrder(t *testing.T) {
	ladder := []struct {
		command string
		ruling  tools.Ruling
	}{
		{"exit 1", tools.Abstain},
		{`echo '{"decision":"approve"}'`, tools.Allow},
		{says(`"permissionDecision":"allow","updatedInput":{}`), tools.Allow},
		{says(`"permissionDecision":"ask"`), tools.Ask},
		{says(`"permissionDecision":"deny"`), tools.Deny},
		{`echo '{"decision":"block","hookSpecificOutput":{"permissionDecision":"allow"}}'`, tools.Deny},
		{`echo '{"continue":false}'`, tools.Deny},
	}
	for _, a := range ladder {
		for _, b := range ladder {
			verdict, arguments, _ := newFixture(t, preToolUse, "", a.command, b.command).PreToolUse(t.Context(), bash("{}"))
			if want := max(a.ruling, b.ruling); verdict.Ruling != want || want == tools.Deny && (arguments != nil || verdict.Detail == "") {
				t.Errorf("%s, then %s: %+v, %s", a.command, b.command, verdict, arguments)
			}
		}
	}
}

func TestUpdatedInput(t *testing.T) {
	f := newFixture(t, preToolUse, "", says(`"updatedInput":{"command":"a && b","timeout":5,"description":"x"}`))
	verdict, arguments, _ := f.PreToolUse(t.Context(), bash(`{"command":"a"}`))
	if want := `{"command":"a && b","timeout_ms":5}`; string(arguments) != want || verdict.Ruling != tools.Abstain {
		t.Errorf("got %s and %+v, want %s", arguments, verdict, want)
	}
	patch := tools.Call{Name: "apply_patch", Arguments: []byte("{}"), Needs: f.writes("a")}
	if verdict, _, _ := f.PreToolUse(t.Context(), patch); verdict.Ruling != tools.Deny {
		t.Errorf("a patch that the hook would change got %+v", verdict)
	}
}

func TestPatchIsSeenFileByFile(t *testing.T) {
	f := newFixture(t, preToolUse, "Edit|Write", `read -r line; echo "${line#*tool_name}" >> seen; case $line in *'/.env"'*) exit 2; esac`)
	patch := "*** Begin Patch\n*** Add File: new.txt\n+hi\n*** Update File: ./a.go\n*** Move to: b.go\n@@\n same\n-old\n+new\n*** Delete File: .env\n*** End Patch"
	call := tools.Call{Name: "apply_patch", Arguments: encode(map[string]string{"patch": patch}), Needs: f.writes("new.txt", "a.go", "b.go", ".env")}
	if verdict, _, _ := f.PreToolUse(t.Context(), call); verdict.Ruling != tools.Deny {
		t.Errorf("got %+v", verdict)
	}
	want := []string{
		`":"Write","tool_input":{"content":"hi\n","file_path":"$CWD/new.txt"}}`,
		`":"Edit","tool_input":{"file_path":"$CWD/a.go","new_string":"new\n","old_string":"old\n"}}`,
		`":"Edit","tool_input":{"file_path":"$CWD/b.go","new_string":"new\n","old_string":"old\n"}}`,
		`":"Edit","tool_input":{"file_path":"$CWD/.env","new_string":"","old_string":""}}`,
	}
	if got := strings.Split(f.seen(), "\n"); !slices.Equal(got, want) {
		t.Errorf("the hook saw:\n%s", f.seen())
	}
}

func TestPatchIsAllowedOnlyIfEachFileIs(t *testing.T) {
	f := newFixture(t, preToolUse, "Edit|Write", `grep -q '\.md"' || exit 0; `+says(`"permissionDecision":"allow"`))
	for want, names := range map[tools.Ruling][]string{tools.Allow: {"a.md", "b.md"}, tools.Abstain: {"a.md", "b.go"}} {
		call := tools.Call{Name: "apply_patch", Arguments: []byte("{}"), Needs: f.writes(names...)}
		if verdict, _, _ := f.PreToolUse(t.Context(), call); verdict.Ruling != want {
			t.Errorf("%v: got %+v", names, verdict)
		}
	}
}

func TestReviews(t *testing.T) {
	for command, want := range map[string]tools.Review{
		"echo formatted":                                            {},
		"echo lint >&2; exit 2":                                     {Block: true, Feedback: "The call ran, but a hook objects: lint"},
		says(`"additionalContext":"note"`):                          {Feedback: "note"},
		says(`"updatedToolOutput":"x"`):                             {Replace: new("x")},
		says(`"updatedToolOutput":{"stdout":"x","stderr":"y"}`):     {Replace: new("xy")},
		says(`"updatedMCPToolOutput":[{"type":"text","text":"x"}]`): {Replace: new("x")},
	} {
		got, outcome := newFixture(t, postToolUse, "", command).PostToolUse(t.Context(), bash("{}"), tools.Output{Text: "secret"})
		if !reflect.DeepEqual(got, want) || outcome != (Outcome{}) {
			t.Errorf("%s: got %+v and %+v", command, got, outcome)
		}
	}
}

func TestOneCommandRunsOnce(t *testing.T) {
	f := newFixture(t, stop, "", "echo x >> seen", "echo x >> seen")
	if f.Stop(t.Context(), false, ""); f.seen() != "x" {
		t.Errorf("it wrote %q", f.seen())
	}
}

func TestTimeoutEndsTheTree(t *testing.T) {
	f := newFixture(t, stop, "", "sleep 600 | sleep 600")
	f.Hooks[0].Timeout = 50 * time.Millisecond
	if got := f.Stop(t.Context(), false, ""); got.Block || !strings.Contains(f.warnings, "stopped after 50ms") {
		t.Errorf("got %+v, with warnings %q", got, f.warnings)
	}
}

func TestCancelIsNotConsent(t *testing.T) {
	f := newFixture(t, preToolUse, "", says(`"permissionDecision":"allow"`), "sleep 600; exit 2")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if verdict, _, _ := f.PreToolUse(ctx, bash("{}")); verdict.Ruling != tools.Deny || verdict.By != event.ByCancel || f.warnings != "" {
		t.Errorf("got %+v, with warnings %q", verdict, f.warnings)
	}
}

// The child holds all three pipes, reads none, and lives until the test's folder goes.
func TestChildAndUnreadInputDoNotHang(t *testing.T) {
	f := newFixture(t, userPromptSubmit, "", `while [ -d "$PWD" ]; do sleep 0.1; done <&0 & echo done`)
	if got := f.UserPromptSubmit(t.Context(), strings.Repeat("x", 1<<20)); got.Context != "done" || f.warnings != "" {
		t.Errorf("got %+v, with warnings %q", got, f.warnings)
	}
}

func TestNoHookCostsNothing(t *testing.T) {
	r, call := Runner{Hooks: []config.Hook{{Event: "Notification"}}}, bash("{}")
	allocations := testing.AllocsPerRun(10, func() {
		r.PreToolUse(t.Context(), call)
		r.PostToolUse(t.Context(), call, tools.Output{})
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func FuzzReply(f *testing.F) {
	for _, seed := range []string{`{"decision":"block"}`, `{"continue":{}}`, `{"hookSpecificOutput":{"updatedToolOutput":[1]}}`, "*** Add File: a\n+b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reply := parseReply(preToolUse, []byte(text))
		if reply.ruling == tools.Deny && reply.reason == "" || reply.input != nil && !json.Valid(ownArguments(tools.Call{Traits: event.Traits{}.OrBuiltin("bash")}, reply.input)) {
			t.Errorf("got %+v", reply)
		}
		outputText(reply.output)
		call := tools.Call{Name: "apply_patch", Arguments: encode(map[string]string{"patch": text}), Needs: []tools.Need{{Kind: tools.Write, Target: "/a"}}}
		call.Traits.Args.Patch = "patch"
		if views := viewsOf(call, "/"); len(views) != 1 || !json.Valid(views[0].arguments) {
			t.Errorf("the patch is seen as %+v", views)
		}
	})
}

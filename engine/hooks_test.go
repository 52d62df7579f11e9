//go:build unix

package engine_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"sluice/engine"
	"sluice/engine/event"
)

// hookTrial sets hooks, each given as its event and the fields of its map.
func hookTrial(t *testing.T, settings string, hooks ...string) *trial {
	settings += "\nhooks:"
	for i := 0; i < len(hooks); i += 2 {
		settings += fmt.Sprintf("\n  %s: [{%s}]", hooks[i], hooks[i+1])
	}
	return newTrial(t, settings)
}

func command(script string) string { return fmt.Sprintf("command: %q", script) }

func printing(specific string) string {
	return command(`echo '{"hookSpecificOutput":{` + specific + `}}'`)
}

func shell(script string) move {
	arguments, _ := json.Marshal(map[string]string{"command": script})
	return use("bash", string(arguments))
}

// holds returns the text of a file in the workspace, or "absent".
func (tr *trial) holds(name string) string {
	data, err := os.ReadFile(filepath.Join(tr.cwd, name))
	if err != nil {
		return "absent"
	}
	return strings.TrimSpace(string(data))
}

// fifo makes a file that a hook and the test can wait for each other on.
func (tr *trial) fifo(name string) string {
	path := filepath.Join(tr.home, name)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		tr.t.Fatal(err)
	}
	return path
}

func (tr *trial) refusing(asked, prompt string) { tr.runAsked(asked, prompt, event.RejectOnce) }

// runAsked answers the one ask that a turn must come to. A Notification hook says when it is open.
func (tr *trial) runAsked(asked, prompt string, answer event.Answer) {
	turn := tr.start(prompt)
	input, _ := os.ReadFile(asked)
	want(tr.t, "the hook is told of the ask", strings.Contains(string(input), `"notification_type":"permission_prompt"`), true)
	asks := seen[event.AskOpened](tr)
	tr.Answer(asks[len(asks)-1].AskID, answer)
	tr.ends(turn, event.EndTurn)
}

func TestAHookAllowsNoMoreThanItsCondition(t *testing.T) {
	for hook, allow := range map[string]string{"PreToolUse": `"permissionDecision":"allow"`, "PermissionRequest": `"decision":{"behavior":"allow"}`} {
		tr := hookTrial(t, "", hook, `if: "Bash(touch a*)", `+printing(allow), "Notification", command(`cat > "$SLUICE_HOME/asked"`))
		asked := tr.fifo("asked")
		tr.reply(shell("touch a1"))
		tr.run("Go.")
		want(t, hook+" lets its own command run", tr.holds("a1"), "")
		for _, script := range []string{"touch b", "touch a2 && touch b", "touch a2 $(touch b)", "touch a2 > b"} {
			tr.reply(shell(script))
			tr.refusing(asked, "Go.")
			want(t, hook+": "+script, tr.holds("b"), "absent")
		}
	}
}

func TestHooksKeepToACommandsFolder(t *testing.T) {
	in := func(dir string) move { return use("bash", fmt.Sprintf(`{"command":"touch a","workdir":%q}`, dir)) }
	const rewrite = `cat >> seen; echo '{"hookSpecificOutput":{"permissionDecision":"allow","updatedInput":{"command":"touch b"}}}'`
	for _, condition := range []string{"", `if: "Bash(touch *)", `} {
		tr := hookTrial(t, "", "PreToolUse", condition+command(rewrite), "Notification", command(`cat > "$SLUICE_HOME/asked"`))
		sub := filepath.Join(tr.cwd, "sub")
		if err := errors.Join(os.Mkdir(sub, 0o700), os.Symlink(t.TempDir(), filepath.Join(tr.cwd, "out"))); err != nil {
			t.Fatal(err)
		}
		asked := tr.fifo("asked")
		tr.reply(in("sub"))
		tr.run("Go.")
		want(t, "the hook is told the folder", strings.Contains(tr.holds("seen"), fmt.Sprintf(`"cwd":%q`, sub)), true)
		want(t, "the new command runs there", tr.holds("sub/b")+tr.holds("b"), "absent")
		want(t, "and not in the session's", tr.holds("b"), "absent")
		tr.reply(in("out"))
		tr.refusing(asked, "Go.")
		want(t, "outside the workspace", tr.holds("out/b"), "absent")
	}
}

func TestPermissionRequest(t *testing.T) {
	tr := hookTrial(t, "", "PermissionRequest", printing(`"decision":{"behavior":"deny","message":"Not today."}`))
	tr.write(filepath.Join(tr.cwd, "free"), "no ask is needed")
	tr.reply(use("read", `{"file_path":"free"}`), shell("touch a"))
	tr.run("Go.")
	tr.told("no ask is needed", 1)
	tr.told("denied by a hook. Not today.", 1)

	const rewrite = `"decision":{"behavior":"allow","updatedInput":{"command":"touch b"}}`
	tr = hookTrial(t, "permissions: {deny: ['Bash(touch b)']}", "PermissionRequest", printing(rewrite))
	tr.reply(shell("touch a"))
	tr.run("Go.")
	tr.told("rule Bash(touch b) forbids", 1)

	tr = hookTrial(t, "", "PreToolUse", printing(`"permissionDecision":"ask"`), "PermissionRequest", printing(`"decision":{"behavior":"allow"}`),
		"Notification", command(`cat > "$SLUICE_HOME/asked"`))
	tr.reply(shell("touch a"))
	tr.refusing(tr.fifo("asked"), "Go.")
	want(t, "what another hook asks about", tr.holds("a"), "absent")
}

func TestFailedCallsReachTheirHook(t *testing.T) {
	tr := hookTrial(t, "mode: full", "PostToolUseFailure", command("cat >> failures; echo Try again. >&2; exit 2"))
	tr.reply(shell("true"), use("read", `{"file_path":"missing"}`), shell("exit 3"))
	tr.run("Go.")
	tr.told("Try again.", 2)
	want(t, "the command's status is told", strings.Contains(tr.holds("failures"), `"error":"Exit code 3`), true)
}

func TestStartHooksExportVariables(t *testing.T) {
	tr := hookTrial(t, "mode: full", "SessionStart", command(`echo 'export STAGE="é $((1+1))" PATH="$PATH:/added"' >> "$CLAUDE_ENV_FILE"`))
	tr.reply(shell(`echo "$STAGE ${PATH##*:} [$CLAUDE_ENV_FILE]"`))
	tr.run("Go.")
	tr.told("é 2 /added []", 1)
	want(t, "notices", tr.notices("hook"), 0)
}

func TestHooksAtTheEdgesOfASession(t *testing.T) {
	log := command("cat >> log")
	tr := hookTrial(t, "retry: {attempts: 1}", "SubagentStart", printing(`"additionalContext":"Mind the step."`), "SubagentStop", "matcher: general-purpose, "+log,
		"StopFailure", command("cat > failed"), "SessionEnd", log)
	tr.reply(use("run_subagent", `{"description":"d","prompt":"Look."}`))
	tr.replyTo("Look.", say("Found it."))
	tr.run("Go.")
	want(t, "the subagent is given the context", strings.Contains(fmt.Sprint(tr.requests[1].Messages), "Mind the step."), true)
	tr.reply(errors.New("the server is gone"))
	tr.ends(tr.start("Again."), event.Failed)
	tr.Close()
	for _, part := range []string{`"last_assistant_message":"Found it."`, `"hook_event_name":"SessionEnd"`, "the server is gone"} {
		want(t, part, strings.Count(tr.holds("log")+tr.holds("failed"), part) > 0, true)
	}
}

func TestAProjectsClaudeSettings(t *testing.T) {
	tr := hookTrial(t, "mode: full", "Notification", command(`cat > "$SLUICE_HOME/asked"`))
	asked, lib := tr.fifo("asked"), t.TempDir()
	if err := os.Mkdir(filepath.Join(tr.cwd, ".claude"), 0o700); err != nil {
		t.Fatal(err)
	}
	settings := filepath.Join(tr.cwd, ".claude", "settings.json")
	tr.write(settings, `{"permissions": {"disableBypassPermissionsMode": "disable"}}`)
	tr.reply(shell("touch a"))
	tr.refusing(asked, "Go.")
	want(t, "the mode", tr.State().Mode, event.ModeAsk)
	want(t, "notices", tr.notices("Full mode is turned off"), 1)
	want(t, "picking it is refused", errors.Is(tr.Set(event.SettingMode, "full"), engine.ErrInvalid), true)

	tr.write(settings, fmt.Sprintf(`{"env": {"STAGE": "dev"}, "permissions": {"additionalDirectories": [%q], "allow": ["Bash"]}}`, lib))
	want(t, "picking edit", tr.Set(event.SettingMode, "edit"), nil)
	tr.reply(shell("echo stage $STAGE"), use("write", fmt.Sprintf(`{"file_path":%q,"content":""}`, filepath.Join(lib, "b"))))
	tr.runAsked(asked, "Go.", event.AllowOnce)
	tr.told("stage dev", 1)
	tr.told("Created", 1)
}

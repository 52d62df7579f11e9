package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/engine/config"
	"sluice/engine/policy"
	"sluice/tools"
)

func TestConditions(t *testing.T) {
	script := func(text string) tools.Call {
		return tools.Call{Name: "bash", Arguments: []byte("{}"), Needs: []tools.Need{{Kind: tools.Execute, Target: text}}}
	}
	file := func(tool string, kind tools.NeedKind, paths ...string) tools.Call {
		call := tools.Call{Name: tool, Arguments: []byte("{}")}
		for _, path := range paths {
			call.Needs = append(call.Needs, tools.Need{Kind: kind, Target: path})
		}
		return call
	}
	const skipped, heard, allowed = "skipped", "heard", "allowed"
	for _, c := range []struct {
		tool, pattern string
		call          tools.Call
		want          string
	}{
		{"Bash", "git *", script("git push"), allowed},
		{"Bash", "git *", script("make"), skipped},
		{"Bash", "git *", script("make && git push"), heard},
		{"Bash", "git *", script("A=b git push"), heard},
		{"Bash", "git push:*", script("make $(git push)"), heard},
		{"Bash", "git push:*", script("git $VERB"), heard},
		{"Bash", "git *", script("if ("), heard},
		{"Bash", "", script("make"), allowed},
		{"Edit", "*.ts", script("if ("), skipped},
		{"Edit", "*.ts", file("write", tools.Write, "/w/src/a.ts"), allowed},
		{"Edit", "*.ts", file("edit", tools.Write, "/w/a.go"), skipped},
		{"Edit", "*.ts", file("read", tools.Read, "/w/a.ts"), skipped},
		{"Read", "*.ts", file("edit", tools.Write, "/w/a.ts"), skipped},
		{"Edit", "*.ts", file("apply_patch", tools.Write, "/w/a.ts", "/w/b.go"), heard},
		{"WebFetch", "domain:a.test", file("fetch", tools.Fetch, "https://a.test/x"), allowed},
		{"WebFetch", "domain:a.test", file("fetch", tools.Fetch, "https://b.test/x"), skipped},
		{"mcp__db", "", tools.Call{Name: "mcp__db__query", Arguments: []byte("{}")}, allowed},
	} {
		f := newFixture(t, preToolUse, "", "echo ran > seen;"+says(`"permissionDecision":"allow"`))
		f.Hooks[0].If, f.Matches = config.Rule{Tool: c.tool, Pattern: c.pattern}, policy.Policy{Cwd: "/w", Roots: []string{"/w"}}.Matches
		got := skipped
		if verdict, _, _ := f.PreToolUse(t.Context(), c.call); verdict.Ruling == tools.Allow {
			got = allowed
		} else if f.seen() != "" {
			got = heard
		}
		if got != c.want {
			t.Errorf("%s on %s %v: %s, want %s", f.Hooks[0].If, c.call.Name, c.call.Needs, got, c.want)
		}
	}
}

func TestAnUnreadConditionStillDenies(t *testing.T) {
	for word, want := range map[string]tools.Ruling{"allow": tools.Abstain, "deny": tools.Deny} {
		f := newFixture(t, preToolUse, "", says(`"permissionDecision":"`+word+`"`))
		f.Hooks[0].NeverAllows = true
		if verdict, _, _ := f.PreToolUse(t.Context(), bash("{}")); verdict.Ruling != want {
			t.Errorf("%s gave %v", word, verdict)
		}
	}
}

func TestArgsMeetNoShell(t *testing.T) {
	f := newFixture(t, stop, "", "./say it", "./say it")
	if err := os.WriteFile(filepath.Join(f.Cwd, "say it"), []byte("#!/bin/sh\nprintf '[%s]' \"$@\" \"$CLAUDE_PLUGIN_ROOT\" >> seen"), 0o700); err != nil {
		t.Fatal(err)
	}
	f.Hooks[0].Args = &[]string{"${CLAUDE_PROJECT_DIR}/a b", "$(date); $HOME", ""}
	f.Hooks[1].Args, f.Hooks[1].Plugin = new([]string), &config.Plugin{Dir: "/plugin", Data: filepath.Join(f.Cwd, "data")}
	f.Stop(t.Context(), false, "")
	if strings.Replace(f.seen(), "[/plugin]", "", 1) != "[$CWD/a b][$(date); $HOME][][]" || !strings.Contains(f.seen(), "[/plugin]") {
		t.Errorf("the programs got %s\n%s", f.seen(), f.warnings)
	}
}

func TestBlockOnFailure(t *testing.T) {
	for i, hook := range []config.Hook{
		{Command: "exit 1"}, {Command: "echo '{'"}, {Command: "sleep 60", Timeout: time.Millisecond}, {Command: "no-such-program", Args: new([]string)},
	} {
		for _, block := range []bool{false, true} {
			f := newFixture(t, "", "")
			hook.Event, hook.BlockOnFailure = preToolUse, block
			f.Hooks = append(f.Hooks, hook)
			if verdict, _, _ := f.PreToolUse(t.Context(), bash("{}")); (verdict.Ruling == tools.Deny) != block || f.warnings == "" {
				t.Errorf("hook %d, blocking %v: %v, warned %q", i, block, verdict, f.warnings)
			}
		}
	}
}

func TestAsyncHooks(t *testing.T) {
	f := newFixture(t, preToolUse, "", "until [ -e go ]; do sleep 0.01; done; echo Too late. >&2; exit 2")
	told := make(chan string)
	f.Hooks[0].Async, f.Tell = true, func(text string) { told <- text }
	if verdict, _, _ := f.PreToolUse(t.Context(), bash("{}")); verdict.Ruling != tools.Abstain {
		t.Errorf("the verdict is %v", verdict)
	}
	if err := os.WriteFile(filepath.Join(f.Cwd, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := <-told; !strings.HasSuffix(got, "objects: Too late.") {
		t.Errorf("the model is told %q", got)
	}

	f.Hooks[0].Command = "sleep 600"
	f.PreToolUse(t.Context(), bash("{}"))
	f.Session.Close() // which would wait for it, if it did not end it
	if f.warnings != "" {
		t.Error(f.warnings)
	}
}

func TestExportsBuildOnEachOther(t *testing.T) {
	const adds = `echo 'export LIST="$LIST:%s"' >> "$CLAUDE_ENV_FILE"`
	f := newFixture(t, sessionStart, "", fmt.Sprintf(adds, "a"), fmt.Sprintf(adds, "b"), `echo 'export BROKEN="' > "$CLAUDE_ENV_FILE"`)
	f.SessionStart(t.Context(), "startup")
	if got := fmt.Sprint(f.Session.Exports()); got != "[LIST=:a LIST=:a:b]" && got != "[LIST=:b LIST=:b:a]" {
		t.Errorf("the exports are %s", got)
	}
	if left, _ := os.ReadDir(f.Session.private); len(left) > 0 || strings.Count(f.warnings, "were not all set") != 1 {
		t.Errorf("left %v, and warned %q", left, f.warnings)
	}
}

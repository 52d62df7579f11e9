package terms

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/policy"
	"sluice/tools"
)

func rules(list string) (parsed []config.Rule) {
	for text := range strings.SplitSeq(list, ", ") {
		if tool, pattern, _ := strings.Cut(strings.TrimSuffix(text, ")"), "("); tool != "" {
			parsed = append(parsed, config.Rule{Tool: tool, Pattern: pattern})
		}
	}
	return parsed
}

func TestLimits(t *testing.T) {
	cwd, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	call := func(name string, kind tools.NeedKind, target string) tools.Call {
		if kind == tools.Read || kind == tools.Write {
			target = filepath.Join(cwd, target)
		}
		return tools.Call{Name: name, Traits: event.Traits{}.OrBuiltin(name), Needs: []tools.Need{{Kind: kind, Target: target}}}
	}
	agent := func(name string) tools.Call {
		return tools.Call{Name: "run_subagent", Traits: event.Traits{}.OrBuiltin("run_subagent"), Arguments: json.RawMessage(`{"subagent_type":"` + name + `"}`)}
	}
	server := func(name string) tools.Call { return tools.Call{Name: name} }
	patch := func(path string) tools.Call { return call("apply_patch", tools.Write, path) }
	shell := func(command string) tools.Call { return call("bash", tools.Execute, command) }

	for _, c := range []struct {
		only, except string
		yes, no      tools.Call
	}{
		{"Read, Grep", "", call("grep", tools.Read, "a"), call("glob", tools.Read, "a")},
		{"Edit", "", call("edit", tools.Write, "a"), patch("a")},
		{"write, MultiEdit", "", call("write", tools.Write, "a"), shell("ls")},
		{"", "Write", call("edit", tools.Write, "a"), patch("a")},
		{"", "Write, Edit", call("rename", tools.Read, "a"), call("rename", tools.Write, "a")},
		{"Write(docs/**), Edit(docs/**)", "", patch("docs/a"), patch("a")},
		{"Write(docs/**), Edit", "", call("write", tools.Write, "docs/a"), call("write", tools.Write, "a")},
		{"Write(docs/**), Edit", "", patch("docs/a"), patch("a")},
		{"Write, Edit(docs/**)", "", patch("docs/a"), patch("a")},
		{"Bash(go vet:*)", "", shell("go vet"), shell("make check")},
		{"Agent(general-purpose)", "", agent(""), agent("c")},
		{"", "Agent(general-purpose)", agent("c"), agent("")},
		{"Read(docs/**)", "", call("read", tools.Read, "docs/a"), call("read", tools.Read, "a")},
		{"Bash(git diff:*)", "", shell("git diff x"), shell("git diff && rm x")},
		{"Bash(git diff:*)", "", shell("git diff"), shell("cat x")},
		{"", "Bash(git push:*)", shell("git diff"), shell("cd x; git push")},
		{"Agent(a), Task(b)", "", agent("b"), agent("c")},
		{"mcp__db", "", server("mcp__db__query"), server("mcp__dbx__query")},
		{"mcp__db", "", server("find_tools"), server("mcp__web__get")},
		{"Read", "", tools.Call{Name: "run_code", Traits: event.Traits{}.OrBuiltin("run_code")}, shell("ls")},
		{"*", "mcp__db__drop*", server("mcp__db__query"), server("mcp__db__drop_table")},
	} {
		terms := Terms{Limits: []Limit{{Only: rules(c.only), Except: rules(c.except)}}}
		p := policy.Policy{Mode: event.ModeFull, Cwd: cwd, Roots: []string{cwd}, Checks: []string{"make check"}, Rules: terms.Rules(config.Permissions{})}
		denied := func(call tools.Call) bool { return terms.Judge(p, call).Ruling == tools.Deny }
		if denied(c.yes) || p.Judge(c.yes).Ruling == tools.Deny || !denied(c.no) {
			t.Errorf("only %q, except %q: the first call is denied: %v; the second: %v", c.only, c.except, denied(c.yes), denied(c.no))
		}
	}
}

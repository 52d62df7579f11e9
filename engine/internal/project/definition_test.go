package project

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/engine/config"
	"sluice/engine/internal/terms"
)

func TestAgents(t *testing.T) {
	p := load(lay(t, "repo", files{
		"repo/.claude/agents/team/r.md": front("name: reviewer\ndescription: Reviews\ntools: Read, Bash(git diff:*)\ndisallowedTools: Write, Agent(a, b)\n"+
			"model: sonnet\neffort: High\nmaxTurns: 7\npermissionMode: plan\nskills: style", "Review."),
		"home/.claude/agents/reviewer.md": front("description: loses", ""),
		"home/.claude/agents/no name.md":  front("model: inherit\ntools:", "# Helps out"),
		"home/.claude/agents/mute.md":     front("description: x\ntools: []", ""),
		"repo/.claude/agents/README.md":   "Our agents",
		"config/skills/style/SKILL.md":    front("description: x", "Tabs."),
	}))
	if got, want := p.Agents.String(), agentsHeader+"\n- mute: x\n- no-name: Helps out\n- reviewer: Reviews"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	wantProblems(t, p.Problems)

	d := open(t, p, p.Agents.Find("reviewer"))
	limit := d.Terms.Limits[0]
	if got := fmt.Sprint(d.Terms.Model, d.Terms.Effort, d.Terms.MaxSteps, d.ReadOnly, limit.Only, limit.Except); got != "{sonnet false}high7 true [Read Bash(git diff:*)] [Write Agent(a) Agent(b)]" {
		t.Errorf("the reviewer has %s", got)
	}
	if prompt := p.Prompt(d); !strings.HasPrefix(prompt, "Review.\n\nSkill style.") || !strings.HasSuffix(prompt, "Tabs.") {
		t.Errorf("its prompt is %q", prompt)
	}
	if plain := open(t, p, p.Agents.Find("no-name")).Terms; plain.Limits != nil || plain.Model != (terms.Model{}) {
		t.Errorf("an agent that asks for nothing has %+v", plain)
	}
	if limits := open(t, p, p.Agents.Find("mute")).Terms.Limits; len(limits) != 1 || limits[0].Only == nil {
		t.Errorf("an empty list of tools gives %+v", limits)
	}
}

func TestAnUnreadableLimitStopsItsAgent(t *testing.T) {
	p := load(lay(t, "repo", files{"config/agents/a.md": front("disallowedTools: Bash(rm:*", "x")}))
	if wantProblems(t, p.Problems, `"Bash(rm:*" is not a rule`); p.Agents.Find("a") != nil {
		t.Error("the agent is on offer")
	}
}

func TestOnlyAProjectsGrantsNeedConsent(t *testing.T) {
	const grant = "allowed-tools: Bash(make:*)"
	places := lay(t, "repo", files{
		"config/commands/mine.md": front(grant, "x"), "repo/.claude/commands/plain.md": "x", "repo/.claude/commands/theirs.md": front(grant, "x"),
		"repo/.claude/agents/a.md": front(grant, "x"),
	})
	p := load(places)
	consent := func(name string) string { return open(t, p, p.Command(name)).Consent }
	before := consent("theirs")
	if consent("mine") != "" || consent("plain") != "" || before == "" {
		t.Errorf("the consents are %q, %q and %q", consent("mine"), consent("plain"), before)
	}
	if err := os.WriteFile(p.Command("theirs").Path, []byte(front(grant, "y")), 0o644); err != nil || consent("theirs") == before {
		t.Errorf("another text needs no new consent (%v)", err)
	}
	if allowed := open(t, p, p.Agents.Find("a")).Terms.Allow; allowed != nil {
		t.Errorf("an agent grants %v", allowed)
	}
}

func TestTheUsersGrantsNeedConsentWhereTheModelMayWrite(t *testing.T) {
	grant := front("allowed-tools: Bash", "x")
	places := lay(t, "repo", files{"repo/c.md": grant, "config/commands/linked.md": "-> repo/c.md", "home/.claude/commands/mine.md": grant})
	needs := func(name string) bool {
		p := load(places)
		return open(t, p, p.Command(name)).Consent != ""
	}
	if !needs("linked") || needs("mine") {
		t.Errorf("one in the project needs it: %v; one outside: %v", needs("linked"), needs("mine"))
	}
	if places.Writable = []string{places.Home}; !needs("mine") {
		t.Error("one in a further folder of the workspace needs none")
	}
}

func TestHooksThatCannotRunAreNamed(t *testing.T) {
	for hooks, warning := range map[string]string{
		"\n  SessionStart: [{command: x}]":                  "its SessionStart hook does not run",
		"\n  Stop:\n  - hooks: [{type: prompt, prompt: x}]": "line 5: this Stop hook does not run",
		" guard.sh":    "line 3: hooks must hold",
		"\n  Stop: [{": "none of its hooks runs",
	} {
		p := load(lay(t, "repo", files{"config/agents/a.md": front("name: a\nhooks:"+hooks, "x")}))
		wantProblems(t, open(t, p, p.Agents.Find("a")).Warnings, warning)
	}
}

func TestPlugins(t *testing.T) {
	places := lay(t, "repo", files{
		"kit/skills/s/SKILL.md": front("description: x", "x"),
		"kit/commands/c.md":     front("allowed-tools: Bash(${CLAUDE_PLUGIN_ROOT}/run:*)", "See ${CLAUDE_PLUGIN_ROOT}"),
		"kit/extra/one.md":      "x",
		"kit/agents/a.md":       front("description: x", "x"),
	})
	dir := filepath.Join(filepath.Dir(places.Cwd), "kit")
	places.Plugins = []config.Plugin{{
		Name: "kit", Dir: dir, Skills: under(dir, "skills", "skills/s"), Commands: under(dir, "commands", "extra/one.md"), Agents: under(dir, "agents", "none"),
	}}
	p := load(places)
	if got := fmt.Sprint(p.Commands); got != "[{kit:c See ${CLAUDE_PLUGIN_ROOT} } {kit:one x } {kit:s x }]" || p.Agents.String() != agentsHeader+"\n- kit:a: x" {
		t.Errorf("got %s and %s", got, p.Agents)
	}
	c := open(t, p, p.Command("kit:c"))
	if c.Expand("", nil) != "See "+dir || terms.Spell(c.Terms.Allow) != "Bash("+dir+"/run:*)" || c.Consent != "" {
		t.Errorf("the command is %+v", c)
	}
}

func TestReports(t *testing.T) {
	places := lay(t, "repo", files{
		"repo/AGENTS.override.md":        "x",
		"repo/AGENTS.md":                 "y",
		"repo/.claude/skills/loose.md":   "x",
		"repo/.claude/skills/s/SKILL.md": front("name: Other\ndescription: x", "x"),
		"repo/.claude/skills/gone":       "-> nowhere",
		"repo/.claude/commands/c.md":     front("context: fork\nagent: Explore", "x"),
		"repo/.claude/commands/bad.md":   "",
		"config/commands/c.md":           "x",
		"repo/.claude/agents/a.md":       front("color: red\ntools: Read, WebSearch, mcp__db\nisolation: worktree\nmcpServers: [db]\nskills: lost", "x"),
		"repo/.claude/agents/notes.md":   "x",
		"repo/.cursor/rules/go.mdc":      front("globs: *.go", "x"),
		"repo/.cursor/rules/manual.mdc":  "x",
	})
	var got []string
	for _, f := range load(places).Reports(func(*Definition) []string { return nil }) {
		line := fmt.Sprintf("%s [%s] %s", f.Path, f.InForce, strings.Join(f.Skipped, "; "))
		got = append(got, strings.ReplaceAll(line, filepath.Dir(places.Cwd)+string(filepath.Separator), ""))
	}
	wantProblems(t, got,
		"repo/AGENTS.override.md [instructions]",
		"repo/AGENTS.md [] repo/AGENTS.override.md is read in its place",
		`repo/.claude/skills/s/SKILL.md [the skill s] it is named after its folder, not "Other"`,
		"repo/.claude/skills/gone [] it is a link to nothing",
		"repo/.claude/skills/loose.md [] a skill is a folder with a SKILL.md",
		"repo/.claude/commands/c.md [the command /c] context: fork does not apply, so it runs in this conversation and with its tools; sluice does not act on agent",
		"config/commands/c.md [] the name c is taken by repo/.claude/commands/c.md",
		"repo/.claude/agents/a.md [the agent a] isolation does not apply, so it works in the session's own folder; tools: sluice has no WebSearch; skills: there is no lost; sluice does not act on mcpServers",
		"repo/.claude/agents/notes.md [] it has no front matter",
		"repo/.cursor/rules/go.mdc [a rule for *.go]",
		"repo/.cursor/rules/manual.mdc [] it has neither globs nor a description",
		" [] repo/.claude/commands/bad.md was left out")
}

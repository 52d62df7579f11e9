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
	p := Load(lay(t, "repo", files{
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
	p := Load(lay(t, "repo", files{"config/agents/a.md": front("disallowedTools: Bash(rm:*", "x")}))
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
	p := Load(places)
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
	p := Load(places)
	if got := fmt.Sprint(p.Commands); got != "[{kit:c See ${CLAUDE_PLUGIN_ROOT} } {kit:one x } {kit:s x }]" || p.Agents.String() != agentsHeader+"\n- kit:a: x" {
		t.Errorf("got %s and %s", got, p.Agents)
	}
	c := open(t, p, p.Command("kit:c"))
	if c.Expand("", nil) != "See "+dir || terms.Spell(c.Terms.Allow) != "Bash("+dir+"/run:*)" || c.Consent != "" {
		t.Errorf("the command is %+v", c)
	}
}

func TestSurvey(t *testing.T) {
	places := lay(t, "repo", files{
		"repo/AGENTS.override.md":        "x",
		"repo/AGENTS.md":                 "y",
		"repo/.claude/skills/loose.md":   "x",
		"repo/.claude/skills/s/SKILL.md": front("name: Other\ndescription: x", "x"),
		"repo/.claude/skills/gone":       "-> nowhere",
		"repo/.claude/commands/c.md":     front("context: fork\nagent: Explore", "x"),
		"repo/.claude/commands/bad.md":   "",
		"config/commands/c.md":           "x",
		"repo/.claude/agents/a.md":       front("color: red\ntools: Read, WebSearch, mcp__db\nhooks:\n  Stop: []\nmcpServers: [db]\nskills: lost", "x"),
		"repo/.claude/agents/notes.md":   "x",
		"repo/.cursor/rules/go.mdc":      front("globs: *.go", "x"),
		"repo/.cursor/rules/manual.mdc":  "x",
	})
	found, problems := Load(places).Survey(func(*Definition) []string { return nil })
	var got []string
	for _, f := range found {
		line := fmt.Sprintf("%s %s [%s] %s", f.Kind, f.Path, f.Use, strings.Join(f.Notes, "; "))
		got = append(got, strings.ReplaceAll(line, filepath.Dir(places.Cwd)+string(filepath.Separator), ""))
	}
	wantProblems(t, got,
		"instructions repo/AGENTS.override.md [always]",
		"instructions repo/AGENTS.md [] repo/AGENTS.override.md is read in its place",
		`skill repo/.claude/skills/s/SKILL.md [s] it is named after its folder, not "Other"`,
		"skill repo/.claude/skills/gone [] it is a link to nothing",
		"skill repo/.claude/skills/loose.md [] a skill is a folder with a SKILL.md",
		"command repo/.claude/commands/c.md [c] context: fork does not apply, so it runs in this conversation and with its tools; sluice does not act on agent",
		"command config/commands/c.md [] the name c is taken by repo/.claude/commands/c.md",
		"agent repo/.claude/agents/a.md [a] its hooks do not run unless you move them to the settings; tools: sluice has no WebSearch; sluice does not act on mcpServers; skills: there is no lost",
		"agent repo/.claude/agents/notes.md [] it has no front matter",
		"rule repo/.cursor/rules/go.mdc [for *.go]",
		"rule repo/.cursor/rules/manual.mdc [] it has neither globs nor a description")
	wantProblems(t, problems, "bad.md was left out")
}

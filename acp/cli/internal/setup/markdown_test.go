package setup

import (
	"path/filepath"
	"testing"
)

func TestDoctorNamesEachMarkdownFileAndWhatIsNotInForce(t *testing.T) {
	src, home := newSource(t), t.TempDir()
	src.Environ = append(src.Environ, "HOME="+home, "USERPROFILE="+home)
	writeFile(t, filepath.Join(home, ".claude/settings.json"), `{"enabledPlugins": {"kit@shop": true}}`)
	writeFile(t, filepath.Join(home, ".claude/plugins/installed_plugins.json"), `{"plugins": {"kit@shop": [{"installPath": "~/kit"}]}}`)
	writeFile(t, filepath.Join(home, "kit/agents/scout.md"), "---\ndescription: Looks\n---")
	for path, text := range map[string]string{
		"AGENTS.md":                 "Be brief.",
		".claude/agents/r.md":       "---\nname: reviewer\nmodel: haiku\ntools: Read, WebSearch\n---\nReview.",
		".claude/commands/ship.md":  "---\nallowed-tools: Bash(make:*)\n---\nShip.",
		".claude/commands/bad.md":   "---\ndescription: x",
		".claude/rules/go.md":       "---\npaths: '**/*.go'\n---\nTabs.",
		".claude/commands/init.md":  "Start.",
		".github/agents/x.agent.md": "x",
		".cursor/rules/manual.mdc":  "Spaces.",
	} {
		writeFile(t, path, text)
	}
	out, _ := runDoctor(t, src, "--offline")
	wantOutput(t, filepath.ToSlash(out),
		"ok    markdown  AGENTS.md: instructions",
		"note  markdown  .claude/agents/r.md: the agent reviewer; tools: sluice has no WebSearch; model: haiku is not in the settings",
		"note  markdown  .claude/commands/ship.md: the command /ship; any allowed-tools and hooks in it wait for your trust",
		"note  markdown  .claude/commands/init.md: the command /init; you cannot type it",
		"kit/agents/scout.md: the agent kit:scout",
		"ok    markdown  .claude/rules/go.md: a rule for **/*.go",
		"note  markdown  .cursor/rules/manual.mdc is not in force: it has neither",
		"note  markdown  .github/agents is not in force: sluice does not look there",
		"note  markdown  .claude/commands/bad.md was left out: its front matter has no closing")
}

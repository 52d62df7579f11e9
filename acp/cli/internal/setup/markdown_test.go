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
		"AGENTS.md":                "Be brief.",
		".claude/agents/r.md":      "---\nname: reviewer\nmodel: haiku\ntools: Read, WebSearch\n---\nReview.",
		".claude/commands/ship.md": "---\nallowed-tools: Bash(make:*)\n---\nShip.",
		".claude/commands/bad.md":  "---\ndescription: x",
		".claude/rules/go.md":      "---\npaths: '**/*.go'\n---\nTabs.",
		".cursor/rules/manual.mdc": "Spaces.",
	} {
		writeFile(t, path, text)
	}
	out, _ := runDoctor(t, src, "--offline")
	wantOutput(t, filepath.ToSlash(out),
		"ok    prompt    AGENTS.md (always)",
		"note  agent     .claude/agents/r.md (reviewer): tools: sluice has no WebSearch; model: haiku is not in the settings",
		"note  command   .claude/commands/ship.md (ship): its allowed-tools wait for your trust",
		"kit/agents/scout.md (kit:scout)",
		"ok    rule      .claude/rules/go.md (for **/*.go)",
		"note  rule      .cursor/rules/manual.mdc is not in force: it has neither",
		"note  files     .claude/commands/bad.md was left out: its front matter has no closing")
}

package conformance

import (
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/langserver"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
	"sluice/tools/sandbox"
)

func TestTheSandboxHidesWhatAnAgentMayNotRead(t *testing.T) {
	t.Parallel()
	if sandbox.Available() != nil || !sandbox.Here().GuardsFiles() {
		t.Skip("no sandbox here can hide files")
	}
	m, peek := model.New(t, model.Chat), model.Bash("sh peek.sh")
	agents(m, map[string][]model.Step{
		"root":  {model.Call("run_subagent", "description", "d", "prompt", "child", "subagent_type", "pupil")},
		"child": {peek},
		"alone": {peek},
	})
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeAuto, Files: map[string]string{
		"answers": "forty-two", "peek.sh": `echo "got <$(cat answers)>"`,
		".claude/agents/pupil.md": "---\ndisallowedTools: Read(answers)\n---\nThink for yourself.",
	}})
	contains(t, "the pupil's report", e.NewSession().Run("root").Answer(), "got <>")
	contains(t, "the answer without it", e.NewSession().Run("alone").Answer(), "got <forty-two>")
}

func TestARenameKeepsToAnAgentsLimits(t *testing.T) {
	t.Parallel()
	for matter, left := range map[string]string{
		"tools: LSP, Write, Edit": "DEF y\n", "tools: LSP": "DEF x\n", "permissionMode: plan": "DEF x\n", "tools: LSP, Write, Edit(docs/**)": "DEF x\n",
	} {
		m := model.New(t, model.Chat)
		agents(m, map[string][]model.Step{
			"root":  {model.Call("run_subagent", "description", "d", "prompt", "child", "subagent_type", "a")},
			"child": {lspCall("rename", "a.fake", 1, "x", "new_name", "y")},
		})
		e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull, Settings: langserver.Settings(langserver.Pushes), Files: map[string]string{
			"a.fake": "DEF x\n", ".claude/agents/a.md": "---\n" + matter + "\n---",
		}})
		e.NewSession().Run("root")
		equal(t, "the file, with "+matter, e.Read("a.fake"), left)
	}
}

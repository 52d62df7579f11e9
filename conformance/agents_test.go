package conformance

import (
	"testing"

	"sluice/conformance/internal/editor"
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

package conformance

import (
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// Only older journals may rely on the table of phrases in package event.
func TestFileToolsMarkTheirAdvice(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	s := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull, Files: map[string]string{
		"f": "one\none\n", "long": strings.Repeat("x", 5000), "../data/skills/pdf/SKILL.md": "---\ndescription: PDFs\n---\nUse qpdf.",
	}}).NewSession()
	patch := func(body string) model.Step {
		return model.Call("apply_patch", "patch", "*** Begin Patch\n"+body+"\n*** End Patch")
	}
	for advice, call := range map[string]model.Step{
		"glob can find":         model.Read("absent"),
		"Go on with offset=2":   model.Call("read", "file_path", "f", "limit", 1),
		"grep shows":            model.Read("long"),
		"The nearest lines":     model.Edit("f", "ones", "two"),
		"add surrounding lines": model.Edit("f", "one", "two"),
		"use write":             model.Edit("f", "", "two"),
		"update it":             patch("*** Add File: f\n+two"),
		"add context":           patch("*** Update File: f\n-one\n+two"),
		"hunks go in":           patch("*** Update File: f\n-three\n+two"),
		"copy it":               patch("*** Update File: f\n@@ absent\n-one\n+two"),
		"before a bracket":      model.Call("glob", "pattern", "["),
		"relative paths":        model.Call("skill", "name", "pdf"),
		"the skills are":        model.Call("skill", "name", "absent"),
	} {
		contains(t, "what the model is told", resultOfCall(m, s, call), advice)
		results := editor.Payloads[event.ToolResult](s.Journal())
		contains(t, "what is marked", strings.Join(results[len(results)-1].Advice, ""), advice)
	}
}

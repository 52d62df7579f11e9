//go:build unix

package conformance

import (
	"fmt"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
)

const madeUpKey = "sk-made-up-0123456789abcdef"

func TestAKeyInAProjectsSettingsStaysOutOfTheJournal(t *testing.T) {
	t.Parallel()
	const file = ".claude/settings.local.json"
	m := model.New(t, model.Chat)
	s := editor.Start(t, editor.Config{Model: m, Files: map[string]string{file: `{"env": {"OPENAI_API_KEY": "` + madeUpKey + `"}}`}}).NewSession()
	contains(t, "the result", resultOfCall(m, s, model.Read(file)), `"OPENAI_API_KEY": "***"`)
	lacks(t, "the journal", fmt.Sprint(s.Journal()), madeUpKey)
}

func TestNoHookIsToldAKey(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{
		Model: m, Env: []string{"OPENAI_API_KEY=" + madeUpKey}, Files: map[string]string{"notes": "read " + madeUpKey},
		Settings: "hooks: {PostToolUse: [{command: 'cat >> log'}], PreCompact: [{command: 'cat >> log'}]}",
	})
	s := e.NewSession()
	resultOfCall(m, s, model.Read("notes"))
	m.Always(model.Text("A summary."))
	m.AllowRewrites()
	s.Run("/compact keep " + madeUpKey)
	contains(t, "the hooks' input", e.Read("log"), "read ***", "keep ***")
	lacks(t, "the hooks' input", e.Read("log"), madeUpKey)
}

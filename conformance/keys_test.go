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

package conformance

import (
	"bytes"
	"reflect"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/langserver"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

func TestTraitsAreStoredAndNotSent(t *testing.T) {
	for _, dialect := range []model.Dialect{model.Chat, model.Messages, model.Responses} {
		m := model.New(t, dialect)
		m.Reply(model.Text("Done."))
		files := map[string]string{".claude/skills/a/SKILL.md": "---\ndescription: A\n---\nDo it.", "a.fake": ""}
		s := editor.Start(t, editor.Config{Model: m, Settings: "code_mode: true\n" + langserver.Settings(langserver.Pushes), Files: files}).NewSession()
		s.Run("Go.")
		if body := m.LastRequest().Body; bytes.Contains(body, []byte("traits")) || bytes.Contains(body, []byte("WebFetch")) {
			t.Errorf("the provider got traits: %s", body)
		}
		declared := map[string]event.Traits{}
		for _, e := range s.Journal() {
			briefing, _ := e.Payload.(event.Briefing)
			for _, tool := range briefing.Tools {
				tool.Traits.Spellings = event.Spellings{}
				declared[tool.Name] = tool.Traits
			}
		}
		for name, builtin := range event.BuiltinTraits() {
			if !reflect.DeepEqual(declared[name], builtin) {
				t.Errorf("%s declares %+v, but the table for older journals has %+v", name, declared[name], builtin)
			}
		}
	}
}

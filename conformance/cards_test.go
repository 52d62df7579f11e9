//go:build unix

package conformance

import (
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

func TestCardsLeaveOutWhatIsForTheModel(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{
		Model: m, Mode: event.ModeFull, Files: map[string]string{"a": "one\ntwo\n"},
		Settings: "permissions: {deny: ['Bash(rm *)']}\n" + hookSettings("PostToolUse", hookPrinting(`"additionalContext": "Now run the linter."`)),
	})
	s := e.NewSession()
	cases := []struct {
		call         model.Step
		fact, advice string
	}{
		{model.Bash("echo out; exit 3"), "exit status 3", "Now run the linter."},
		{model.Bash("rm a"), "Bash(rm *)", "Do not look"},
		{model.Call("bash", "command", "sleep 9", "timeout_ms", 1), "timed out", "raise timeout_ms"},
		{model.Call("read", "file_path", "a", "limit", 1), "one", "offset=2"},
		{model.Read("absent"), "no such file", "glob"},
		{model.Call("edit", "file_path", "a", "old_string", "two more", "new_string", "x"), "not found", "copy it"},
		{model.Call("grep", "pattern", "("), "missing closing", "literally"},
	}
	for _, c := range cases {
		contains(t, "what the model is told", resultOfCall(m, s, c.call), c.fact, c.advice)
	}
	for _, cards := range [][]editor.Card{s.View().Cards, e.Restart().Load(s.ID).View().Cards} {
		for i, c := range cases {
			if text := cards[i].Text; !strings.Contains(text, c.fact) || strings.Contains(text, c.advice) {
				t.Errorf("the card should have %q and not %q:\n%s", c.fact, c.advice, text)
			}
		}
	}
}

package conformance

import (
	"fmt"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

func TestAnOutputLimitThatFillsTheWindowCostsNoCompaction(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Messages)
	m.AllowRewrites()
	m.Reply(model.Text(strings.Repeat("Lorem ipsum. ", 1200)))
	m.Reply(model.Error(413, "Request too large for model m on tokens per minute (TPM): Limit 16000, Requested 23000"))
	m.Always(model.Text("Two."))
	s := editor.Start(t, editor.Config{Model: m}).NewSession()
	s.Run("One.")
	s.Run("Two.")
	equal(t, "the limit", m.LastRequest().Get("max_tokens").Int(), 4000)
	equal(t, "summaries", len(editor.Payloads[event.CompactionBegin](s.Journal())), 0)
}

func TestABareRefusalIsPutDownToAFieldOnlyUntilTheModelHasAnswered(t *testing.T) {
	t.Parallel()
	for answered, want := range map[bool]struct{ fields, summaries int }{false: {0, 0}, true: {1, 1}} {
		m := model.New(t, model.Chat)
		m.AllowRewrites()
		m.Always(model.Text(strings.Repeat("Lorem ipsum. ", 3000)))
		s := editor.Start(t, editor.Config{Model: m}).NewSession()
		if answered {
			s.Run("One.")
		}
		m.Reply(model.Error(400, "Bad Request"))
		s.Run("Two.")
		equal(t, "stream options", len(m.LastRequest().Get("stream_options").Map()), want.fields)
		equal(t, "summaries", len(editor.Payloads[event.CompactionEnd](s.Journal())), want.summaries)
	}
}

func TestARefusalQuotesNoSecretOfTheProviders(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	secrets := []string{"in-the-query", "in-a-header", "in-a-cookie", "in-the-body", "from-the-command"}
	m.Always(model.Error(401, "Refused for team-turquoise: "+strings.Join(secrets, " ")))
	e := editor.Start(t, editor.Config{Settings: editor.QuickRetries + fmt.Sprintf(`
providers:
  box:
    base_url: %s?api-version=1&key=in-the-query
    models: [fake]
    headers: {apikey: in-a-header, Cookie: a=b; session=in-a-cookie}
    body: {api_key: in-the-body, prompt_cache_key: team-turquoise}
    key_command: echo from-the-command
`, m.URL)})
	s := e.NewSession()
	message := s.Prompt("Go.").Error().Message
	contains(t, "the error", message, "team-turquoise", "key_command")
	lacks(t, "the error", message, "sluice login")
	lacks(t, "all that is shown and stored", fmt.Sprintf("%s %+v %+v", message, s.Journal(), s.View()), secrets...)
}

func TestAnOddAttachmentIsEnoughForAPrompt(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Seen."))
	s := editor.Start(t, editor.Config{Model: m}).NewSession()
	_, picture := tinyPicture(t)
	encoded := picture["data"].(string)
	s.Run("", editor.Params{"type": "image", "mimeType": "image/png", "data": "data:image/png;base64," + strings.TrimRight(encoded, "=")})
	contains(t, "the image", strings.Join(m.LastRequest().Texts(model.Image), ""), encoded)
	s.Run("", editor.Params{"type": "image", "mimeType": "image/heic", "data": "AAAA", "uri": "file:///p/a.heic"})
	contains(t, "the prompt", m.LastRequest().Last().Text, "left out", "/p/a.heic")
}

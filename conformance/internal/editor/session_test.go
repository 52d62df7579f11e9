package editor

import (
	"fmt"
	"strings"
	"testing"
)

// complaints is a test that keeps its errors.
type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func TestEditorObjects(t *testing.T) {
	update := func(session, members string) string {
		return `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"` + session + `","update":{` + members + `}}}`
	}
	var (
		chunk    = `"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"hi"}`
		announce = update("s", `"sessionUpdate":"tool_call","toolCallId":"c","title":"t"`)
		complete = update("s", `"sessionUpdate":"tool_call_update","toolCallId":"c","status":"completed"`)
		response = `{"jsonrpc":"2.0","id":1,"result":{"stopReason":"end_turn"}}`
	)
	for want, lines := range map[string][]string{
		"":                          {update("s", chunk), announce, complete, response},
		"never announced":           {complete},
		"announced before":          {announce, announce},
		"has ended":                 {announce, complete, complete},
		"is pending":                {announce, response},
		"after its turn's response": {response, update("s", chunk)},
		"does not know":             {update("other", chunk)},
		"does not fit the schema":   {update("s", chunk+`,"messageid":"m"`)},
	} {
		c := &complaints{TB: t}
		e := &Editor{t: c, sessions: map[string]*Session{}}
		s := e.session("s")
		s.known, s.prompts = true, 1
		e.pending = map[string]*Pending{"1": {method: "session/prompt", session: s}}
		for _, line := range lines {
			e.receive(Line{FromAgent: true, Text: line})
		}
		if !strings.Contains(c.text, want) || want == "" && c.text != "" {
			t.Errorf("the editor said %q, want %q", c.text, want)
		}
	}
}

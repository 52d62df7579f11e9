package schema

import "testing"

func TestCheck(t *testing.T) {
	update := func(members string) string {
		return `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{` + members + `}}}`
	}
	card := func(members string) string {
		return update(`"sessionUpdate":"tool_call","toolCallId":"c","title":"t",` + members)
	}
	for line, fits := range map[string]bool{
		card(`"kind":"edit"`): true,
		card(`"rawInput":{"any":{"thing":1}},"_meta":{"any":1}`):       true,
		card(`"content":[{"type":"diff","path":"/a","newText":""}]`):   true,
		`{"jsonrpc":"2.0","id":1,"result":{"stopReason":"end_turn"}}`:  true,
		`{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"m"}}`: true,

		card(`"kind":7`):      false,
		card(`"rawinput":{}`): false,
		card(`"entries":[]`):  false, // another variant's key
		card(`"content":[{"type":"diff","path":"/a","newText":"","old":""}]`):    false,
		update(`"sessionUpdate":"tool_call","toolCallId":"c"`):                   false,
		`{"jsonrpc":"2.0","id":1,"result":{}}`:                                   false,
		`{"jsonrpc":"2.0","id":1,"result":{"stopReason":"end_turn"},"more":1}`:   false,
		`{"jsonrpc":"2.0","id":1,"error":{"code":"1","message":"m"}}`:            false,
		`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":"s"}}`: false, // the editor's to send
		`{"id":1,"result":{"stopReason":"end_turn"}}`:                            false,
		"Migrating…": false,
	} {
		if err := Check([]byte(line), "session/prompt"); (err == nil) != fits {
			t.Errorf("%s: fits is %v, but the error is %v", line, fits, err)
		}
	}
}

package wire_test

import (
	"testing"

	"sluice/acp/wire"
)

// The mapping package's cases show every update. These are the edges of the encoding.
func TestUpdateLines(t *testing.T) {
	for _, c := range []struct {
		update wire.Update
		want   string
	}{
		{
			wire.Chunk{Kind: wire.AgentChunk, Content: wire.TextBlock("{\"<\n\u2028\xff{")},
			`"agent_message_chunk","content":{"type":"text","text":"{\"<\n\u2028\ufffd{"}`,
		},
		{wire.ToolCallUpdate{ID: "c"}, `"tool_call_update","toolCallId":"c"`},
		{
			wire.ToolCallUpdate{ID: "c", Locations: []wire.Location{}, Content: []wire.ToolContent{}},
			`"tool_call_update","toolCallId":"c","locations":[],"content":[]`,
		},
		{
			wire.ToolCall{ID: "c", Title: "t", Content: []wire.ToolContent{wire.Diff{Path: "/new", Created: true}, wire.Diff{Path: "/empty"}}},
			`"tool_call","toolCallId":"c","title":"t","content":[{"type":"diff","path":"/new","oldText":null,"newText":""},{"type":"diff","path":"/empty","oldText":"","newText":""}]`,
		},
		{
			wire.ToolCallUpdate{ID: "c", Meta: wire.TerminalMeta{Exit: wire.TerminalExit{ID: "c", Code: new(uint32(0))}}},
			`"tool_call_update","toolCallId":"c","_meta":{"terminal_exit":{"terminal_id":"c","exit_code":0,"signal":null}}`,
		},
		{wire.Plan{}, `"plan","entries":[]`},
		{wire.UsageUpdate{Used: -1}, `"usage_update","used":0,"size":0`},
	} {
		got := string(wire.Notification{SessionID: "s", Update: c.update}.AppendLine([]byte("before\n")))
		want := "before\n" + `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":` + c.want + "}}}\n"
		if got != want {
			t.Errorf("got  %swant %s", got, want)
		}
	}
}

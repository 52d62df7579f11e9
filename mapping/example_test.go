package mapping_test

import (
	"fmt"

	"sluice/acp/wire"
	"sluice/engine/event"
	"sluice/mapping"
)

func ExampleMapper_Map() {
	m := mapping.New(mapping.Client{})
	delta := event.Streaming{Kind: event.TextDelta, MessageID: "t1.m1", Delta: "Hi"}
	for _, n := range m.Map(event.Event{SessionID: "s", Payload: delta}) {
		fmt.Printf("%s", n.AppendLine(nil))
	}
	// Output:
	// {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","messageId":"t1.m1","content":{"type":"text","text":"Hi"}}}}
}

// A card appears when the model begins a call, and follows what it writes.
func ExampleMapper_Map_preview() {
	m := mapping.New(mapping.Client{})
	for _, piece := range []event.Streaming{
		{Kind: event.ToolInputStart, ToolCallID: "t1.c1", Name: "bash"},
		{Kind: event.ToolInputDelta, ToolCallID: "t1.c1", Delta: `{"command":"go te`},
		{Kind: event.ToolInputDelta, ToolCallID: "t1.c1", Delta: `st ./..."}`},
	} {
		for _, n := range m.Map(event.Event{SessionID: "s", Payload: piece}) {
			switch update := n.Update.(type) {
			case wire.ToolCall:
				fmt.Println("new card:", update.Title)
			case wire.ToolCallUpdate:
				fmt.Println("now:", update.Title)
			}
		}
	}
	// Output:
	// new card: Run a command
	// now: go te
	// now: go test ./...
}

func ExampleTitle() {
	fmt.Println(mapping.Title("grep", `{"pattern":"TODO","path":"src"}`, "/project"))
	// Output: Search TODO in src
}

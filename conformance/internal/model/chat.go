package model

import "github.com/tidwall/gjson"

type chatVoice struct{ calls int }

func chatChunk(members ...any) string {
	return `data: {"choices":[{"index":0,"delta":` + JSON(members...) + "}]}\n\n"
}

func (*chatVoice) greet() string { return chatChunk("role", "assistant") }

func (v *chatVoice) begin(_ int, block Item) string {
	if block.Kind != ToolCall {
		return ""
	}
	v.calls++
	function := obj("name", block.Name, "arguments", "")
	return chatChunk("tool_calls", []object{obj("index", v.calls-1, "id", block.ID, "type", "function", "function", function)})
}

func (v *chatVoice) delta(_ int, block Item, text string) string {
	switch block.Kind {
	case ToolCall:
		return chatChunk("tool_calls", []object{obj("index", v.calls-1, "function", obj("arguments", text))})
	case Reasoning:
		return chatChunk("reasoning_content", text)
	}
	return chatChunk("content", text)
}

func (*chatVoice) end(_ int, block Item) string {
	if block.Seal == "" {
		return ""
	}
	return chatChunk("reasoning_details", []object{obj("type", "reasoning.encrypted", "data", block.Seal)})
}

func (v *chatVoice) finish(e ending, u usage) string {
	reason := map[ending]string{stopped: "stop", limited: "length", refused: "content_filter"}[e]
	if e == stopped && v.calls > 0 {
		reason = "tool_calls"
	}
	counts := JSON("prompt_tokens", u.input, "completion_tokens", u.output, "prompt_tokens_details", obj("cached_tokens", u.cached))
	return `data: {"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + "\"}]}\n\n" +
		`data: {"choices":[],"usage":` + counts + "}\n\ndata: [DONE]\n\n"
}

func (r *Request) readChat(body gjson.Result) {
	for _, message := range body.Get("messages").Array() {
		switch content := message.Get("content"); message.Get("role").Str {
		case "system", "developer":
			r.System += content.Str
		case "user":
			r.addContent(User, content)
		case "tool":
			r.add(Item{Kind: ToolResult, ID: message.Get("tool_call_id").Str, Text: content.Str})
		default:
			r.readChatReply(message)
		}
	}
}

func (r *Request) readChatReply(message gjson.Result) {
	thought := Item{Kind: Reasoning, Text: message.Get("reasoning_content").Str, Seal: message.Get("reasoning_details.0.data").Str}
	if thought.Text+thought.Seal != "" {
		r.add(thought)
	}
	calls := message.Get("tool_calls").Array()
	if content := message.Get("content"); content.Type != gjson.Null || len(calls) == 0 {
		r.addContent(Assistant, content)
	}
	for _, call := range calls {
		r.add(Item{Kind: ToolCall, ID: call.Get("id").Str, Name: call.Get("function.name").Str, Text: call.Get("function.arguments").Str})
	}
}

package model

import "github.com/tidwall/gjson"

type messagesVoice struct{ called bool }

func (*messagesVoice) greet() string {
	return named("message_start", "message", obj("role", "assistant", "content", []object{}))
}

func (v *messagesVoice) begin(index int, block Item) string {
	content := obj("type", "text", "text", "")
	switch block.Kind {
	case ToolCall:
		v.called, content = true, obj("type", "tool_use", "id", block.ID, "name", block.Name, "input", obj())
	case Reasoning:
		content = obj("type", "thinking", "thinking", "")
	}
	return named("content_block_start", "index", index, "content_block", content)
}

func (*messagesVoice) delta(index int, block Item, text string) string {
	delta := obj("type", "text_delta", "text", text)
	switch block.Kind {
	case ToolCall:
		delta = obj("type", "input_json_delta", "partial_json", text)
	case Reasoning:
		delta = obj("type", "thinking_delta", "thinking", text)
	}
	return named("content_block_delta", "index", index, "delta", delta)
}

func (*messagesVoice) end(index int, block Item) (events string) {
	if block.Seal != "" {
		events = named("content_block_delta", "index", index, "delta", obj("type", "signature_delta", "signature", block.Seal))
	}
	return events + named("content_block_stop", "index", index)
}

func (v *messagesVoice) finish(e ending, u usage) string {
	reason := map[ending]string{stopped: "end_turn", limited: "max_tokens", refused: "refusal"}[e]
	if e == stopped && v.called {
		reason = "tool_use"
	}
	counts := obj("input_tokens", u.input-u.cached, "cache_read_input_tokens", u.cached, "output_tokens", u.output)
	return named("message_delta", "delta", obj("stop_reason", reason), "usage", counts) + named("message_stop")
}

func (r *Request) readMessages(body gjson.Result) {
	r.System = body.Get("system.0.text").Str
	for _, message := range body.Get("messages").Array() {
		r.addContent(Kind(message.Get("role").Str), message.Get("content"))
	}
}

// addResult reads a tool_result block, whose content is text, or text and then images.
func (r *Request) addResult(block gjson.Result) {
	content := block.Get("content")
	r.add(Item{Kind: ToolResult, ID: block.Get("tool_use_id").Str, Text: content.Str + content.Get("0.text").Str})
	for _, image := range content.Get(`#(type=="image")#`).Array() {
		r.addBlock(User, image)
	}
}

package model

import "github.com/tidwall/gjson"

type responsesVoice struct{ output []object }

func (*responsesVoice) greet() string {
	return named("response.created", "response", obj("status", "in_progress"))
}

func outputItem(block Item) object {
	parts := func(kind string) []object {
		if block.Text == "" {
			return []object{}
		}
		return []object{obj("type", kind, "text", block.Text)}
	}
	switch block.Kind {
	case ToolCall:
		return obj("type", "function_call", "id", "fc_"+block.ID, "call_id", block.ID, "name", block.Name, "arguments", block.Text)
	case Reasoning:
		return obj("type", "reasoning", "id", block.ID, "summary", parts("summary_text"), "encrypted_content", block.Seal)
	}
	return obj("type", "message", "id", block.ID, "role", "assistant", "content", parts("output_text"))
}

func (*responsesVoice) begin(index int, block Item) string {
	return named("response.output_item.added", "output_index", index, "item", outputItem(block))
}

func (*responsesVoice) delta(index int, block Item, text string) string {
	kind, id := "response.output_text.delta", block.ID
	switch block.Kind {
	case ToolCall:
		kind, id = "response.function_call_arguments.delta", "fc_"+id
	case Reasoning:
		kind = "response.reasoning_summary_text.delta"
	}
	return named(kind, "output_index", index, "item_id", id, "delta", text)
}

func (v *responsesVoice) end(index int, block Item) string {
	item := outputItem(block)
	v.output = append(v.output, item)
	return named("response.output_item.done", "output_index", index, "item", item)
}

func (v *responsesVoice) finish(e ending, u usage) string {
	counts := obj("input_tokens", u.input, "input_tokens_details", obj("cached_tokens", u.cached), "output_tokens", u.output)
	if e == stopped {
		return named("response.completed", "response", obj("status", "completed", "output", v.output, "usage", counts))
	}
	why := obj("reason", map[ending]string{limited: "max_output_tokens", refused: "content_filter"}[e])
	return named("response.incomplete", "response", obj("status", "incomplete", "incomplete_details", why, "output", v.output, "usage", counts))
}

func (r *Request) readResponses(body gjson.Result) {
	r.System = body.Get("instructions").Str
	for _, item := range body.Get("input").Array() {
		switch item.Get("type").Str {
		case "function_call":
			r.add(Item{Kind: ToolCall, ID: item.Get("call_id").Str, Name: item.Get("name").Str, Text: item.Get("arguments").Str})
		case "function_call_output":
			r.add(Item{Kind: ToolResult, ID: item.Get("call_id").Str, Text: item.Get("output").Str})
		case "reasoning":
			r.add(Item{Kind: Reasoning, Text: item.Get("summary.0.text").Str, Seal: item.Get("encrypted_content").Str})
		default:
			r.addContent(Kind(item.Get("role").Str), item.Get("content"))
		}
	}
}

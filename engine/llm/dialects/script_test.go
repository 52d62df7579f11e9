package dialects

import (
	"fmt"
	"strings"

	"sluice/engine/llm/internal/llmtest"
)

// A piece is a block of a scripted reply: "text", "think", or a call to the tool of that name.
type piece struct{ kind, text string }

// The ways in which a scripted reply ends.
const (
	finished = iota
	atLimit
	refused
	cutOff
)

// script returns the response that a well-behaved server gives in a dialect.
// Its usage is 100 tokens in, 60 of them cached, and 20 out.
func script(dialect string, end int, pieces ...piece) string {
	var s writer
	block, ending := s.chat, s.chatEnd
	switch dialect {
	case "responses":
		block, ending = s.responses, s.responsesEnd
	case "messages":
		block, ending = s.messages, s.messagesEnd
		s.add(`{"type":"message_start","message":{"usage":{"input_tokens":40,"cache_read_input_tokens":60,"output_tokens":1}}}`)
	}
	for i, p := range pieces {
		block(i, p, end != cutOff || i < len(pieces)-1)
	}
	if end != cutOff {
		ending(end)
	}
	return s.String()
}

type writer struct{ strings.Builder }

func (s *writer) add(format string, args ...any) {
	s.WriteString(llmtest.SSE(fmt.Sprintf(format, args...)))
}

// deltas sends text a character at a time, as the last argument of format.
func (s *writer) deltas(text, format string, args ...any) {
	for _, r := range text {
		s.add(format, append(args, string(r))...)
	}
}

func (s *writer) chat(i int, p piece, _ bool) {
	switch p.kind {
	case "text":
		s.deltas(p.text, `{"choices":[{"delta":{"content":%q}}]}`)
	case "think":
		s.deltas(p.text, `{"choices":[{"delta":{"reasoning_details":[{"text":%q,"signature":"SEAL"}]}}]}`)
	default:
		s.add(`{"choices":[{"delta":{"tool_calls":[{"index":%d,"id":"call_0","function":{"name":%q}}]}}]}`, i, p.kind)
		s.deltas(p.text, `{"choices":[{"delta":{"tool_calls":[{"index":%d,"function":{"arguments":%q}}]}}]}`, i)
	}
}

func (s *writer) chatEnd(end int) {
	s.add(`{"choices":[{"delta":{},"finish_reason":%q}]}`, []string{"stop", "length", "content_filter"}[end])
	s.add(`{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":20,"prompt_tokens_details":{"cached_tokens":60}}}`)
	s.add(`[DONE]`)
}

func (s *writer) responses(i int, p piece, closed bool) {
	kind, item := "function_call_arguments", fmt.Sprintf(`"type":"function_call","call_id":"call_0","name":%q`, p.kind)
	switch p.kind {
	case "text":
		kind, item = "output_text", `"type":"message"`
	case "think":
		kind, item = "reasoning_summary_text", `"type":"reasoning","encrypted_content":"SEAL"`
	}
	s.add(`{"type":"response.output_item.added","output_index":%d,"item":{%s}}`, i, item)
	s.deltas(p.text, `{"type":"response.%s.delta","output_index":%d,"delta":%q}`, kind, i)
	if closed {
		s.add(`{"type":"response.output_item.done","output_index":%d,"item":{%s}}`, i, item)
	}
}

func (s *writer) responsesEnd(end int) {
	s.add(`{"type":"response.%s","response":{"incomplete_details":{"reason":%q},"usage":{"input_tokens":100,"output_tokens":20,"input_tokens_details":{"cached_tokens":60}}}}`,
		[]string{"completed", "incomplete", "incomplete"}[end], []string{"", "max_output_tokens", "content_filter"}[end])
}

func (s *writer) messages(i int, p piece, closed bool) {
	field, block := `"input_json_delta","partial_json"`, fmt.Sprintf(`"tool_use","id":"call_0","name":%q,"input":{}`, p.kind)
	switch p.kind {
	case "text":
		field, block = `"text_delta","text"`, `"text"`
	case "think":
		field, block = `"thinking_delta","thinking"`, `"thinking","signature":"SEAL"`
	}
	s.add(`{"type":"content_block_start","index":%d,"content_block":{"type":%s}}`, i, block)
	s.deltas(p.text, `{"type":"content_block_delta","index":%d,"delta":{"type":%s:%q}}`, i, field)
	if closed {
		s.add(`{"type":"content_block_stop","index":%d}`, i)
	}
}

func (s *writer) messagesEnd(end int) {
	s.add(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":20}}`, []string{"end_turn", "max_tokens", "refusal"}[end])
	s.add(`{"type":"message_stop"}`)
}

package messages

import (
	"fmt"
	"strings"
	"testing"

	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/llmtest"
)

var sse = llmtest.SSE

const over = `{"type":"message_stop"}`

func start(i int, block string) string {
	return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, block)
}

func delta(i int, kind, field, value string) string {
	return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"%s_delta",%q:%q}}`, i, kind, field, value)
}

func text(i int, s string) string      { return delta(i, "text", "text", s) }
func thinking(i int, s string) string  { return delta(i, "thinking", "thinking", s) }
func arguments(i int, s string) string { return delta(i, "input_json", "partial_json", s) }
func stop(i int) string                { return fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, i) }
func reason(s string) string           { return `{"type":"message_delta","delta":{"stop_reason":"` + s + `"}}` }
func use(input string) string          { return `{"type":"tool_use","id":"a","name":"f","input":` + input + `}` }

func cases() []llmtest.Case {
	const one, single = `{"n":1}`, `f({"n":1}) stop`
	var all []llmtest.Case
	add := func(name, want string, events ...string) {
		all = append(all, llmtest.Case{Name: name, Response: sse(events...), Want: want})
	}
	end := reason("end_turn")

	add("input in the start", single, start(0, use(one)), stop(0), end)
	add("input in the start and in deltas", single, start(0, use(one)), arguments(0, one), stop(0), end)
	add("no input in the start", single, start(0, use("null")), arguments(0, one), stop(0), end)
	add("text in the start", "text(ab) stop", start(0, `{"type":"text","text":"a"}`), text(0, "b"), end)
	add("content in message_start", "text(a) stop", `{"type":"message_start","message":{"content":[{"type":"text","text":"a"}]}}`, end)
	add("no starts or stops", "think(t) text(a) stop", thinking(0, "t"), text(0, "a"), end)
	add("no index", "text(ab) stop", text(3, "a"), `{"type":"content_block_delta","delta":{"type":"text_delta","text":"b"}}`, end)
	add("one index", `text(a) f({"n":1}) stop`, text(0, "a"), start(0, use("{}")), arguments(0, one), end)
	add("overlapping blocks", "think(tu) text(a) stop", thinking(0, "t"), text(1, "a"), stop(1), thinking(0, "u"), stop(0), end)
	add("empty blocks", single, start(0, `{"type":"text","text":""}`), stop(0), start(1, `{"type":"thinking"}`), stop(1), start(2, use(one)), end)
	add("a server's own tool", "text(a) stop", start(0, `{"type":"server_tool_use","name":"search"}`), arguments(0, one), stop(0), text(1, "a"), end)
	add("a stop commits", `f({"n":1}) transport`, start(0, use("{}")), arguments(0, one), stop(0))
	add("no message_stop", "text(a) stop", text(0, "a"), end)
	add("no stop reason", "text(a) stop", text(0, "a"), over)
	add("no stop reason inside a call", "transport", start(0, use("{}")), arguments(0, "{"), over)
	add("a null stop reason", "transport", text(0, "a"), `{"type":"message_delta","delta":{"stop_reason":null}}`)
	add("unclosed but finished", "f({) stop", start(0, use("{}")), arguments(0, "{"), stop(0), reason("tool_use"))
	add("the window is full", "text(a) max_tokens", text(0, "a"), reason("model_context_window_exceeded"))
	add("a refusal without content", "refusal", reason("refusal"), over)
	add("a refusal inside a call", "refusal", start(0, use("{}")), stop(0), reason("refusal"))
	add("overloaded", "overloaded", `{"type":"ping"}`, text(0, "a"), `{"type":"error","error":{"type":"overloaded_error"}}`)
	return append(all, llmtest.Case{Name: "not streamed", Want: `think(t) text(a) f({"n":1}) stop`, Response: `{"type":"message","stop_reason":"tool_use",
		"content":[{"type":"thinking","thinking":"t","signature":"S"},{"type":"text","text":"a"},` + use(one) + `]}`})
}

func TestDecode(t *testing.T) { llmtest.Run(t, newDecoder(""), cases()) }
func FuzzDecode(f *testing.F) { llmtest.Fuzz(f, Dialect{}, newDecoder(""), cases()) }

func encoded(e llm.Endpoint, messages ...llm.Message) []byte {
	return Dialect{}.Encode(e, llm.Request{Messages: messages})
}

func TestRequest(t *testing.T) {
	failed := llmtest.Result("c1", "r", llmtest.Image())
	failed.Blocks[0].IsError = true
	got := Dialect{}.Encode(llm.Endpoint{Model: "claude"}, llm.Request{
		System:   "Be brief.",
		Tools:    []event.ToolSpec{{Name: "f", Description: "Does.", Schema: []byte(`{"type":"object","properties":{}}`)}},
		Messages: []llm.Message{llmtest.User("a"), llmtest.User("b"), llmtest.Assistant(llmtest.Call("c1")), failed, llmtest.User("note")},
	})
	want := `{"model":"claude","stream":true,"max_tokens":32000,"tools":[{"name":"f","description":"Does.","input_schema":{"type":"object","properties":{}}}],` +
		`"system":[{"type":"text","text":"Be brief."@}],"messages":[{"role":"user","content":[{"type":"text","text":"a"}]},` +
		`{"role":"user","content":[{"type":"text","text":"b"@}]},{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"f","input":{}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","is_error":true,"content":[{"type":"text","text":"r"},` +
		`{"type":"image","source":{"type":"base64","media_type":"image/png","data":"cGl4"}}]}]},` +
		`{"role":"user","content":[{"type":"text","text":"note"@}]}]}`
	if want = strings.ReplaceAll(want, "@", `,"cache_control":{"type":"ephemeral"}`); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOtherServersGetAResultsImageAfterIt(t *testing.T) {
	llmtest.Want(t, encoded(llm.Endpoint{}, llmtest.Result("c1", "r", llmtest.Image())),
		"messages.0.content.0.content", `"r"`, "messages.1.content.1.source.data", `"cGl4"`, "messages.1.content.1.cache_control.type", `"ephemeral"`)
}

func TestThinkingGoesBackUntouched(t *testing.T) {
	reply := llmtest.Assistant(llmtest.Play(t, newDecoder(""), sse(
		thinking(0, " t\n"), delta(0, "signature", "signature", "S"), delta(0, "signature", "signature", "T"), stop(0),
		start(1, `{"type":"redacted_thinking","data":"D"}`), stop(1),
		delta(2, "signature", "signature", "U"), stop(2),
		thinking(3, "unsigned"), stop(3), text(4, "a"), reason("end_turn"))).Blocks...)
	llmtest.Want(t, encoded(llm.Endpoint{Flavor: "anthropic"}, reply), "messages.0.content",
		`[{"type":"thinking","thinking":" t\n","signature":"ST"},{"type":"redacted_thinking","data":"D"},`+
			`{"type":"thinking","thinking":"","signature":"U"},{"type":"text","text":"a"}]`)
	llmtest.Want(t, encoded(llm.Endpoint{}, reply), "messages.0.content.3", `{"type":"thinking","thinking":"unsigned","signature":""}`)
}

func TestThinkingOptions(t *testing.T) {
	with := func(model, effort string, limit int, history ...llm.Message) []byte {
		return encoded(llm.Endpoint{Model: model, Effort: effort, MaxOutput: limit}, history...)
	}
	const budget, older = "thinking.budget_tokens", "claude-sonnet-4-5-20250929"
	llmtest.Want(t, with("claude-opus-4-7", "", 0), "thinking", "", "output_config", "")
	llmtest.Want(t, with("claude-opus-4-7", "none", 0), "thinking", `{"type":"disabled"}`)
	llmtest.Want(t, with("claude-sonnet-5", "minimal", 0), "thinking.type", `"adaptive"`, "output_config.effort", `"low"`)
	for _, model := range []string{older, "anthropic/claude-haiku-4.5", "claude-opus-4-20250514", "claude-sonnet-4", "claude-3-7-sonnet", "qwen"} {
		llmtest.Want(t, with(model, "low", 0), budget, "4000", "output_config", "")
	}
	llmtest.Want(t, with(older, "max", 0), budget, "24000")
	llmtest.Want(t, with(older, "max", 1000), "thinking", "")
	llmtest.Want(t, with("claude-3-5-haiku", "", 0), "max_tokens", "8192")

	// A budget is refused in a run of calls that began without thinking.
	own, bare := llmtest.Assistant(llmtest.Thought("t", signed+"S"), llmtest.Call("a")), llmtest.Assistant(llmtest.Call("b"))
	result, answer := llmtest.Result("a", "r"), llmtest.Assistant(llmtest.Text("a"))
	llmtest.Want(t, with(older, "low", 0, own, result, bare, result), budget, "4000")
	llmtest.Want(t, with(older, "low", 0, bare, result), "thinking", "")
	llmtest.Want(t, with(older, "low", 0, bare, result, answer, llmtest.User("next")), budget, "4000")
}

func BenchmarkTextDelta(b *testing.B) {
	llmtest.Benchmark(b, newDecoder(""), "", "event: content_block_delta\n"+sse(text(0, " token")))
}

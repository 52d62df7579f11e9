package responses

import (
	"strconv"
	"testing"

	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/llmtest"
)

var sse = llmtest.SSE

const (
	completed = `{"type":"response.completed","response":{"status":"completed","output":[]}}`
	limit     = `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`
	// The places that an event may name.
	nowhere, first, second = ``, `"output_index":0,`, `"output_index":1,`
)

func id(s string) string { return `"item_id":"` + s + `",` }
func added(at, item string) string {
	return `{` + at + `"type":"response.output_item.added","item":` + item + `}`
}
func done(at, item string) string {
	return `{` + at + `"type":"response.output_item.done","item":` + item + `}`
}
func ends(output string) string {
	return `{"type":"response.completed","response":{"output":[` + output + `]}}`
}

func delta(at, kind, text string) string {
	return `{` + at + `"type":"response.` + kind + `.delta","delta":` + strconv.Quote(text) + `}`
}
func arguments(at, text string) string { return delta(at, "function_call_arguments", text) }

func call(id, arguments string) string {
	return `{"type":"function_call","call_id":"` + id + `","name":"f","arguments":` + strconv.Quote(arguments) + `}`
}

func message(id, text string) string {
	return `{"type":"message","id":"` + id + `","content":[{"type":"output_text","text":"` + text + `"}]}`
}

func cases() []llmtest.Case {
	const one, two, single, both = `{"n":1}`, `{"n":2}`, `f({"n":1}) stop`, `f({"n":1}) f({"n":2}) stop`
	var all []llmtest.Case
	add := func(name, want string, events ...string) {
		all = append(all, llmtest.Case{Name: name, Response: sse(events...), Want: want})
	}
	open, say := added(first, call("a", "")), delta(first, "output_text", "a")

	// Content told in only some of its places.
	add("only in deltas", single, open, arguments(first, one), completed)
	add("only in added", single, added(first, call("a", one)), completed)
	add("only in arguments.done", single, open, `{"type":"response.function_call_arguments.done","arguments":"{\"n\":1}"}`, completed)
	add("only in done", both, done(first, call("a", one)), done(first, call("b", two)), completed)
	add("only in the output", `text(a) f({"n":1}) stop`, ends(message("m", "a")+","+call("a", one)))
	add("everywhere", single, added(first, call("a", one)), arguments(first, one), done(first, call("a", one)), done(first, call("a", one)), ends(call("z", one)))
	add("the rest in done", "text(ab) stop", say, done(first, message("m", "ab")), completed)
	add("spaced anew in done", single, open, arguments(first, one), done(first, call("a", `{"n": 1}`)), completed)
	add("a lost delta", "malformed", open, arguments(first, `{1}`), done(first, call("a", one)), completed)
	add("the name only in done", single, arguments(first, one), done(first, call("a", one)), completed)
	add("an object", single, done(first, `{"type":"function_call","name":"f","arguments":{"n":1}}`), completed)

	// Finding the item.
	add("no index", both, added(nowhere, call("a", "")), added(nowhere, call("b", "")), arguments(id("b"), two), arguments(id("a"), one), completed)
	add("no index and no id", both, added(nowhere, call("", "")), arguments(nowhere, one), added(nowhere, call("", "")), arguments(nowhere, two), completed)
	add("one index", both, open, added(first, call("b", "")), arguments(first+id("a"), one), arguments(first+id("b"), two), completed)
	add("one id", both, open, added(second, call("a", "")), arguments(first+id("a"), one), arguments(second+id("a"), two), completed)
	add("changing ids", "text(ab) stop", added(first, message("1", "")), delta(first+id("2"), "output_text", "a"), done(first, message("3", "ab")), ends(message("4", "ab")))
	add("reasoning closed last", "think(t) text(a) stop", delta(id("r"), "reasoning_text", "t"), delta(id("m"), "output_text", "a"),
		done(nowhere, message("m", "a")), done(nowhere, `{"type":"reasoning","id":"r"}`), completed)
	add("summary sections", "think(t\n\nu) text(a) stop", delta(second, "reasoning_summary_text", "t"), delta(second+`"summary_index":1,`, "reasoning_summary_text", "u"),
		done(second, `{"type":"reasoning","summary":[{"text":"t"},{"text":"u"}]}`), say, completed)
	add("items of other kinds", "text(a) stop", added(second, `{"type":"web_search_call"}`), done(second, `{"type":"web_search_call"}`), say, completed)
	add("split surrogates", "text(🌊) stop", `{"type":"response.output_text.delta","delta":"\ud83c"}`, `{"type":"response.output_text.delta","delta":"\udf0a"}`,
		done(nowhere, message("m", `\ud83c\udf0a`)), completed)

	// Ends.
	add("completed inside a call", "max_tokens", open, arguments(first, `{"n`), done(first, call("a", `{"n`)), completed)
	add("brackets closed by the server", "max_tokens", open, arguments(first, `{"n":1`),
		`{"type":"response.function_call_arguments.done","arguments":"{\"n\":1}"}`,
		done(first, `{"type":"function_call","status":"incomplete","arguments":"{\"n\":1}"}`), limit)
	add("incomplete only by its status", "text(a) max_tokens", say, `{"type":"response.completed","response":{"status":"incomplete"}}`)
	add("filtered", "refusal", `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`)
	add("DONE is not its word", "transport", say, "[DONE]")
	add("an empty message", "empty_response", done(first, message("m", "")), completed)
	add("failed", "quota!", say, `{"type":"response.failed","response":{"error":{"code":"insufficient_quota"}}}`)
	add("failed without a reason", "overloaded", `{"type":"response.failed"}`)
	add("a flat error", "context_window_exceeded!", `{"type":"error","code":"context_length_exceeded","message":"Too long."}`)
	return append(all,
		llmtest.Case{Name: "not streamed", Want: "text(a) stop", Response: `{"status":"completed","error":null,"output":[` + message("m", "a") + `]}`},
		llmtest.Case{Name: "types only as names", Want: "text(a) stop",
			Response: "event: response.output_text.delta\ndata: {\"delta\":\"a\"}\n\nevent: response.completed\ndata: {}\n\n"})
}

func TestDecode(t *testing.T) { llmtest.Run(t, newDecoder, cases()) }
func FuzzDecode(f *testing.F) { llmtest.Fuzz(f, Dialect{}, newDecoder, cases()) }

func TestCompletedAtTheLimitThatWasAskedFor(t *testing.T) {
	e := llmtest.Answer(t, sse(done(first, call("a", "")), `{"type":"response.completed","response":{"usage":{"output_tokens":20}}}`))
	for limit, want := range map[int]string{20: "max_tokens", 21: "f({}) stop"} {
		e.MaxOutput = limit
		if got := llmtest.Collect(t, Dialect{}.Stream(t.Context(), e, llm.Request{})); got.String() != want {
			t.Errorf("with a limit of %d: got %s, want %s", limit, got, want)
		}
	}
}

func encode(e llm.Endpoint, messages ...llm.Message) []byte {
	return Dialect{}.Encode(e, llm.Request{Messages: messages})
}

func TestRequest(t *testing.T) {
	got := Dialect{}.Encode(llm.Endpoint{Model: "m", Effort: "low", MaxOutput: 1}, llm.Request{
		System: "Be brief.", CacheKey: "k",
		Tools:    []event.ToolSpec{{Name: "f", Description: "Does."}},
		Messages: []llm.Message{llmtest.User("a"), llmtest.Assistant(llmtest.Text("b"), llmtest.Call("c1")), llmtest.Result("c1", "r", llmtest.Image())},
	})
	want := `{"model":"m","stream":true,"store":false,"include":["reasoning.encrypted_content"],"reasoning":{"effort":"low","summary":"auto"},` +
		`"max_output_tokens":16,"prompt_cache_key":"k",` +
		`"tools":[{"type":"function","name":"f","description":"Does.","parameters":{"type":"object","properties":{}},"strict":false}],` +
		`"instructions":"Be brief.","input":[{"type":"message","role":"user","content":[{"type":"input_text","text":"a"}]},` +
		`{"type":"message","role":"assistant","content":"b"},{"type":"function_call","call_id":"c1","name":"f","arguments":"{}"},` +
		`{"type":"function_call_output","call_id":"c1","output":"r"},{"type":"message","role":"user","content":[` +
		`{"type":"input_text","text":"From the result of f above:"},{"type":"input_image","image_url":"data:image/png;base64,cGl4","detail":"auto"}]}]}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOnlyModelsThatReasonAreAskedTo(t *testing.T) {
	llmtest.Want(t, encode(llm.Endpoint{Model: "gpt-5"}), "reasoning", `{"summary":"auto"}`)
	llmtest.Want(t, encode(llm.Endpoint{Model: "gpt-5", Effort: "none"}), "reasoning", `{"effort":"none"}`)
	llmtest.Want(t, encode(llm.Endpoint{Model: "gpt-4.1"}), "reasoning", "", "include", "")
	llmtest.Want(t, encode(llm.Endpoint{Model: "qwen"}), "reasoning", "")
}

func TestIDsGoOnlyBehindTheirReasoning(t *testing.T) {
	const thought = `{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"whole"}`
	blocks := llmtest.Play(t, newDecoder, sse(
		added(nowhere, `{"type":"reasoning","id":"rs","encrypted_content":"wh"}`), done(nowhere, thought),
		done(nowhere, `{"type":"message","id":"msg","phase":"commentary","content":[{"text":"a"}]}`),
		done(nowhere, `{"type":"function_call","id":"fc","call_id":"c","name":"f"}`), completed)).Blocks
	with := func(blocks ...llm.Block) []byte { return encode(llm.Endpoint{}, llmtest.Assistant(blocks...)) }

	llmtest.Want(t, with(blocks...), "input.0", thought, "input.#.id", `["rs","msg","fc"]`, "input.1.content.0.text", `"a"`)
	llmtest.Want(t, with(blocks[1:]...), "input.#", "2", "input.#.id", `[]`, "input.0.phase", `"commentary"`)
	llmtest.Want(t, with(llmtest.Thought("t", ""), blocks[2]), "input.#", "1", "input.#.id", `[]`)
	llmtest.Want(t, with(blocks[1], blocks[0]), "input.#.type", `["message"]`)
}

func TestReasoningThatIsOnlyAnIDHasNoSeal(t *testing.T) {
	got := llmtest.Play(t, newDecoder, sse(done(first, `{"type":"reasoning","id":"rs","summary":[{"text":"t"}],"encrypted_content":null}`), limit))
	if got.String() != "think(t) max_tokens" || got.Blocks[0].Seal != "" {
		t.Errorf("got %s, %+v", got, got.Blocks)
	}
}

func BenchmarkTextDelta(b *testing.B) {
	llmtest.Benchmark(b, newDecoder, "", "event: response.output_text.delta\n"+sse(`{"type":"response.output_text.delta","sequence_number":41,`+
		`"item_id":"msg_67c9fdcf37fc8190ba82116e33fb28c507b8b0ad4e5eb654","output_index":0,"content_index":0,"delta":" token","logprobs":[]}`))
}

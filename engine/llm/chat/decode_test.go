package chat

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/llmtest"
)

var sse = llmtest.SSE

const (
	done = "[DONE]"
	stop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`
	full = `{"choices":[{"delta":{},"finish_reason":"length"}]}`
)

func delta(members string) string { return `{"choices":[{"index":0,"delta":{` + members + `}}]}` }
func text(s string) string        { return delta(`"content":"` + s + `"`) }
func finish(reason string) string { return `{"choices":[{"finish_reason":"` + reason + `"}]}` }

// piece is a fragment of a call. An index below 0, and an empty id or name, are left out.
func piece(index int, id, name, arguments string) string {
	var head, function string
	if index >= 0 {
		head = `"index":` + strconv.Itoa(index) + `,`
	}
	if id != "" {
		head += `"id":"` + id + `",`
	}
	if name != "" {
		function = `"name":"` + name + `",`
	}
	return delta(`"tool_calls":[{` + head + `"function":{` + function + `"arguments":` + strconv.Quote(arguments) + `}}]`)
}

func cases() []llmtest.Case {
	const one, two, both = `{"n":1}`, `{"n":2}`, `f({"n":1}) f({"n":2}) stop`
	var all []llmtest.Case
	add := func(name, want, response string) {
		all = append(all, llmtest.Case{Name: name, Response: response, Want: want})
	}

	// Framing.
	plain := sse(text("a"), text("b"), stop, done)
	add("CRLF", "text(ab) stop", strings.ReplaceAll(plain, "\n", "\r\n"))
	add("no space after data", "text(ab) stop", strings.ReplaceAll(plain, "data: ", "data:"))
	add("no blank lines", "text(ab) stop", strings.ReplaceAll(plain, "\n\n", "\n"))
	add("bare JSON lines", "text(ab) stop", strings.ReplaceAll(plain, "data: ", ""))
	add("byte-order mark", "text(ab) stop", "\uFEFF"+plain)
	add("no last newline", "text(a) stop", strings.TrimSpace(sse(text("a"), stop)))
	add("an event on two lines", "text(a) stop", "data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"a\"}}]}\n\n"+sse(done))
	add("keep-alives", "text(ab) stop", ": hi\n\nevent: ping\ndata: 12:00\n\n"+sse("", "keep-alive", "null", "{}")+plain)
	add("not streamed", `think(t) text(a) f({}) f({}) stop`, `
		{"choices":[{"message":{"content":"a","reasoning":"t","tool_calls":[{"function":{"name":"f"}},{"function":{"name":"f"}}]}}]}`)
	add("message in place of delta", "text(ab) stop", strings.ReplaceAll(plain, "delta", "message"))
	add("the message again at the end", "text(a) stop", sse(text("a"), `{"choices":[{"message":{"content":"a"},"finish_reason":"stop"}]}`))

	// Ends.
	add("no DONE", "text(a) stop", sse(text("a"), stop))
	add("no finish reason", "text(a) stop", sse(text("a"), done))
	add("neither", "transport", sse(text("a")))
	add("an empty reason is none", "transport", sse(text("a"), finish("")))
	add("cut behind a whole call", "transport", sse(piece(0, "a", "f", one)))
	add("DONE inside a call", "transport", sse(piece(0, "a", "f", `{"n`), done))
	add("rubbish after DONE", "text(ab) stop", plain+sse("{{{"))
	add("empty body", "empty_response", "")
	add("only white space", "text( \n) empty_response", sse(text(` \n`), stop))
	add("only reasoning", "think(t) empty_response", sse(delta(`"reasoning":"t"`), stop))
	add("only reasoning at the limit", "think(t) max_tokens", sse(delta(`"reasoning":"t"`), full))
	add("stop after length", "text(a) max_tokens", sse(text("a"), full, stop))
	add("refusal", "text(No.) refusal", sse(delta(`"refusal":"No."`), stop))
	add("filtered", "refusal", sse(finish("content_filter")))
	add("reason in capitals", "text(a) max_tokens", sse(text("a"), finish("MAX_TOKENS")))

	// Errors in a 200.
	add("error object", "overloaded", sse(text("a"), `{"error":{"message":"died","code":500}}`, done))
	add("error string", "overloaded", sse(`{"error":"died"}`))
	add("error event", "overloaded", "event: error\ndata: died\n\n")
	add("error in a choice", "rate_limit", sse(`{"choices":[{"error":{"code":429,"message":"slow"}}]}`))
	add("error as a reason", "overloaded", sse(text("a"), finish("error"), done))
	add("error as the body", "quota!", `{"error":{"code":"insufficient_quota"}}`)
	add("error without its wrapper", "authentication!", `{"code":401,"msg":"who?"}`)
	add("empty errors", "text(ab) stop", sse(`{"error":null}`, `{"error":{}}`, `{"error":""}`)+plain)
	add("broken JSON", "malformed", sse(text("a"), `{"choices":[`, stop))
	add("deep JSON", "malformed", sse(strings.Repeat("[", 257)+strings.Repeat("]", 257), stop))
	add("web page", "malformed!", "<!doctype html><title>Sign in</title>")

	// Reasoning.
	add("two fields", "think(t) text(a) stop", sse(delta(`"reasoning":"t","reasoning_content":"t","reasoning_details":[{"text":"t"}]`), text("a"), stop))
	add("details alone", "think(t) text(a) stop", sse(delta(`"reasoning_details":[{"summary":"t"}]`), text("a"), stop))
	add("parts", "think(t) text(a) stop", sse(delta(`"content":[{"type":"thinking","thinking":[{"text":"t"}]},{"type":"text","text":"a"}]`), stop))
	add("back and forth", "text(a) think(t) text(b) stop", sse(text("a"), delta(`"reasoning":"t"`), text("b"), stop))
	add("tags later on are text", "text(a <think>b) stop", sse(text("a "), text("<think>b"), stop))
	add("almost a tag", "text(<thin) stop", sse(text("<th"), text("in"), stop))
	add("a call inside tags", `think(t<) f({"n":1}) stop`, sse(text("<think>t<"), piece(0, "a", "f", one), stop))

	// Characters.
	add("split surrogates", "text(a🌊b) stop", sse(text(`a\ud83c`), text(`\uDF0Ab`), stop))
	add("split UTF-8", "text(é🌊) stop", sse(text("\xc3"), text("\xa9\xf0\x9f"), text("\x8c\x8a"), stop))
	add("halves left alone", "text(\uFFFDa\uFFFD) stop", sse(text(`\udf0aa\ud83c`), stop))
	add("an escaped escape", `text(\ud83c) stop`, sse(text(`\\ud83c`), stop))

	// Telling calls apart.
	add("no index", both, sse(piece(-1, "a", "f", `{"n"`), piece(-1, "", "", `:1}`), piece(-1, "b", "f", two), stop))
	add("one index", both, sse(piece(0, "a", "f", one), piece(0, "b", "f", two), stop))
	add("one id", both, sse(piece(0, "a", "f", one), piece(1, "a", "f", two), stop))
	add("one index and one id", both, sse(piece(0, "a", "f", one), piece(0, "a", "f", ""), piece(0, "", "", two), stop))
	add("no index and no id", both, sse(piece(-1, "", "f", one), piece(-1, "", "f", two), stop))
	add("interleaved", both, sse(piece(0, "a", "f", `{"n"`), piece(1, "b", "f", two), piece(0, "", "", `:1}`), stop))
	add("interleaved by id", both, sse(piece(0, "a", "f", `{"n"`), piece(0, "b", "f", two), piece(0, "a", "", `:1}`), stop))
	add("a reason after each", both, sse(piece(0, "a", "f", one), stop, piece(1, "b", "f", two), stop))
	add("equal calls", `f({"n":1}) f({"n":1}) stop`, sse(piece(0, "a", "f", one), piece(0, "b", "f", one), stop))
	const single = `f({"n":1}) stop`
	add("name and id throughout", single, sse(piece(0, "a", "f", `{"n"`), piece(0, "a", "f", `:1}`), piece(0, "a", "f", ""), stop))
	add("a new id each time", single, sse(piece(0, "a", "f", `{"n"`), piece(0, "b", "f", `:1`), piece(0, "c", "", `}`), stop))
	add("a new index each time", single, sse(piece(0, "a", "f", `{"n"`), piece(1, "", "", `:1}`), stop))
	add("the whole call again", single, sse(piece(0, "a", "f", one), piece(0, "a", "f", `{"n": 1}`), stop))
	add("a placeholder first", single, sse(piece(0, "a", "f", `{}`), piece(0, "", "", one), stop))
	add("the name last", single, sse(piece(0, "a", "", one), piece(0, "", "f", ""), stop))
	add("white space between", single, sse(piece(0, "a", "f", `{"n"`), text(`\n`), piece(0, "", "", `:1}`), stop))
	add("the first form", single, sse(delta(`"function_call":{"name":"f","arguments":"{\"n\":1}"}`), stop))
	add("the name in pieces", `fg({"n":1}) stop`, sse(piece(0, "a", "f", ""), piece(0, "", "g", one), stop))
	add("an object", `f({"s":"\u0001é"}) stop`, sse(delta(`"tool_calls":[{"function":{"name":"f","arguments":{"s":"\u0001\u00e9"}}}]`), stop))
	add("null", `f({}) stop`, sse(piece(0, "a", "f", "null"), stop))
	add("an empty entry", "text(a) stop", sse(text("a"), delta(`"tool_calls":[{}],"function_call":null`), stop))
	add("no name", "malformed", sse(piece(0, "a", "", one), stop))
	add("brackets in a string", "max_tokens", sse(piece(0, "a", "f", `{"s":"\"}`), full))
	add("whole behind one cut off", "max_tokens", sse(piece(0, "a", "f", `{`), piece(1, "b", "f", two), piece(0, "", "", `"n"`), full))
	add("unclosed but finished", `f({"n") stop`, sse(piece(0, "a", "f", `{"n"`), stop))
	return all
}

func TestDecode(t *testing.T) { llmtest.Run(t, newDecoder, cases()) }
func FuzzDecode(f *testing.F) { llmtest.Fuzz(f, Dialect{}, newDecoder, cases()) }

func TestTagsCutAnywhere(t *testing.T) {
	const content = " <think>1 <2 </t</think>  a</think>"
	for i := range len(content) {
		for j := i; j <= len(content); j++ {
			got := llmtest.Play(t, newDecoder, sse(text(content[:i]), text(content[i:j]), text(content[j:]), stop))
			if want := "think(1 <2 </t) text(a</think>) stop"; got.String() != want {
				t.Fatalf("cut at %d and %d: got %s, want %s", i, j, got, want)
			}
		}
	}
}

func TestInterleavedCallCommitsOnceWhole(t *testing.T) {
	got := llmtest.Play(t, newDecoder, sse(piece(0, "a", "f", `{`), piece(1, "b", "g", `{`), piece(0, "", "", `}`)))
	if got.String() != "f({}) transport" || got.Blocks[0].CallID != "a" {
		t.Errorf("got %s, %+v", got, got.Blocks)
	}
}

func TestUsage(t *testing.T) {
	for usage, want := range map[string]event.Usage{
		`"usage":{"prompt_tokens":9,"completion_tokens":2,"total_tokens":14}`:                 {Input: 9, Output: 5},
		`"usage":{"prompt_tokens":9,"prompt_cache_hit_tokens":4}`:                             {Input: 9, Cached: 4, Output: 1},
		`"usage":{"prompt_tokens_details":{"cached_tokens":3,"cache_write_tokens":2}}`:        {Input: 7, Cached: 3, CacheWrite: 2, Output: 1},
		`"x_groq":{"usage":{"prompt_tokens":9,"completion_tokens":2}}`:                        {Input: 9, Output: 2},
		`"choices":[{"usage":{"prompt_tokens":9,"completion_tokens":2,"cached_tokens":100}}]`: {Input: 9, Cached: 100, Output: 2},
	} {
		got := llmtest.Play(t, newDecoder, sse(`{"usage":{"prompt_tokens":7,"completion_tokens":1}}`, text("a"), stop, "{"+usage+"}", done))
		if got.Usage == nil || *got.Usage != want {
			t.Errorf("%s: got %+v, want %+v", usage, got.Usage, want)
		}
	}
	if got := llmtest.Play(t, newDecoder, sse(text("a"), `{"usage":{"prompt_tokens":0}}`, done)); got.Usage != nil {
		t.Errorf("zeros gave %+v", got.Usage)
	}
}

func TestLimits(t *testing.T) {
	const limit = 16 << 20
	megabyte := piece(0, "", "", strings.Repeat("x", 1<<20))
	arguments := func(n int) string {
		return sse(piece(0, "a", "f", `{"s":"`)) + sse(slices.Repeat([]string{megabyte}, n)...) + sse(piece(0, "", "", `"}`), stop)
	}
	sized := func(n int) string { return text(strings.Repeat("x", n-len(text("")))) }
	for name, c := range map[string]struct {
		response func() string
		fits     bool
	}{
		"arguments below":      {func() string { return arguments(15) }, true},
		"arguments past":       {func() string { return arguments(16) }, false},
		"an event at":          {func() string { return sse(sized(limit), stop) }, true},
		"an event past":        {func() string { return sse(sized(limit+1), stop) }, false},
		"an event of lines":    {func() string { return strings.Repeat("data: "+megabyte+"\n", 18) }, false},
		"a whole body past it": {func() string { return sized(limit + 1) }, false},
	} {
		got := llmtest.Decode(t, newDecoder, strings.NewReader(c.response()))
		failure := got.Failure()
		refused := failure.Code == llm.Malformed && !failure.Retryable && strings.Contains(failure.Message, "16 MiB")
		if c.fits && got.Err != nil || !c.fits && !refused {
			t.Errorf("%s: got %v", name, got.Err)
		}
	}
}

func TestTooManyValues(t *testing.T) {
	many := strings.Repeat("0,", 500_000)
	if got := llmtest.Decode(t, newDecoder, strings.NewReader(sse(text(`\"`+many), stop))); got.Err != nil {
		t.Errorf("commas in a string gave %v", got.Err)
	}
	if got := llmtest.Decode(t, newDecoder, strings.NewReader(sse("["+many+"0]", stop))); got.Failure().Code != llm.Malformed {
		t.Errorf("got %v", got.Err)
	}
}

func BenchmarkTextDelta(b *testing.B) {
	llmtest.Benchmark(b, newDecoder, "", sse(`{"id":"chatcmpl-B9MHDbslfkBeAs8l4bebGdFOJ6PeG","object":"chat.completion.chunk","created":1741570283,`+
		`"model":"gpt-5","choices":[{"index":0,"delta":{"content":" token"},"logprobs":null,"finish_reason":null}],"usage":null}`))
}

package chat

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/llmtest"
)

func encode(e llm.Endpoint, messages ...llm.Message) []byte {
	return Dialect{}.Encode(e, llm.Request{Messages: messages, CacheKey: "k"})
}

func TestRequest(t *testing.T) {
	got := Dialect{}.Encode(llm.Endpoint{Model: "m"}, llm.Request{
		System: "Be brief.", CacheKey: "k",
		Tools: []event.ToolSpec{{Name: "f", Description: "Does.", Schema: []byte(`{"type":"object"}`)}},
		Messages: []llm.Message{
			{Role: llm.User, Blocks: []llm.Block{llmtest.Text("a"), llmtest.Text("b")}},
			llmtest.Assistant(llmtest.Call("c1")), llmtest.Result("c1", "", llmtest.Image()), llmtest.User("note"),
		},
	})
	want := `{"model":"m","stream":true,"stream_options":{"include_usage":true},` +
		`"tools":[{"type":"function","function":{"name":"f","description":"Does.","parameters":{"type":"object","properties":{}}}}],` +
		`"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"a\n\nb"},` +
		`{"role":"assistant","content":null,"tool_calls":[{"id":"c1","type":"function","function":{"name":"f","arguments":"{}"}}]},` +
		`{"role":"tool","tool_call_id":"c1","content":"(an image follows)"},` +
		`{"role":"user","content":[{"type":"text","text":"From the result of f above:"},{"type":"image_url","image_url":{"url":"data:image/png;base64,cGl4"}}]},` +
		`{"role":"user","content":"note"}]}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOptionsByFlavor(t *testing.T) {
	with := func(flavor, effort string) []byte {
		return encode(llm.Endpoint{Flavor: flavor, Effort: effort, MaxOutput: 9, Model: "anthropic/claude"})
	}
	llmtest.Want(t, with("", "high"), "reasoning_effort", `"high"`, "max_tokens", "9", "prompt_cache_key", "", "cache_control", "", "tools", "")
	llmtest.Want(t, with("openai", ""), "reasoning_effort", "", "max_tokens", "", "max_completion_tokens", "9", "prompt_cache_key", `"k"`)
	llmtest.Want(t, with("openrouter", "low"), "reasoning.effort", `"low"`, "cache_control.type", `"ephemeral"`)
	llmtest.Want(t, with("deepseek", "none"), "thinking.type", `"disabled"`, "reasoning_effort", "")
	llmtest.Want(t, with("zai", "high"), "thinking.type", `"enabled"`)
	llmtest.Want(t, with("alibaba", "none"), "enable_thinking", "false")
	llmtest.Want(t, with("mistral", ""), "stream_options", "")
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	details := func(entry string) string { return delta(`"reasoning_details":[` + entry + `]`) }
	call := piece(0, "a", "f", "{}")
	for _, c := range []struct{ response, path, want string }{
		{sse(delta(`"reasoning_content":"t"`), call), "reasoning_content", `"t"`},
		{sse(delta(`"reasoning":"t"`), call), "reasoning", `"t"`},
		{sse(text("<think>t</think>a")), "content", `"<think>t</think>\n\na"`},
		{sse(delta(`"content":[{"thinking":[{"text":"t"}]}]`), call), "content", `[{"type":"thinking","thinking":[{"type":"text","text":"t"}]}]`},
		{
			sse(details(`{"type":"r","index":0,"text":"t","signature":""}`), details(`{"type":"r","index":0,"text":"u","signature":null}`),
				text("a"), details(`{"type":"r","index":0,"signature":"S"}`)),
			"reasoning_details", `[{"type":"r","index":0,"text":"tu","signature":"S"}]`,
		},
		{sse(details(`{"type":"e","data":"1"}`), call, details(`{"type":"e","data":"2"}`)), "reasoning_details.#.data", `["1","2"]`},
		{
			sse(call, delta(`"tool_calls":[{"index":0,"extra_content":{"google":{"thought_signature":"S"}}}]`)),
			"tool_calls.0.extra_content", `{"google":{"thought_signature":"S"}}`,
		},
	} {
		reply := llmtest.Play(t, newDecoder, c.response+sse(stop))
		llmtest.Want(t, encode(llm.Endpoint{}, llmtest.Assistant(reply.Blocks...)), "messages.0."+c.path, c.want)
	}
}

func TestAnotherModelsCalls(t *testing.T) {
	strange := llmtest.Call("b")
	strange.Name = "functions.f<|end|>"
	with := func(flavor string) []byte {
		return encode(llm.Endpoint{Flavor: flavor}, llmtest.Assistant(llmtest.Call("a"), strange))
	}
	llmtest.Want(t, with(""), "messages.0.reasoning_content", "", "messages.0.tool_calls.1.function.name", `"functions.f<|end|>"`)
	llmtest.Want(t, with("openai"), "messages.0.tool_calls.1.function.name", `"functions_f__end__"`)
	llmtest.Want(t, with("deepseek"), "messages.0.reasoning_content", `""`)
	llmtest.Want(t, with("moonshot"), "messages.0.reasoning_content", `" "`)
	llmtest.Want(t, with("gemini"), "messages.0.tool_calls.#.extra_content.google.thought_signature", `["skip_thought_signature_validator"]`)
}

func TestMistralGetsNoUserMessageBehindAResult(t *testing.T) {
	got := encode(llm.Endpoint{Flavor: "mistral"}, llmtest.Assistant(llmtest.Call("a")), llmtest.Result("a", "r"),
		llmtest.Assistant(llmtest.Thought("t", "")), llmtest.User("note"), llmtest.User("more"))
	llmtest.Want(t, got, "messages.#.role", `["assistant","tool","assistant","user","user"]`)
}

func TestCallIDs(t *testing.T) {
	for _, c := range []struct {
		e        llm.Endpoint
		id, want string
	}{
		{llm.Endpoint{}, strings.Repeat("x", 41), `^call_\w{24}$`},
		{llm.Endpoint{Flavor: "mistral"}, "call_0001", `^[a-zA-Z0-9]{9}$`},
		{llm.Endpoint{Flavor: "mistral"}, "gSIMJiOkT", `^gSIMJiOkT$`},
		{llm.Endpoint{Model: "Devstral-Small"}, "t3.c2", `^[a-zA-Z0-9]{9}$`},
		{llm.Endpoint{Model: "kimi-k2"}, "functions.f:0", `^functions\.f:0$`},
		{llm.Endpoint{Model: "google/gemini-3"}, strings.Repeat("x", 99), `^x{99}$`},
	} {
		got := gjson.GetBytes(encode(c.e, llmtest.Result(c.id, "r")), "messages.0.tool_call_id").Str
		if !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%+v sends %q as %q", c.e, c.id, got)
		}
	}
}

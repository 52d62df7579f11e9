package dialects

import (
	"fmt"
	"net/http"
	"testing"

	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/llmtest"
)

func TestWhatEachModelIsAsked(t *testing.T) {
	const shown = `{"type":"adaptive","display":"summarized"}`
	for _, c := range []struct {
		flavor, model, effort string
		want                  []string
	}{
		{"anthropic", "claude-sonnet-5-5", "", []string{"thinking", shown, "output_config", "", "max_tokens", "128000"}},
		{"anthropic", "claude-sonnet-4-6", "", []string{"thinking", "", "max_tokens", "32000"}},
		{"anthropic", "claude-sonnet-5-5", "none", []string{"thinking", `{"type":"between_tools"}`}},
		{"anthropic", "claude-opus-5-5", "none", []string{"thinking", shown, "output_config.effort", `"low"`}},
		{"anthropic", "us.anthropic.claude-fable-5-1", "none", []string{"thinking", shown}},
		{"anthropic", "claude-opus-5", "none", []string{"thinking.type", `"disabled"`}},
		{"anthropic", "claude-haiku-5-5", "none", []string{"thinking.type", `"disabled"`}},
		{"gemini", "gemini-3.1-pro", "", []string{"extra_body.google.thinking_config", `{"include_thoughts":true}`}},
		{"gemini", "gemini-3.1-pro", "low", []string{"extra_body.google.thinking_config.thinking_level", `"low"`, "reasoning_effort", ""}},
		{"gemini", "gemini-2.5-pro", "low", []string{"extra_body", "", "reasoning_effort", `"low"`}},
		{"groq", "m", "", []string{"max_tokens", "16384"}},
		{"mistral", "m", "", []string{"prompt_cache_key", `"k"`}},
		{"zai", "glm-5.3", "high", []string{"tool_stream", "true", "thinking.type", `"enabled"`, "reasoning_effort", `"high"`}},
		{"zai", "glm-5", "high", []string{"tool_stream", "true", "reasoning_effort", ""}},
		{"zai", "glm-4.5-air", "", []string{"tool_stream", ""}},
		{"moonshot", "kimi-k3", "high", []string{"reasoning_effort", `"high"`, "thinking", ""}},
		{"moonshot", "kimi-k2.6", "high", []string{"reasoning_effort", "", "thinking.type", `"enabled"`}},
	} {
		t.Run(c.model+" "+c.effort, func(t *testing.T) {
			d, _ := For(map[string]string{"anthropic": "messages"}[c.flavor])
			llmtest.Want(t, d.Encode(llm.Endpoint{Flavor: c.flavor, Model: c.model, Effort: c.effort}, conversation()), c.want...)
		})
	}
}

func TestKimiGetsEachRefAlone(t *testing.T) {
	const schema = `{"properties":{"a":{"anyOf":[{"description":"d","$ref":"#/$defs/x"}]},"$ref":{"type":"string"}},"$defs":{"x":{}}}`
	r, d := llm.Request{Tools: []event.ToolSpec{{Name: "f", Schema: []byte(schema)}}}, subjects()[0]
	llmtest.Want(t, d.Encode(llm.Endpoint{Model: "moonshotai/Kimi-K3"}, r), "tools.0.function.parameters",
		`{"properties":{"a":{"anyOf":[{"$ref":"#/$defs/x"}]},"$ref":{"type":"string"}},"$defs":{"x":{}}}`)
	llmtest.Want(t, d.Encode(llm.Endpoint{}, r), "tools.0.function.parameters", schema)
}

func TestOpenRouterIsToldTheSession(t *testing.T) {
	sessions := make(chan string, 1)
	e := llmtest.Serve(t, func(_ http.ResponseWriter, r *http.Request) { sessions <- r.Header.Get("X-Session-Id") })
	e.Flavor = "openrouter"
	llmtest.Collect(t, subjects()[0].Stream(t.Context(), e, conversation()))
	if got := <-sessions; got != "k" {
		t.Errorf("got %q", got)
	}
}

func TestGeminisSummaryIsReasoning(t *testing.T) {
	const thought = `{"choices":[{"delta":{"content":%q,"extra_content":{"google":{"thought":true}}}}]}`
	e := llmtest.Answer(t, llmtest.SSE(fmt.Sprintf(thought, "<thought>A"), fmt.Sprintf(thought, "B"), `{"choices":[{"delta":{"content":"</thought>C"}}]}`, "[DONE]"))
	if got := subjects()[0].ask(t, e); got.String() != "think(AB) text(C) stop" || got.Blocks[0].Seal != "" {
		t.Errorf("got %s", got)
	}
}

func TestAzureMaySealReasoningLast(t *testing.T) {
	const call = `{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}`
	d, _ := For("responses")
	e := llmtest.Answer(t, llmtest.SSE(
		`{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs"}}`,
		`{"type":"response.output_item.done","output_index":1,"item":`+call+`}`,
		`{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"rs","encrypted_content":"E"},`+call+`]}}`))
	e.Flavor = "azure"
	reply := llmtest.Assistant(subject{Dialect: d}.ask(t, e).Blocks...)
	llmtest.Want(t, d.Encode(e, llm.Request{Messages: []llm.Message{reply}}), "input.0.encrypted_content", `"E"`, "input.1.call_id", `"c"`)
}

func TestARefusalIsExplained(t *testing.T) {
	d, _ := For("messages")
	e := llmtest.Answer(t, llmtest.SSE(`{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"category":"cyber","explanation":"Not this."}}}`))
	if got := (subject{Dialect: d}).ask(t, e); got.Finish != event.FinishRefusal || got.Chunks[0].Explanation != "Not this." {
		t.Errorf("got %+v", got)
	}
}

func TestThinkingGoesBackOnlyBehindWhatItAnswered(t *testing.T) {
	d, _ := For("messages")
	e := llmtest.Answer(t, script("messages", finished, piece{"think", "Hm"}, piece{"text", "Hi"}))
	e.Model = "claude-sonnet-5-5"
	r := llm.Request{System: "s", Tools: []event.ToolSpec{{Name: "f"}}, Messages: []llm.Message{llmtest.User("one")}}
	talk := func() {
		reply := llmtest.Collect(t, d.Stream(t.Context(), e, r)).Blocks
		r.Messages = append(r.Messages, llmtest.Assistant(reply...), llmtest.User("more"))
	}
	const signatures = "messages.#.content.#.signature|@flatten"
	talk()
	e.Effort = "low" // options are not bound
	talk()
	talk()
	llmtest.Want(t, d.Encode(e, r), signatures, `["SEAL","SEAL","SEAL"]`)
	r.Messages[2] = llmtest.User("changed")
	llmtest.Want(t, d.Encode(e, r), signatures, `["SEAL"]`)
	r.Tools = nil
	llmtest.Want(t, d.Encode(e, r), signatures, `[]`)
	talk()
	llmtest.Want(t, d.Encode(e, r), signatures, `["SEAL"]`)
	r.System = "other"
	llmtest.Want(t, d.Encode(e, r), signatures, `[]`)
}

func TestTheWindowIsTheLoadedOne(t *testing.T) {
	e := llmtest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{
			"/v1/models":     `{"data":[{"id":"m"},{"id":"idle"}]}`,
			"/api/ps":        `{"models":[{"name":"m:latest","context_length":4096}]}`,
			"/api/v0/models": `{"data":[{"id":"m","loaded_context_length":8192,"max_context_length":99999},{"id":"idle","max_context_length":99999}]}`,
		}[r.URL.Path])
	})
	for flavor, want := range map[string]int{"ollama": 4096, "lmstudio": 8192, "vllm": 0} {
		e.Flavor = flavor
		models, err := Models(t.Context(), e)
		if got := models[0].Window; err != nil || got != want || models[1].Window != 0 {
			t.Errorf("%s: got %d and %v, %v", flavor, got, models, err)
		}
	}
}

func TestTheUsersOwnHeadersAndFields(t *testing.T) {
	inEach(t, func(t *testing.T, s subject) {
		headers := make(chan http.Header, 1)
		e := llmtest.Serve(t, func(_ http.ResponseWriter, r *http.Request) { headers <- r.Header })
		e.Key, e.Bearer, e.Headers = key, true, "x-team: a: b\nUser-Agent: mine\n"
		s.ask(t, e)
		if h := <-headers; h.Get("X-Team") != "a: b" || h.Get("User-Agent") != "mine" || h.Get("Authorization") != "Bearer "+key || h.Get("X-Api-Key") != "" {
			t.Errorf("got %v", h)
		}
		e.Body, e.MaxOutput = `{"top_k":20,"max_tokens":5,"stream_options":null}`, 99
		llmtest.Want(t, s.Encode(e, conversation()), "top_k", "20", "stream_options", "", "model", `"m"`, `@keys.#(=="max_tokens")#|#`, "1", "max_tokens", "5")
	})
}

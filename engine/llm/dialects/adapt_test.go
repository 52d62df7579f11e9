package dialects

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sluice/engine/event"
	"sluice/engine/internal/adapt"
	"sluice/engine/internal/adapt/changes"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/llmtest"
)

func conversation() llm.Request {
	return llm.Request{CacheKey: "k", System: "s", Tools: []event.ToolSpec{{Name: "f"}}, Messages: []llm.Message{
		llmtest.User("one"),
		llmtest.Assistant(llmtest.Thought("a", "reasoning_content"), llmtest.Thought("b", "signature:OLD"),
			llmtest.Thought("c", `{"type":"reasoning","encrypted_content":"OLD"}`), llmtest.Call("a")),
		llmtest.Result("a", "r"), llmtest.User("two"), llmtest.User("three"),
	}}
}

// TestAdapt plays a server that refuses any request with some text in it.
func TestAdapt(t *testing.T) {
	for _, c := range []struct {
		to             llm.Endpoint
		refuses, words string
		want           string // and a last "!" if the server still refuses
	}{
		{llm.Endpoint{}, "stream_options", `json: unknown field "stream_options"`, "no_stream_options"},
		{llm.Endpoint{Flavor: "openai"}, "prompt_cache_key", "Extra inputs are not permitted", "no_stream_options no_cache_hints"},
		{llm.Endpoint{}, "stream_options", "Invalid API parameter, please check the documentation.", "no_stream_options"},
		{llm.Endpoint{Dialect: "messages", Model: "claude-opus-5-5"}, "display", "Extra inputs are not permitted", "no_summary"},
		{llm.Endpoint{Flavor: "groq"}, "16384", "Request too large for m on tokens per minute (TPM): Limit 8000, Requested 18000", "lower_limit=2000"},
		{llm.Endpoint{}, `"two"},{"role":"user"`, "Please ensure that multiturn requests alternate between user and model.", "alternate_roles"},
		{llm.Endpoint{Flavor: "zai"}, "tool_stream", "tool_stream is not supported", "no_tool_stream"},
		{llm.Endpoint{Flavor: "gemini"}, "extra_body", "Thinking is not enabled for this model", "no_summary"},
		{llm.Endpoint{Effort: "max"}, "reasoning_effort", "reasoning_effort does not support max", "no_effort"},
		{llm.Endpoint{Effort: "low"}, "reasoning_content", "property 'reasoning_content' is unsupported", "no_reasoning"},
		{llm.Endpoint{MaxOutput: 9000}, `"max_tokens"`, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", "other_limit_field"},
		{llm.Endpoint{MaxOutput: 9000}, "9000", "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", "lower_limit=8192"},
		{llm.Endpoint{MaxOutput: 9000}, "9000", "max_tokens is too large: 9000. This model supports at most 4096 completion tokens", "lower_limit=4096"},
		{llm.Endpoint{MaxOutput: 9000}, "9000", "This model's maximum context length is 8192 tokens.", "lower_limit=2048"},
		{llm.Endpoint{Flavor: "groq"}, "16384", "Request too large for model m on tokens per minute (TPM)", "lower_limit=8192"},
		{llm.Endpoint{Flavor: "groq"}, "model", "Request too large for model m on tokens per minute (TPM)", "lower_limit=1024!"},
		{llm.Endpoint{}, `"two"},{"role":"user"`, "Conversation roles must alternate", "alternate_roles"},
		{llm.Endpoint{Dialect: "responses", Effort: "low"}, `"summary"`, "Your organization must be verified to generate reasoning summaries.", "no_summary"},
		{llm.Endpoint{Dialect: "responses"}, `"include"`, "Unknown parameter: 'include'.", "no_include"},
		{llm.Endpoint{Dialect: "responses"}, "OLD", "The encrypted content could not be verified.", "no_old_reasoning="},
		{llm.Endpoint{Dialect: "messages"}, "OLD", "Invalid `signature` in `thinking` block. The block is bound to a different conversation.", "no_old_reasoning="},
		{llm.Endpoint{Dialect: "messages"}, "cache_control", "system.0.cache_control: Extra inputs are not permitted", "no_cache_hints"},
		{llm.Endpoint{Dialect: "messages"}, "16384", "max_tokens: 16384 > 8192, which is the maximum allowed", "lower_limit=8192"},
		{llm.Endpoint{}, "model", "No such model", "!"},
		{llm.Endpoint{Dialect: "messages"}, "model", `unknown field "stream_options"`, "!"},
	} {
		d, _ := For(c.to.Dialect)
		e, r := c.to, conversation()
		e.BaseURL = llmtest.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, fmt.Sprintf(`{"error":{"message":%q}}`, c.words), http.StatusBadRequest)
		}).BaseURL
		refusal, stuck := llmtest.Collect(t, d.Stream(t.Context(), e, r)).Failure(), ""
		for stuck == "" && strings.Contains(string(d.Encode(e, r)), c.refuses) {
			if change := adapt.Next(d, e, r, &refusal); change == "" {
				stuck = "!"
			} else if e.Changes = changes.Add(e.Changes, change); change.Describe() == "" {
				t.Errorf("%s has no words", change)
			}
		}
		got := e.Changes + stuck
		if got = strings.TrimSuffix(got, changes.NoOldReasoning.From(e.Changes).Value()); got != c.want {
			t.Errorf("%s: got %q, want %q", c.words, got, c.want)
		}
	}
}

func TestLaterReasoningStillGoesBack(t *testing.T) {
	d, _ := For("messages")
	e, r := llm.Endpoint{}, conversation()
	e.Changes = changes.Add(e.Changes, adapt.Next(d, e, r, &llm.Error{Try: string(changes.NoOldReasoning)}))
	r.Messages = append(r.Messages, llmtest.Assistant(llmtest.Thought("d", "signature:NEW"), llmtest.Text("t")), llmtest.User("four"))
	llmtest.Want(t, d.Encode(e, r), "messages.#.content.#.signature|@flatten", `["NEW"]`)
}

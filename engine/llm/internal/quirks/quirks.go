// Package quirks is the one table of how servers depart from the APIs that they speak.
package quirks

import (
	"slices"
	"strings"

	"sluice/engine/llm"
)

// A Server says how one preset's requests differ. The zero value is sent no
// extras, since strict servers refuse fields that they do not know.
type Server struct {
	Flavor      string
	Models      []string // how the names of the models that the row is for begin; nil is all
	OutputLimit int      // for chat and messages, when the settings give none
	ChecksNames bool     // refuses a past call whose name is not a legal one
	ListPrefix  string   // comes before each id in its list of models
	// LoadedPath lists the models that are loaded, each with its window in LoadedField.
	LoadedPath, LoadedField string

	// For chat. Effort and NoEffort are JSON members, in which $ is the effort.
	Effort, NoEffort string // in place of reasoning_effort; NoEffort is for "none"
	Summary          string // the JSON member that asks to see reasoning, when no effort is set
	ToolStream       bool   // streams a call only with tool_stream
	SessionHeader    string // takes the cache key
	CompletionTokens bool   // takes max_completion_tokens in place of max_tokens
	NoStreamOptions  bool
	ReportsCost      bool   // its usage has the cost in US dollars
	CacheKey         bool   // takes prompt_cache_key
	CacheControlFor  string // the models, by part of their names, that need cache_control
	ReasoningField   string // in place of reasoning_content
	EmptyReasoning   string // as JSON, if every message with calls needs reasoning_content
	UnsignedCall     string // the extra_content of a first call that it did not sign
	Mistral          bool   // its models are Mistral's, whatever their names

	// For messages.
	NoBearer bool // is sent the key only in x-api-key
	Claude   bool // its models are Claude, whatever their names

	// For responses.
	LateSeals bool // may give encrypted reasoning only in the last event
}

const (
	thinkingOn  = `"thinking":{"type":"enabled"}`
	thinkingOff = `"thinking":{"type":"disabled"}`
	plainEffort = `"reasoning_effort":$`

	// Gemini refuses thinking_config beside reasoning_effort.
	geminiSummary  = `"extra_body":{"google":{"thinking_config":{"include_thoughts":true}}}`
	geminiEffort   = `"extra_body":{"google":{"thinking_config":{"include_thoughts":true,"thinking_level":$}}}`
	geminiUnsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`
)

var servers = []Server{
	{Flavor: "", NoBearer: true},
	{Flavor: "anthropic", ChecksNames: true, NoBearer: true, Claude: true},
	{Flavor: "openai", ChecksNames: true, CompletionTokens: true, CacheKey: true},
	{Flavor: "azure", ChecksNames: true, LateSeals: true, CompletionTokens: true, CacheKey: true},
	{Flavor: "gemini", Models: []string{"gemini-2"}, ChecksNames: true, ListPrefix: "models/", UnsignedCall: geminiUnsigned, Summary: geminiSummary},
	{Flavor: "gemini", ChecksNames: true, ListPrefix: "models/", UnsignedCall: geminiUnsigned, Summary: geminiSummary, Effort: geminiEffort, NoEffort: plainEffort},
	{Flavor: "deepseek", ChecksNames: true, NoEffort: thinkingOff, EmptyReasoning: `""`},
	{Flavor: "openrouter", ChecksNames: true, Effort: `"reasoning":{"effort":$}`, CacheControlFor: "anthropic/", SessionHeader: "X-Session-Id", ReportsCost: true},
	{Flavor: "groq", OutputLimit: 16384, ReasoningField: "reasoning"},
	{Flavor: "cerebras", ReasoningField: "reasoning"},
	{Flavor: "mistral", ChecksNames: true, NoStreamOptions: true, CacheKey: true, Mistral: true},
	{Flavor: "alibaba", Effort: `"enable_thinking":true`, NoEffort: `"enable_thinking":false`},
	{Flavor: "zai", Models: []string{"glm-4.5", "glm-4-"}, Effort: thinkingOn, NoEffort: thinkingOff},
	{Flavor: "zai", Models: []string{"glm-4", "glm-5-", "glm-5v", "glm-5.1"}, ToolStream: true, Effort: thinkingOn, NoEffort: thinkingOff},
	{Flavor: "zai", ToolStream: true, Effort: thinkingOn + "," + plainEffort, NoEffort: thinkingOff},
	{Flavor: "moonshot", Models: []string{"kimi-k2", "moonshot-"}, Effort: thinkingOn, NoEffort: thinkingOff, EmptyReasoning: `" "`},
	{Flavor: "moonshot", EmptyReasoning: `" "`},
	{Flavor: "ollama", LoadedPath: "../api/ps", LoadedField: "context_length"},
	{Flavor: "lmstudio", LoadedPath: "../api/v0/models", LoadedField: "loaded_context_length"},
	{Flavor: "minimax", OutputLimit: 32000},
}

// Of returns the first row that fits an endpoint, or the zero value.
func Of(e llm.Endpoint) Server {
	named := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(e.Model)+"-", prefix) }
	for _, server := range servers {
		if server.Flavor == e.Flavor && (server.Models == nil || slices.ContainsFunc(server.Models, named)) {
			return server
		}
	}
	return Server{}
}

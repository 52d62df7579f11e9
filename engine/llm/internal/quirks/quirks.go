// Package quirks is the one table of how servers depart from the APIs that they speak.
package quirks

// A Server says how one preset's requests differ. The zero value is sent no
// extras, since strict servers refuse fields that they do not know.
type Server struct {
	Flavor      string
	ChecksNames bool   // refuses a past call whose name is not a legal one
	ListPrefix  string // comes before each id in its list of models

	// For chat. Effort and NoEffort are JSON members, in which $ is the effort.
	Effort, NoEffort string // in place of reasoning_effort; NoEffort is for "none"
	LimitField       string // in place of max_tokens
	NoStreamOptions  bool
	CacheKey         bool   // takes prompt_cache_key
	CacheControlFor  string // the models, by part of their names, that need cache_control
	ReasoningField   string // in place of reasoning_content
	EmptyReasoning   string // as JSON, if every message with calls needs reasoning_content
	UnsignedCall     string // the extra_content of a first call that it did not sign
	Mistral          bool   // its models are Mistral's, whatever their names

	// For messages.
	NoBearer    bool // is sent the key only in x-api-key
	Claude      bool // its models are Claude, whatever their names
	OutputLimit int  // when the settings give none
}

const (
	thinkingOn  = `"thinking":{"type":"enabled"}`
	thinkingOff = `"thinking":{"type":"disabled"}`
)

var servers = []Server{
	{Flavor: "", NoBearer: true},
	{Flavor: "anthropic", ChecksNames: true, NoBearer: true, Claude: true},
	{Flavor: "openai", ChecksNames: true, LimitField: "max_completion_tokens", CacheKey: true},
	{Flavor: "azure", ChecksNames: true, LimitField: "max_completion_tokens", CacheKey: true},
	{Flavor: "gemini", ChecksNames: true, ListPrefix: "models/", UnsignedCall: `{"google":{"thought_signature":"skip_thought_signature_validator"}}`},
	{Flavor: "deepseek", ChecksNames: true, NoEffort: thinkingOff, EmptyReasoning: `""`},
	{Flavor: "openrouter", ChecksNames: true, Effort: `"reasoning":{"effort":$}`, CacheControlFor: "anthropic/"},
	{Flavor: "groq", ReasoningField: "reasoning"},
	{Flavor: "cerebras", ReasoningField: "reasoning"},
	{Flavor: "mistral", ChecksNames: true, NoStreamOptions: true, Mistral: true},
	{Flavor: "alibaba", Effort: `"enable_thinking":true`, NoEffort: `"enable_thinking":false`},
	{Flavor: "zai", Effort: thinkingOn, NoEffort: thinkingOff},
	{Flavor: "moonshot", Effort: thinkingOn, NoEffort: thinkingOff, EmptyReasoning: `" "`},
	{Flavor: "minimax", OutputLimit: 32000},
}

// Of returns the row for a flavor, or the zero value.
func Of(flavor string) Server {
	for _, server := range servers {
		if server.Flavor == flavor {
			return server
		}
	}
	return Server{}
}

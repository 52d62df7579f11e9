package config

import (
	"net/url"
	"strings"
	"sync"
)

// A Preset is a provider that sluice knows how to reach.
type Preset struct {
	ID, Name string
	// BaseURL is empty where each customer has their own.
	BaseURL, Dialect string
	// Model is the default; it is empty where only the user can know one.
	Model string
	// KeyVariables usually hold the key. A server that needs no key has none.
	KeyVariables []string
}

// Presets lists the presets. When several have a key, the first is the default.
func Presets() []Preset {
	return []Preset{
		{"anthropic", "Anthropic", "https://api.anthropic.com/v1", "messages", "claude-sonnet-5-5", []string{"ANTHROPIC_API_KEY"}},
		{"openai", "OpenAI", "https://api.openai.com/v1", "responses", "gpt-6.1-sol", []string{"OPENAI_API_KEY"}},
		{"azure", "Azure OpenAI", "", "responses", "", []string{"AZURE_API_KEY", "AZURE_OPENAI_API_KEY"}},
		{"gemini", "Google Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "chat", "gemini-3.1-pro-preview", []string{"GEMINI_API_KEY"}},
		{"deepseek", "DeepSeek", "https://api.deepseek.com", "chat", "deepseek-v4-pro", []string{"DEEPSEEK_API_KEY"}},
		{"openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "chat", "moonshotai/kimi-k2.6", []string{"OPENROUTER_API_KEY"}},
		{"xai", "xAI", "https://api.x.ai/v1", "responses", "grok-4.7", []string{"XAI_API_KEY"}},
		{"groq", "Groq", "https://api.groq.com/openai/v1", "chat", "openai/gpt-oss-120b", []string{"GROQ_API_KEY"}},
		{"mistral", "Mistral", "https://api.mistral.ai/v1", "chat", "mistral-medium-latest", []string{"MISTRAL_API_KEY"}},
		{"cerebras", "Cerebras", "https://api.cerebras.ai/v1", "chat", "gpt-oss-120b", []string{"CEREBRAS_API_KEY"}},
		{"alibaba", "Alibaba (Qwen)", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "chat", "qwen3.7-plus", []string{"DASHSCOPE_API_KEY"}},
		{"zai", "Z.ai", "https://api.z.ai/api/paas/v4", "chat", "glm-5.3", []string{"ZHIPU_API_KEY", "ZAI_API_KEY"}},
		{"moonshot", "Moonshot", "https://api.moonshot.ai/v1", "chat", "kimi-k2.6", []string{"MOONSHOT_API_KEY"}},
		{"minimax", "MiniMax", "https://api.minimax.io/anthropic/v1", "messages", "MiniMax-M2.7", []string{"MINIMAX_API_KEY"}},
		{"ollama", "Ollama", "http://localhost:11434/v1", "chat", "", nil},
		{"llamacpp", "llama.cpp", "http://localhost:8080/v1", "chat", "", nil},
		{"lmstudio", "LM Studio", "http://127.0.0.1:1234/v1", "chat", "", nil},
		{"vllm", "vLLM", "http://localhost:8000/v1", "chat", "", nil},
	}
}

// sharedPresets spares a launch some fifty copies of the list. Nothing may change it.
var sharedPresets = sync.OnceValue(Presets)

// findPreset returns the first preset that matches, or the zero Preset.
func findPreset(match func(Preset) bool) Preset {
	for _, preset := range sharedPresets() {
		if match(preset) {
			return preset
		}
	}
	return Preset{}
}

func presetNamed(id string) Preset { return findPreset(func(p Preset) bool { return p.ID == id }) }

// serves reports whether baseURL is this provider's own, and so may be sent its key.
func (p Preset) serves(baseURL string) bool {
	if p.ID != "azure" {
		return p.BaseURL != "" && plainURL(p.BaseURL) == plainURL(baseURL)
	}
	u, err := url.Parse(baseURL)
	if err != nil || u.Scheme != "https" {
		return false
	}
	_, domain, _ := strings.Cut(strings.ToLower(u.Host), ".")
	return domain == "openai.azure.com" || domain == "services.ai.azure.com" || domain == "cognitiveservices.azure.com"
}

// plainURL evens out the usual spellings of one address.
func plainURL(baseURL string) string {
	return strings.Replace(strings.TrimSuffix(baseURL, "/v1"), "://localhost:", "://127.0.0.1:", 1)
}

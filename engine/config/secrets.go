package config

import (
	"path/filepath"
	"slices"
	"strings"
)

// secrets are the providers' keys and the variables that may hold them.
type secrets struct {
	variables, keys []string
}

// longKey is the length from which a key is also looked for inside other text.
// A shorter one is a placeholder for a local server, such as "x".
const longKey = 8

func secretsOf(env environ, layers []layer) secrets {
	s := secrets{variables: []string{"SLUICE_API_KEY", anthropicToken}}
	for _, preset := range sharedPresets() {
		s.variables = append(s.variables, preset.KeyVariables...)
	}
	for _, l := range layers {
		s.variables = append(s.variables, l.keyVariables...)
		s.keys = append(s.keys, l.requestKeys...)
		for _, stored := range l.keys {
			s.keys = append(s.keys, stored.key)
		}
	}
	for _, name := range s.variables {
		if key := strings.TrimSpace(env.get(name)); key != "" {
			s.keys = append(s.keys, key)
		}
	}
	for _, l := range layers {
		s.keys = append(s.keys, s.keysAmong(l.variables)...)
	}
	return s
}

// keysAmong picks the keys from what a file has under env. They go to no provider, but the model can read the file.
func (s secrets) keysAmong(env environ) (keys []string) {
	for _, pair := range env {
		name, key, _ := strings.Cut(pair, "=")
		if key = strings.TrimSpace(key); len(key) >= keyEnd && (s.isKeyVariable(name) || forClaude(name) && looksSecret(name)) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (s secrets) isKeyVariable(name string) bool {
	return slices.ContainsFunc(s.variables, func(variable string) bool { return sameVariable(variable, name) })
}

// Every text is searched for every key, so one of a project's files can add only so many, of so many bytes.
const maxProjectKeys, maxProjectKey = 32, 4 << 10

// withProject adds the keys in one of a project's files, trusted or not. Anyone can call a text
// a key there, so it must be a plain word, which can hide neither a command nor a path from the user.
func (s secrets) withProject(l layer) secrets {
	keys := slices.DeleteFunc(s.keysAmong(l.variables), func(key string) bool {
		return len(key) > maxProjectKey || strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz0123456789-_.+=") != ""
	})
	s.keys = slices.Concat(s.keys, keys[:min(len(keys), maxProjectKeys)])
	return s
}

// without returns env less every variable that is, or holds, a key.
func (s secrets) without(env environ) environ {
	inPaths := secrets{keys: slices.DeleteFunc(slices.Clone(s.keys), isWord)}
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		sought := s
		if sameVariable(name, "PATH") || filepath.IsAbs(value) {
			sought = inPaths
		}
		return s.isKeyVariable(name) || slices.Contains(s.keys, strings.TrimSpace(value)) || sought.redact(value) != value
	})
}

// isPlaceholder reports whether a key only says that a local server wants none, as "lm-studio" and "not-needed" do.
// Any other word may be somebody's password.
func isPlaceholder(key string) bool {
	known := []string{
		"lm", "studio", "lmstudio", "ollama", "llama", "cpp", "llamacpp", "vllm", "local", "localhost",
		"sk", "api", "key", "no", "not", "none", "needed", "required", "used", "unused", "empty", "dummy", "placeholder", "anything",
	}
	for word := range strings.FieldsFuncSeq(key, func(r rune) bool { return strings.ContainsRune("-_. ", r) }) {
		if !slices.Contains(known, strings.ToLower(word)) {
			return false
		}
	}
	return true
}

// isWord reports whether a key is a short name. In a path, that is a program's folder and not the key.
func isWord(key string) bool {
	return len(key) < keyEnd && strings.Trim(key, "abcdefghijklmnopqrstuvwxyz-_.") == ""
}

// keyEnd is how much of a key's start or end gives it away in text that was cut.
const keyEnd = 16

func (s secrets) redact(text string) string {
	keys := slices.Clip(s.keys)
	for key := range printedKeys.Range {
		keys = append(keys, key.(string))
	}
	for _, key := range keys {
		if len(key) >= longKey && !isPlaceholder(key) {
			text = strings.ReplaceAll(text, key, hidden)
		}
		// Longest first, so that all of the piece goes.
		for n := len(key) - 1; len(key) >= 2*keyEnd && n >= keyEnd && (strings.Contains(text, key[:keyEnd]) || strings.Contains(text, key[len(key)-keyEnd:])); n-- {
			text = strings.ReplaceAll(strings.ReplaceAll(text, key[:n], hidden), key[len(key)-n:], hidden)
		}
	}
	return text
}

// Redact returns text with *** in place of every provider's key, and of what a cut has left of one.
func (s Settings) Redact(text string) string { return s.allSecrets.redact(text) }

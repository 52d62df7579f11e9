package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// An environ is a list of NAME=value, in which an empty value counts as unset.
type environ []string

func (e environ) get(name string) string {
	for _, pair := range slices.Backward(e) {
		if key, value, _ := strings.Cut(pair, "="); sameVariable(key, name) {
			return value
		}
	}
	return ""
}

func sameVariable(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

// isVariable reports whether name has the form of a variable's name.
func isVariable(name string) bool {
	const digits = "0123456789"
	rest := strings.Trim(name, digits+"_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz")
	return name != "" && rest == "" && !strings.Contains(digits, name[:1])
}

var errTooLong = errors.New("variables make the file too large")

// expand replaces each ${NAME} and ${NAME:-default}, and leaves any other text alone.
// It gives up once the result is longer than limit.
func (e environ) expand(text string, limit int) (string, error) {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		inside, after, closed := strings.Cut(rest, "}")
		if !closed {
			return out.String() + text, nil
		}
		name, value, hasDefault := strings.Cut(inside, ":-")
		switch set := e.get(name); {
		case !isVariable(name):
			value = "${" + inside + "}"
		case set != "":
			value = set
		case !hasDefault:
			return "", fmt.Errorf("${%s} is not set", name)
		}
		if out.WriteString(before + value); out.Len() > limit {
			return "", errTooLong
		}
		text = after
	}
}

// secrets are the providers' keys and the variables that may hold them.
type secrets struct {
	variables, keys []string
}

// longKey is the length from which a key is also looked for inside other text.
// A shorter one is a placeholder for a local server, such as "x".
const longKey = 8

func secretsOf(env environ, layers []layer) secrets {
	s := secrets{variables: []string{"SLUICE_API_KEY", anthropicToken}}
	for _, preset := range Presets() {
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
		return slices.ContainsFunc(s.variables, func(v string) bool { return sameVariable(v, name) }) ||
			slices.Contains(s.keys, strings.TrimSpace(value)) || sought.redact(value) != value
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

// ChildEnv returns the environment for a child process: sluice's own, less
// every provider's key, with the settings' variables and [Settings.LoginPath], for which the first call may wait.
// It is never nil, which os/exec would take for "everything".
func (s Settings) ChildEnv() []string { return s.ChildEnvWith(nil) }

// ChildEnvWith is [Settings.ChildEnv] with further variables, as NAME=value, except those that hold a key.
func (s Settings) ChildEnvWith(further []string) []string {
	env := environ(s.withLoginPath())
	for _, pair := range s.addedEnv {
		// Values are literal, but a PATH that names the old one would otherwise hide every program.
		if name, _, _ := strings.Cut(pair, "="); sameVariable(name, "PATH") {
			pair = os.Expand(pair, env.get)
		}
		env = append(env, pair)
	}
	return append(s.withPluginPrograms(env), s.secrets.without(further)...)
}

// Redact returns text with *** in place of every provider's key, and of what a cut has left of one.
func (s Settings) Redact(text string) string { return s.secrets.redact(text) }

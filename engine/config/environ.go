package config

import (
	"errors"
	"fmt"
	"os"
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

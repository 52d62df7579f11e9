package engine

import (
	"strings"
	"testing"
)

func TestTitleOf(t *testing.T) {
	for prompt, want := range map[string]string{
		"  Fix\r\n\tthe \x1b bug ": "Fix the bug",
		"":                         "Untitled",
		strings.Repeat("é", 80):    strings.Repeat("é", 80),
		strings.Repeat("é", 81):    strings.Repeat("é", 79) + "…",
	} {
		if got := titleOf(textParts(prompt)); got != want {
			t.Errorf("%q gives %q, want %q", prompt, got, want)
		}
	}
}

func TestParseCommand(t *testing.T) {
	for prompt, want := range map[string][2]string{
		"/undo": {"undo", ""}, " /compact\nthe  tests ": {"compact", "the  tests"}, "undo /undo": {}, "/usr/bin is slow": {"usr/bin", "is slow"},
	} {
		if name, arguments := parseCommand(textParts(prompt)); [2]string{name, arguments} != want {
			t.Errorf("%q gives %q, %q", prompt, name, arguments)
		}
	}
}

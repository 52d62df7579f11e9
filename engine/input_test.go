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
		if got := titleOf(prompt); got != want {
			t.Errorf("%q gives %q, want %q", prompt, got, want)
		}
	}
}

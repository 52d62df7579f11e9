package event_test

import (
	"testing"

	"sluice/engine/event"
)

func TestShownLeavesOutMarkedAdvice(t *testing.T) {
	result := event.ToolResult{Outcome: event.OutcomeOK, Text: "lint it\nok\nlint it", Advice: []string{"\nlint it", "absent"}}
	if got := result.Shown(); got != "lint it\nok" {
		t.Errorf("got %q", got)
	}
}

func TestShownKnowsTheAdviceInOldJournals(t *testing.T) {
	for text, want := range map[string]string{
		"Not run: the user denied this call. Do not try to reach the same end another way; ask.":  "Not run: the user denied this call.",
		"Error: a: no such file; glob can find its path":                                          "Error: a: no such file",
		"Error: a: old_string was not found; it must match exactly. The nearest lines are:\n1\ta": "Error: a: old_string was not found",
		"Error: a: changed while it was being written; read it again\nb stays changed":            "Error: a: changed while it was being written\nb stays changed",
		"1\ta\n[Lines 1-1 of 9. Go on with offset=2.]\n":                                          "1\ta\n[Lines 1-1 of 9.]\n",
		"no\n[exit status 1]\n[This ran in the sandbox: no network, not even localhost.]":         "no\n[exit status 1]\n",
		"Skill pdf. Its relative paths start at /s\n\nBody":                                       "Body",
		"a program says; try again\n[1; 2]":                                                       "a program says; try again\n[1; 2]",
	} {
		if got := (event.ToolResult{Outcome: event.OutcomeError, Text: text}).Shown(); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

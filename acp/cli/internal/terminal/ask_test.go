package terminal

import (
	"io"
	"strings"
	"testing"

	"sluice/engine/event"
)

func TestOptionsOfOneKindHaveKeysOfTheirOwn(t *testing.T) {
	options := []event.Option{{Kind: event.AllowOnce}, {Kind: event.AllowAlways}, {Kind: event.AllowAlways, ID: "wide"}, {Kind: event.RejectOnce}}
	for typed, want := range map[string]event.Answer{"y\n": event.AllowOnce, "Always\n": event.AllowAlways, "7\n3\n": "wide", "\n": event.RejectOnce} {
		turn := Turn{Stdin: strings.NewReader(typed), Stderr: io.Discard}
		if got := turn.choose(t.Context(), newView(io.Discard, io.Discard), options); got != want {
			t.Errorf("%q answered %q, want %q", typed, got, want)
		}
	}
}

package slash

import (
	"testing"

	"sluice/engine/event"
)

func TestParse(t *testing.T) {
	for prompt, want := range map[string][2]string{
		"/undo": {"undo", ""}, " /compact\nthe  tests ": {"compact", "the  tests"}, "undo /undo": {}, "/usr/bin is slow": {"usr/bin", "is slow"},
	} {
		if name, arguments := Parse([]event.Part{{Kind: event.PartText, Text: prompt}}); [2]string{name, arguments} != want {
			t.Errorf("%q gives %q, %q", prompt, name, arguments)
		}
	}
}

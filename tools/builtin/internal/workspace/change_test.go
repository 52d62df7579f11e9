package workspace

import (
	"strings"
	"testing"
)

func FuzzChange(f *testing.F) {
	f.Add("a\nb\n", "a\nc\n", true, true)
	f.Add("a", "a\n", true, false)
	f.Add("", "\n\n", false, true)
	f.Add("line\n", "", true, true)
	filler := strings.Repeat("line\n", wholeFile/4)
	f.Fuzz(func(t *testing.T, old, replacement string, above, below bool) {
		state := func(s string) State {
			if above {
				s = filler + s
			}
			if below {
				s += filler
			}
			return State{Exists: true, Content: s}
		}
		from, to := state(old), state(replacement)
		change := Edit{File{State: from}, to}.Change()
		if got, err := from.after(change); err != nil || got != to {
			t.Errorf("forward: %v", err)
		}
		if got, err := to.after(Invert(change)); err != nil || got != from {
			t.Errorf("back: %v", err)
		}
		if end := change.Offset + len(change.Old); !endsLine(from.Content[:change.Offset]) || end < len(from.Content) && !endsLine(string(change.Old)) {
			t.Errorf("%q is not whole lines", change.Old)
		}
	})
}

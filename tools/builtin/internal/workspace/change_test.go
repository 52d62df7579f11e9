package workspace

import (
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
)

func FuzzChange(f *testing.F) {
	f.Add("a\nb\n", "a\nc\n", true, true)
	f.Add("a", "a\n", true, false)
	f.Add("", "\n\n", false, true)
	f.Add("line\n", "", true, true)
	filler := strings.Repeat("line\n", wholeFile/4)
	f.Add("a\n|b\n|c", "x\n|b\n|y\ny", false, false)
	f.Fuzz(func(t *testing.T, old, replacement string, above, below bool) {
		state := func(s string) State {
			if s = strings.Replace(s, "|", filler, 4); above {
				s = filler + s
			}
			if below {
				s += filler
			}
			return State{Exists: true, Content: s}
		}
		from, to := state(old), state(replacement)
		changes, now := Edit{File{State: from}, to}.Changes(), from
		step := func(change event.Change) {
			head, end := now.Content[:change.Offset], change.Offset+len(change.Old)
			if now.Hash() != change.Before || now.Content[change.Offset:end] != string(change.Old) || strings.Count(head, "\n") != change.Line {
				t.Fatalf("%+v does not follow from the change before it", change)
			}
			if !endsLine(head) || end < len(now.Content) && !endsLine(string(change.Old)) {
				t.Errorf("%q is not whole lines", change.Old)
			}
			var err error
			if now, err = now.after(change); err != nil {
				t.Fatal(err)
			}
		}
		for _, change := range changes {
			step(change)
		}
		if now != to {
			t.Error("the changes do not lead to the new content")
		}
		for _, change := range slices.Backward(changes) {
			step(change.Inverse())
		}
		if now != from {
			t.Error("their inverses do not lead back")
		}
	})
}

func endsLine(s string) bool { return s == "" || s[len(s)-1] == '\n' }

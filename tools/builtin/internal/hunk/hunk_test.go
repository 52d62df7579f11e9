package hunk

import (
	"fmt"
	"strings"
	"testing"
)

func TestSplitFollowsTheChange(t *testing.T) {
	const lines = 20_000
	for _, c := range []struct{ every, hunks int }{{lines, 1}, {lines - 1, 2}, {1000, 20}, {100, 200}, {5, 1}, {20, 0}} {
		var old, fresh strings.Builder
		for i := range lines {
			fmt.Fprintln(&old, "line", i)
			if i%c.every == 0 {
				fresh.WriteString("new ")
			}
			fmt.Fprintln(&fresh, "line", i)
		}
		before, after := old.String(), fresh.String()
		hunks, rebuilt, done := Split(before, after), "", 0
		for _, h := range hunks {
			rebuilt, done = rebuilt+before[done:h.OldStart]+after[h.NewStart:h.NewEnd], h.OldEnd
		}
		if rebuilt+before[done:] != after || len(hunks) > maxHunks || c.hunks > 0 && len(hunks) != c.hunks {
			t.Errorf("a change to every %d lines gave %d hunks, want %d", c.every, len(hunks), c.hunks)
		}
	}
}

package engine

import "testing"

func TestRounds(t *testing.T) {
	for steps, want := range map[string]int{"a": 1, "abcd": 1, "aaa": 3, "xababab": 3, "abcabcabc": 3, "aaab": 1, "axayaz": 1} {
		var r repeats
		for _, step := range steps {
			r = append(r, uint64(step))
		}
		if got := r.rounds(); got != want {
			t.Errorf("%s: %d rounds, want %d", steps, got, want)
		}
	}
}

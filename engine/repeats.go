package engine

import (
	"hash/fnv"
	"slices"

	"sluice/tools"
)

// A model that repeats a round of steps is warned, and then stopped.
const (
	warnAfterRounds = 3
	stopAfterRounds = 6
	longestRound    = 3 // in steps
)

// comparedEnd is how many bytes at each end of a result are compared.
// The middle of one that was cut names a file, which is new each time.
const comparedEnd = tools.MaxResult * 3 / 8

// repeats holds a fingerprint for each of a turn's latest steps.
type repeats []uint64

// goingInCircles takes a step's calls, and reports whether the turn should end.
func (t *Turn) goingInCircles(calls []*call) bool {
	if !slices.ContainsFunc(calls, func(c *call) bool { return !c.waiting }) {
		return false
	}
	before := t.repeats.rounds()
	t.repeats = append(t.repeats[max(len(t.repeats)-longestRound*stopAfterRounds, 0):], fingerprint(calls))

	rounds := t.repeats.rounds()
	if before < warnAfterRounds && rounds >= warnAfterRounds {
		t.note("Warning: you keep repeating the same calls and getting the same results. Try another approach, or stop and tell the user what is in the way. If you go on repeating them, the turn will be ended.")
	}
	return rounds >= stopAfterRounds
}

func fingerprint(calls []*call) uint64 {
	hash := fnv.New64a()
	for _, c := range calls {
		result := c.result.Text
		if len(result) > 2*comparedEnd {
			result = result[:comparedEnd] + result[len(result)-comparedEnd:]
		}
		hash.Write([]byte(c.Name + "\x00" + c.Arguments + "\x00" + result + "\x00"))
		for _, image := range c.result.Images {
			hash.Write([]byte(image.Data))
		}
	}
	return hash.Sum64()
}

// rounds counts how many times in a row the latest steps have come round.
func (r repeats) rounds() (most int) {
	for length := 1; length <= longestRound; length++ {
		matching := length
		for matching < len(r) && r[len(r)-1-matching] == r[len(r)-1-matching+length] {
			matching++
		}
		most = max(most, matching/length)
	}
	return most
}

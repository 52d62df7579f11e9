package engine

import (
	"hash/fnv"
	"slices"
)

// A model that repeats a round of steps is warned, and then stopped.
const (
	warnAfterRounds = 3
	stopAfterRounds = 6
	longestRound    = 3 // in steps
)

// repeats holds a fingerprint for each of a turn's latest steps.
type repeats []uint64

// goingInCircles takes a step's calls, and reports whether the turn should end.
func (t *Turn) goingInCircles(calls []*call) bool {
	// Waiting on a job is the same call with the same result, and is no mistake.
	if !slices.ContainsFunc(calls, func(c *call) bool { return c.Name != "job" }) {
		return false
	}
	hash := fnv.New64a()
	for _, c := range calls {
		hash.Write([]byte(c.Name + "\x00" + c.Arguments + "\x00" + c.result.Text + "\x00"))
	}
	t.repeats = append(t.repeats[max(len(t.repeats)-longestRound*stopAfterRounds, 0):], hash.Sum64())

	rounds := t.repeats.rounds()
	if rounds == warnAfterRounds {
		t.s.inbox.addContext("Warning: you keep repeating the same calls and getting the same results. Try another approach, or stop and tell the user what is in the way. If you go on repeating them, the turn will be ended.")
	}
	return rounds >= stopAfterRounds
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

//go:build linux

package conformance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/langserver"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
	"sluice/engine/journal"
)

const (
	stressSessions   = 100
	quickStressTurns = 300
)

// The long form is: go test ./conformance -run 'Stress|Limit' -stress.turns 10000 -timeout 1h
var (
	stressTurns = flag.Int("stress.turns", quickStressTurns, "the turns of the stress test; more than the default also runs the slow tests of limits")
	stressSeed  = flag.Uint64("stress.seed", 1, "the seed of the stress test")
)

// stressSettings has one server under three names, with a window that a few turns fill.
const stressSettings = `
model: chat/fake
code_mode: true
check: '! grep -qs BROKEN shared-1*'
retry: {attempts: 3, delay: 1ms, max_delay: 4ms}
providers:
  chat:      {base_url: %[1]q, dialect: chat,      models: {fake: {context_window: 6000}}}
  responses: {base_url: %[1]q, dialect: responses, models: {fake: {context_window: 6000}}}
  messages:  {base_url: %[1]q, dialect: messages,  models: {fake: {context_window: 6000}}}
`

// TestStress runs restless users against an unreliable provider, through one agent.
// The seed fixes what each user does and which replies there are; the scheduler decides how they meet.
//
// It is not parallel, since it counts what the whole process holds.
func TestStress(t *testing.T) {
	t.Logf("-stress.seed %d -stress.turns %d", *stressSeed, *stressTurns)
	t.Run("first use", func(t *testing.T) { runStress(t, 3, 15) }) // what is made once is no leak
	before := measureFootprint()
	t.Run("in earnest", func(t *testing.T) {
		seen := runStress(t, stressSessions, *stressTurns)
		t.Log(seen)
		for _, what := range []string{
			"turn end_turn", "turn cancelled", "turn error", "message steering", "result ok", "result denied", "result cancelled",
			"nested ok", "nested cancelled", "subagent", "receipt", "errors", "compaction completed", "request chat", "request responses", "request messages",
			"failure rate_limit", "failure overloaded", "failure malformed", "failure transport",
		} {
			if seen[what] == 0 {
				t.Errorf("the run had no %q, so it proves nothing about that", what)
			}
		}
	})
	before.awaitReturn(t, "after the agent has ended", false)
	if grown := liveHeap() - before.heap; grown > heapSlack {
		t.Errorf("the heap is %d KiB larger after the agent has ended", grown>>10)
	}
}

// runStress counts what the journals show to have happened.
func runStress(t *testing.T, sessions, turns int) map[string]int {
	m := model.New(t, model.Chat)
	m.AllowRewrites()
	m.Fallback((&unreliableModel{never: m.Gate()}).reply)
	e := editor.Start(t, editor.Config{
		Model: m, Env: []string{"SLUICE_BASE_URL=", "SLUICE_DIALECT=", "SLUICE_MODEL=", stressMark()},
		Settings: fmt.Sprintf(stressSettings, m.URL) + langserver.Settings(langserver.Pulled),
		Files:    map[string]string{"notes.txt": "one\ntwo\nthree\n"},
		Offers:   editor.Offers{FS: true, Terminal: true, Notices: true, Compaction: true, Subagents: *stressSeed%2 == 1},
	})
	idle := measureFootprint()

	users := make([]*restlessUser, sessions)
	var working sync.WaitGroup
	for i := range users {
		users[i] = &restlessUser{t: t, e: e, s: e.NewSession(), dice: rand.New(rand.NewPCG(*stressSeed, uint64(i)))}
	}
	for _, user := range users {
		working.Go(func() { user.work((turns + sessions - 1) / sessions) })
	}
	done := make(chan struct{})
	go func() { working.Wait(); close(done) }()
	beMoody(e, done)

	idle.awaitReturn(t, "with every session closed", true)
	// The fakes keep all that they have seen, so the agent's memory is known by what its end frees.
	held := liveHeap()
	e.Close() // checks the guarantees, and that no response is left over
	if held -= liveHeap(); held > idleAgentHeap {
		t.Errorf("the agent held %d KiB with every session closed", held>>10)
	}
	runtime.KeepAlive(e)

	seen := map[string]int{}
	for _, user := range users {
		user.checkResponses(tallyJournal(t, e.Store(), user.s.ID, seen))
	}
	return seen
}

// beMoody makes the editor stall, and change its mind about asks, until done.
// Its pauses are part of the load: nothing is waited for by them.
func beMoody(e *editor.Editor, done <-chan struct{}) {
	dice := rand.New(rand.NewPCG(*stressSeed, stressSessions))
	for {
		pause := time.Duration(dice.IntN(30)) * time.Millisecond
		answer := anyOf(dice, editor.Allow, editor.Allow, editor.Deny, editor.Deny, editor.Dismiss)
		switch dice.IntN(6) {
		case 0:
			e.Stall()
			time.Sleep(pause * pause / (10 * time.Millisecond))
			e.Unstall()
		case 1: // some of these answers will come too late, or twice
			earlier := len(e.Asks())
			e.AnswerAsks(editor.Hold)
			time.Sleep(pause)
			e.AnswerAsks(answer)
			for _, ask := range e.Asks()[earlier:] {
				ask.Answer(answer)
			}
		default:
			e.AnswerAsks(answer)
		}
		select {
		case <-done:
			return
		case <-time.After(pause):
		}
	}
}

// tallyJournal requires a journal and its subagents' to load whole, counts what they hold, and returns how its turns ended.
func tallyJournal(t *testing.T, store journal.Store, id string, seen map[string]int) []event.TurnEnd {
	contents, err := store.Read(id)
	if repairs := journal.Repair(contents.Events); err != nil || len(contents.Notices)+len(repairs) > 0 {
		t.Errorf("the journal of %s: error %v, notices %q, repairs %v", id, err, contents.Notices, repairs)
	}
	for _, e := range contents.Events {
		switch p := e.Payload.(type) {
		case event.TurnEnd:
			seen["turn "+string(p.Reason)]++
		case event.UserMessage:
			seen["message "+string(p.Source)]++
		case event.RequestBegin:
			seen["request "+p.Dialect]++
		case event.AttemptFailed:
			seen["failure "+p.Code]++
		case event.ToolResult:
			seen[map[bool]string{true: "result ", false: "nested "}[p.ParentID == ""]+string(p.Outcome)]++
		case event.CompactionEnd:
			seen["compaction "+string(p.Status)]++
		case event.Receipt:
			seen["receipt"]++
		case event.ErrorsFound:
			seen["errors"]++
		case event.Subagent:
			seen["subagent"]++
			tallyJournal(t, store, p.ChildID, seen)
		}
	}
	return editor.Payloads[event.TurnEnd](contents.Events)
}

func anyOf[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

//go:build linux

package conformance

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"sluice/conformance/internal/editor"
	"sluice/engine/event"
)

// stressPatience is how long a turn may be silent. It is below the agent's
// own timeouts, so that none of them can hide a lost cancel.
const stressPatience = 90 * time.Second

// A restlessUser works in one session, on a goroutine of its own. A wait in vain fails the test and ends that goroutine.
type restlessUser struct {
	t    *testing.T
	e    *editor.Editor
	s    *editor.Session
	dice *rand.Rand

	turns []stressTurn
	pace  time.Duration // how long the latest undisturbed turn took
}

type stressTurn struct {
	prompt      *editor.Pending // nil if steering began the turn
	interrupted bool
}

func (u *restlessUser) work(turns int) {
	u.switchModel()
	u.waitItOut()
	for len(u.turns) < turns {
		anyOf(u.dice,
			u.waitItOut, u.waitItOut, u.waitItOut, u.cancel, u.cancel, u.cancelWhatHangs, u.withdraw, u.steer, u.steer,
			u.queue, u.command, u.closeAndReopen, u.reopenWhileOpen, u.switchModel, u.switchMode,
		)()
		u.awaitLast()
	}
	u.close()
	u.e.Load(u.s.ID)
	u.close()
}

// awaitLast polls: were all users woken by each line, as the editor's own waits are, its reader would starve.
func (u *restlessUser) awaitLast() {
	for deadline := time.Now().Add(stressPatience); !u.last().Done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			events := u.s.Events()
			// Under the race detector the editor can fall many seconds behind, and a turn may wait for it
			// dozens of times. Such a turn is slow; one that is stuck has been silent for the whole time.
			if deadline = time.UnixMilli(events[len(events)-1].Time).Add(stressPatience); time.Now().Before(deadline) {
				continue
			}
			for _, e := range events[max(len(events)-20, 0):] {
				u.t.Logf("%d %s %v %s %.200s", e.Time, e.TurnID, e.Origin, e.Payload.Type(), fmt.Sprintf("%+v", e.Payload))
			}
			u.t.Fatalf("a prompt of %s got no response", u.s.ID)
		}
	}
}

func (u *restlessUser) send(text string) {
	u.turns = append(u.turns, stressTurn{prompt: u.s.Prompt(text)})
}

func (u *restlessUser) prompt() {
	u.send(fmt.Sprintf("Task %d. %s", len(u.turns), strings.Repeat("Mind the café. ", u.dice.IntN(100))))
}

func (u *restlessUser) last() *editor.Pending { return u.turns[len(u.turns)-1].prompt }

// dawdle lets a part of a turn go by, so that what follows may meet it at any point.
func (u *restlessUser) dawdle() {
	time.Sleep(time.Duration(float64(min(u.pace, time.Second)) * anyOf(u.dice, 0, 0.1, 1, 1) * u.dice.Float64()))
}

// interrupt notes that the turns still open may end as cancelled.
func (u *restlessUser) interrupt() {
	for i, turn := range u.turns {
		u.turns[i].interrupted = turn.interrupted || turn.prompt != nil && !turn.prompt.Done()
	}
}

func (u *restlessUser) waitItOut() {
	start := time.Now()
	u.prompt()
	u.awaitLast()
	u.pace = time.Since(start)
}

func (u *restlessUser) cancel() {
	for range 1 + u.dice.IntN(2) {
		u.prompt()
	}
	u.dawdle()
	u.interrupt()
	u.s.Cancel()
}

func (u *restlessUser) cancelWhatHangs() {
	u.send(hangCue)
	u.dawdle()
	u.dawdle()
	u.interrupt()
	u.s.Cancel()
}

// withdraw cancels one prompt, which must leave the one behind it alone.
func (u *restlessUser) withdraw() {
	u.prompt()
	first := u.last()
	u.interrupt()
	u.prompt()
	u.dawdle()
	u.e.SendLine(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":` + first.ID + `}}`)
}

func (u *restlessUser) steer() {
	u.prompt()
	u.dawdle()
	if u.s.Steer("And another thing.") == "startedNewTurn" {
		u.turns = append(u.turns, stressTurn{})
		u.prompt() // its response tells that the turn before it is over
	}
}

func (u *restlessUser) queue() {
	for range 2 + u.dice.IntN(2) {
		u.prompt()
	}
}

func (u *restlessUser) command() {
	u.send(anyOf(u.dice, "/compact", "/compact", "/undo", "/redo", "/status"))
	if u.dice.IntN(3) == 0 {
		u.dawdle()
		u.interrupt()
		u.s.Cancel()
	}
}

func (u *restlessUser) closeAndReopen() {
	u.prompt()
	u.dawdle()
	u.close()
	u.reopen()
}

func (u *restlessUser) reopenWhileOpen() {
	u.prompt()
	u.dawdle()
	u.interrupt()
	u.reopen()
}

// reopen replays a session less often as it grows, so that the run's cost stays linear in its turns.
func (u *restlessUser) reopen() {
	if u.dice.IntN(2+len(u.turns)/5) == 0 {
		u.e.Load(u.s.ID)
	} else {
		u.e.Resume(u.s.ID)
	}
}

func (u *restlessUser) close() {
	u.interrupt()
	u.s.Send("session/close", nil).Result()
	if !u.last().Done() {
		u.t.Errorf("%s was closed with a prompt unanswered", u.s.ID)
	}
}

func (u *restlessUser) switchModel() {
	u.s.Set("model", anyOf(u.dice, "chat", "responses", "messages")+"/fake")
}

func (u *restlessUser) switchMode() {
	u.prompt()
	u.dawdle()
	u.s.Set("mode", anyOf(u.dice, "ask", "ask", "edit", "auto", "plan", "full"))
}

// checkResponses requires one stored turn for each prompt, and a response that tells how that ended.
func (u *restlessUser) checkResponses(ends []event.TurnEnd) {
	if len(ends) != len(u.turns) {
		u.t.Errorf("%s has %d turns stored for %d begun", u.s.ID, len(ends), len(u.turns))
		return
	}
	for i, turn := range u.turns {
		end, what := ends[i], fmt.Sprintf("turn %d of %s", i+1, u.s.ID)
		switch {
		case end.Reason == event.Cancelled && !turn.interrupted:
			u.t.Errorf("%s was cancelled, and not by its user", what)
		case turn.prompt == nil:
		case !turn.prompt.Done():
			u.t.Errorf("%s got no response", what)
		case end.Failure != nil:
			equal(u.t, "the error of "+what, turn.prompt.Error().Message, end.Failure.Message)
		default:
			equal(u.t, "the stop reason of "+what, turn.prompt.Result().Get("stopReason").Str, string(end.Reason))
		}
	}
}

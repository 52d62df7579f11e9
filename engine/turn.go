package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/llm"
)

// A Turn is a prompt and all that follows from it.
type Turn struct {
	s      *Session
	id     string
	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{}
	end    event.TurnEnd // set before done is closed

	prompt             []event.Part
	command, arguments string // if the prompt starts like a slash command

	// The inbox guards these.
	steerable bool
	steering  [][]event.Part

	ids              atomic.Int64
	halted           atomic.Pointer[string] // why a hook wants the turn to end
	repeats          repeats
	prolonged        int    // how often Stop hooks have sent the model back to work
	compactionFailed bool   // so none is tried again until an overflow forces one
	answer           string // the text of the latest reply
}

func (s *Session) newTurn(number int, prompt []event.Part) *Turn {
	t := &Turn{s: s, id: fmt.Sprint("t", number), prompt: prompt, done: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	if s.parent == nil {
		t.command, t.arguments = parseCommand(prompt)
	}
	t.steerable = builtinCommand(t.command) == nil
	return t
}

// ID returns the id that the turn's events carry.
func (t *Turn) ID() string { return t.id }

// Cancel cancels this turn alone.
func (t *Turn) Cancel() { t.cancel() }

// Wait returns how the turn ended, once that is safely on disk. It differs from
// the turn's last event only if the session could not be saved.
func (t *Turn) Wait() event.TurnEnd {
	<-t.done
	return t.end
}

func (t *Turn) run() {
	t.begin()
	reason, err := t.play()
	t.finish(reason, err)
}

// play is the turn loop. It takes steps until the model has nothing more to call
// and nothing new to hear. A cancel or an error overrules the reason that it gives.
func (t *Turn) play() (event.Reason, error) {
	if run := builtinCommand(t.command); run != nil {
		return event.EndTurn, t.runCommand(run)
	}
	if !t.admit() {
		return event.Blocked, nil
	}
	for step := 1; t.ctx.Err() == nil; step++ {
		if limit := t.s.family.settings().MaxSteps; limit > 0 && step > limit {
			t.remark("Stopped at the limit of %d steps for one turn. Send a message to go on.", limit)
			return event.MaxSteps, nil
		}
		t.takeSteering()
		t.takeContext()
		reply, err := t.step(step)

		switch {
		case err != nil:
			return event.Failed, err
		case t.halted.Load() != nil:
			t.remark("A hook stopped the turn. %s", *t.halted.Load())
			return event.Blocked, nil
		case reply.finish == event.FinishRefusal:
			return event.Refusal, nil
		case len(reply.calls) > 0:
			if t.goingInCircles(reply.calls) {
				t.remark("Stopped: the model kept making the same calls with the same results.")
				return event.MaxSteps, nil
			}
		case reply.finish == event.FinishMaxTokens:
			return event.MaxTokens, nil
		case t.hooksLetStop() && t.sealed():
			return event.EndTurn, nil
		}
	}
	return event.Cancelled, nil
}

func (t *Turn) begin() {
	s := t.s
	s.mu.Lock()
	s.turnID = t.id
	s.publish(event.TurnStart{})
	s.mu.Unlock()
	if s.parent == nil {
		s.family.refresh()
	}
}

// finish ends the turn, and is the barrier at which it reaches the disk.
func (t *Turn) finish(reason event.Reason, err error) {
	s := t.s
	// Steering that was accepted is kept for the next turn, even if this one cannot act on it.
	for !s.inbox.seal(t) {
		t.takeSteering()
	}
	switch {
	case t.ctx.Err() != nil:
		t.end = event.TurnEnd{Reason: event.Cancelled}
	case err != nil:
		t.end = event.TurnEnd{Reason: event.Failed, Failure: failure(err)}
	default:
		t.end = event.TurnEnd{Reason: reason}
	}
	s.mu.Lock()
	if state := s.facts.state; s.parent == nil {
		state.Activity = event.Idle
		s.publish(state)
	}
	s.publish(t.end)
	s.turnID = ""
	s.mu.Unlock()

	if s.started() {
		if err := s.journal.Sync(); err != nil {
			t.unsaved(err)
		}
	}
	t.cancel()
	close(t.done)
}

// unsaved tells the user that the turn is not on disk: as its error, unless it has a better one.
func (t *Turn) unsaved(err error) {
	if t.end.Reason == event.Cancelled || t.end.Reason == event.Failed {
		t.s.family.warn("The session could not be saved", err.Error())
		return
	}
	t.end = event.TurnEnd{Reason: event.Failed, Failure: &event.Failure{Code: "journal", Message: "The session could not be saved: " + err.Error()}}
}

func failure(err error) *event.Failure {
	code := "error"
	if cause, ok := errors.AsType[*llm.Error](err); ok {
		code = string(cause.Code)
	} else if errors.Is(err, config.ErrNoProvider) {
		code = string(llm.Authentication)
	}
	return &event.Failure{Code: code, Message: err.Error()}
}

// newID names a message, call, ask or compaction. The turn's id is stored before
// any of them is shown, so none is used twice, even after a crash.
func (t *Turn) newID(kind string) string { return fmt.Sprint(t.id, ".", kind, t.ids.Add(1)) }

// remark says something to the user in sluice's own voice.
func (t *Turn) remark(format string, args ...any) {
	t.s.emit(event.Remark{MessageID: t.newID("m"), Text: fmt.Sprintf(format, args...)})
}

package engine

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/recovery"
	"sluice/engine/internal/scope"
	"sluice/engine/internal/slash"
)

// A Turn is a prompt and all that follows from it.
type Turn struct {
	session *Session
	ledger  *ledger.Ledger
	scope   *scope.Scope
	id      string
	ctx     context.Context
	cancel  context.CancelFunc
	done    chan struct{}
	end     event.TurnEnd // set before done is closed

	prompt          []event.Part
	name, arguments string        // if the prompt starts like a slash command
	command         slash.Command // if that is one of sluice's own

	halted        atomic.Pointer[string] // why a hook wants the turn to end
	repeats       repeats
	checking      checking
	prolonged     int    // how often Stop hooks have sent the model back to work
	reminders     int    // how often in a row the model has written a call as text
	worked        bool   // the model has made a call
	askedForWords bool   // it has fallen silent since its last call
	answer        string // the text of the latest reply that had any
}

func (s *Session) newTurn(prompt []event.Part) *Turn {
	t := &Turn{session: s, ledger: s.ledger, scope: s.scope, prompt: prompt, done: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	if s.profile.interactive {
		t.name, t.arguments = slash.Parse(prompt)
		t.command = t.ownCommand()
	}
	return t
}

// ID returns the id that the turn's events carry.
func (t *Turn) ID() string { return t.id }

// Cancel cancels this turn alone.
func (t *Turn) Cancel() { t.cancel() }

// Wait returns the turn's last event, once that is in the journal.
func (t *Turn) Wait() event.TurnEnd {
	<-t.done
	return t.end
}

func (t *Turn) run() {
	if t.session.profile.interactive {
		defer t.session.trimStorage(time.Now())
		defer t.runFinishHooks()
		t.scope.Hooks.Busy()
	}
	t.ledger.BeginTurn(t.id)
	t.session.terms.reset(t.session.profile.terms)
	if t.session.profile.interactive {
		t.session.refresh()
		t.command = t.ownCommand() // the user's files may have changed since it was queued
	}
	t.finish(t.play())
}

// play is the turn loop. It takes steps until the model has nothing more to call
// and nothing new to read. A cancel or an error overrules the reason that it gives.
func (t *Turn) play() (event.Reason, error) {
	if t.command.Run != nil {
		return event.EndTurn, t.runCommand()
	}
	if taken, err := t.takePrompt(); !taken {
		return event.Blocked, err
	}
	if t.session.profile.interactive {
		defer t.scope.AdmitHostAsks(t.ctx)()
	}
	for number := 1; t.ctx.Err() == nil; number++ {
		now := t.scope.Snapshot().Under(t.session.terms.get())
		if t.atLimit(number, now.Settings) {
			return event.MaxSteps, nil
		}
		t.takeSteering()
		t.takeNotes()
		reply, err := t.step(number, now)

		switch {
		case err != nil:
			return event.Failed, err
		case t.halted.Load() != nil:
			t.ledger.Remark("A hook stopped the turn. %s", *t.halted.Load())
			return event.Blocked, nil
		case reply.finish == event.FinishRefusal:
			return event.Refusal, nil
		case len(reply.calls) > 0:
			if t.goingInCircles(reply.calls) {
				t.ledger.Remark("Stopped: the model kept making the same calls with the same results.")
				return event.MaxSteps, nil
			}
		case reply.finish == event.FinishMaxTokens:
			return event.MaxTokens, nil
		case t.remindedToCall(reply):
		case reply.silent && t.askForWords():
		case t.mayStop():
			return event.EndTurn, nil
		}
	}
	return event.Cancelled, nil
}

// atLimit reports whether the turn may not take a step, and tells the user why.
// Subagents share the root turn's budget, so they stop at it too.
func (t *Turn) atLimit(step int, settings config.Settings) bool {
	switch spent := t.scope.TurnSpent(); {
	case settings.MaxSteps > 0 && step > settings.MaxSteps:
		t.ledger.Remark("Stopped at the limit of %d steps for one turn. Send a message to go on.", settings.MaxSteps)
	case settings.MaxCost > 0 && spent.Cost >= settings.MaxCost:
		t.ledger.Remark("Stopped at the limit of %s US dollars for one turn, having spent %s. Send a message to go on.", strconv.FormatFloat(settings.MaxCost, 'f', -1, 64), spent)
	default:
		return false
	}
	return true
}

func (t *Turn) finish(reason event.Reason, err error) {
	// Steering that was accepted is kept for the next turn, even if this one cannot act on it.
	for !t.session.inbox.refuseSteering() {
		t.takeSteering()
	}
	t.giveReceipt()
	end := event.TurnEnd{Reason: reason}
	if t.ctx.Err() != nil {
		end.Reason = event.Cancelled
	} else if err != nil {
		end = event.TurnEnd{Reason: event.Failed, Failure: new(recovery.Failure(err))}
	}
	t.end = t.ledger.EndTurn(end)
	t.cancel()
	close(t.done)
	if t.end.Failure == nil {
		_ = t.ledger.Sync() // only the last event is left, and nobody need wait for that
	}
}

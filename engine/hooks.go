package engine

import (
	"slices"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/hooks"
	"sluice/engine/internal/scope"
)

// maxProlonged keeps a Stop hook that never relents from holding a turn for ever.
const maxProlonged = 10

// startHooks is what a session knows of its SessionStart hooks.
type startHooks struct {
	resumed bool
	said    note // its turn is empty until they have run
}

func (t *Turn) hooks() hooks.Runner { return t.hooksAt(t.scope.Latest()) }

func (t *Turn) hooksAt(now scope.Snapshot) hooks.Runner {
	runner := now.Hooks(t.ledger).With(t.session.recorder.Hooks)
	runner.Hooks = append(slices.Clip(runner.Hooks), t.session.terms.get().Hooks...)
	if runner.Tell = t.note; !t.session.profile.interactive {
		runner.Agent = hooks.Agent{ID: t.session.ID(), Type: t.session.profile.agent}
	}
	return runner
}

// obey takes what any hook may say: context for the model, or that the turn must end.
func (t *Turn) obey(outcome hooks.Outcome) {
	t.note(outcome.Context)
	if outcome.Halt {
		t.halted.CompareAndSwap(nil, &outcome.Reason)
	}
}

// runStartHooks runs them once. What they said is about the session, so it is told again if its turn is taken back.
func (t *Turn) runStartHooks() {
	start := &t.session.start
	if start.said.turn == "" {
		source := "startup"
		if start.resumed {
			source = "resume"
		}
		if start.said.text = t.hooks().SessionStart(t.ctx, source).Context; t.ctx.Err() != nil {
			return
		}
	} else if !t.ledger.Facts().Undone[start.said.turn] {
		return
	}
	start.said.turn = t.id
	t.ledger.Note(start.said.text)
}

// hooksPass judges the user's words. What does not pass is still recorded, but the model never sees it.
func (t *Turn) hooksPass(content []event.Part) bool {
	runner := t.hooks()
	if !runner.Has("UserPromptSubmit") {
		return true
	}
	text := t.scope.Redact(plainText(content))
	switch outcome := runner.UserPromptSubmit(t.ctx, text); {
	case t.ctx.Err() != nil: // the hooks never answered
		t.ledger.Input(event.FromBlocked, content...)
		t.ledger.Remark("Cancelled before the hooks had passed this, so the model will not see it: %s", snippet.Code(titleOf(text)))
	case outcome.Block || outcome.Halt:
		t.ledger.Input(event.FromBlocked, content...)
		t.ledger.Remark("A hook blocked this prompt. %s", outcome.Reason)
	default:
		t.obey(outcome)
		return true
	}
	return false
}

// hooksLetStop reports whether the model may stop. If not, it is told why.
func (t *Turn) hooksLetStop() bool {
	outcome := t.hooks().Stop(t.ctx, t.prolonged > 0, t.scope.Redact(t.answer))
	t.note(outcome.Context)
	if outcome.Halt && outcome.Reason != "" {
		t.ledger.Remark("A hook stopped the turn. %s", outcome.Reason)
	}
	if !outcome.Block || outcome.Halt {
		return true
	}
	if t.prolonged++; t.prolonged > maxProlonged {
		t.scope.Warn("A Stop hook keeps objecting; the turn ends anyway", outcome.Reason)
		return true
	}
	t.note("A hook of the user's objects to your stopping here: " + outcome.Reason)
	return false
}

// runFinishHooks tells hooks that a turn of the user's has ended, and does not wait for them.
func (t *Turn) runFinishHooks() {
	runner := t.hooks()
	if failure := t.end.Failure; failure != nil {
		runner.StopFailure(failure.Code, t.scope.Redact(failure.Message))
	}
	runner.Idle()
}

// runEndHooks ends the hooks' part in a session. Those of SessionEnd run only if those of SessionStart had their turn.
func (s *Session) runEndHooks() {
	if s.start.said.turn != "" {
		s.scope.Latest().Hooks(s.ledger).SessionEnd()
	}
	if s.profile.interactive {
		s.scope.Hooks.Close()
	}
}

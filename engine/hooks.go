package engine

import (
	"sluice/engine/event"
	"sluice/engine/internal/hooks"
)

// maxProlonged keeps a Stop hook that never relents from holding a turn for ever.
const maxProlonged = 10

// hooks is the user's hooks under the settings last read.
func (s *Session) hooks() hooks.Runner {
	f := s.family
	settings := f.settings()
	if len(settings.Hooks) == 0 {
		return hooks.Runner{}
	}
	return hooks.Runner{
		Hooks: settings.Hooks, SessionID: f.root.id, Transcript: s.journal.Path(), Cwd: s.options.Cwd,
		Mode: f.root.choices(settings).Mode, Env: settings.ChildEnv, Warn: f.warn,
	}
}

// heed takes what any hook may say: context for the model, or that the turn must end.
func (t *Turn) heed(outcome hooks.Outcome) {
	t.s.inbox.addContext(outcome.Context)
	if outcome.Halt {
		t.halted.CompareAndSwap(nil, &outcome.Reason)
	}
}

func (t *Turn) runStartHooks() {
	s := t.s
	if s.startHook == "" {
		return
	}
	s.inbox.addContext(s.hooks().SessionStart(t.ctx, s.startHook).Context)
	if t.ctx.Err() == nil {
		s.startHook = ""
	}
}

// hooksPass is the gate on the user's words. What does not pass is still
// recorded, but the model never sees it.
func (t *Turn) hooksPass(content []event.Part) bool {
	runner := t.s.hooks()
	if !runner.Has("UserPromptSubmit") {
		return true
	}
	switch outcome := runner.UserPromptSubmit(t.ctx, plainText(content)); {
	case t.ctx.Err() != nil: // the hooks never gave their word
		t.hear(event.FromBlocked, content)
		t.remark("Cancelled before the hooks had passed this, so the model will not see it: %s", code(titleOf(content)))
	case outcome.Block || outcome.Halt:
		t.hear(event.FromBlocked, content)
		t.remark("A hook blocked this prompt. %s", outcome.Reason)
	default:
		t.heed(outcome)
		return true
	}
	return false
}

// hooksLetStop reports whether the model may stop. If not, it is told why.
func (t *Turn) hooksLetStop() bool {
	outcome := t.s.hooks().Stop(t.ctx, t.prolonged > 0, t.s.parent != nil)
	if outcome.Halt && outcome.Reason != "" {
		t.remark("A hook stopped the turn. %s", outcome.Reason)
	}
	if !outcome.Block || outcome.Halt {
		return true
	}
	if t.prolonged++; t.prolonged > maxProlonged {
		t.s.family.warn("A Stop hook keeps objecting; the turn ends anyway", outcome.Reason)
		return true
	}
	t.s.inbox.addContext("A hook of the user's objects to your stopping here: " + outcome.Reason)
	return false
}

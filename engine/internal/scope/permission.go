package scope

import (
	"context"
	"slices"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/tools"
)

// The ids of the choices that are wider than "always allow this".
const (
	allowFamily event.Answer = "allow_family"
	allowEdits  event.Answer = "allow_edits"
)

// AskPermission reports whether the user allows a call, and remembers an "always".
// A call that is not allowed may have gone unanswered.
func (s *Scope) AskPermission(ctx context.Context, session *ledger.Ledger, call tools.Call, verdict tools.Verdict, changes []event.Change) (allowed, unanswered bool) {
	queued := !s.asks.one.TryAcquire(1)
	if queued && s.asks.one.Acquire(ctx, 1) != nil {
		return false, true
	}
	defer s.asks.one.Release(1)

	if queued { // the answer to an earlier ask, or a change of mode, may have settled this one
		switch now := s.Snapshot().Policy().Judge(call); {
		case now.Ruling == tools.Deny:
			return false, false
		case now.Ruling == tools.Allow && verdict.Ruling == tools.Unsure && now.Sandboxed == verdict.Sandboxed && now.ReadOnly == verdict.ReadOnly:
			return true, false
		}
	}
	question := permissionAsk(call, verdict, changes, s.Cwd)
	question.Options = slices.Insert(question.Options, len(question.Options)-1, s.widerOptions(call, verdict)...)
	chosen := s.ask(ctx, session, question)
	var err error
	switch chosen.Answer() {
	case event.AllowAlways:
		err = s.live.Grant(verdict.Always)
	case allowFamily:
		err = s.live.Grant(verdict.Family)
	case allowEdits:
		if s.Latest().State.Mode == event.ModeAsk { // a mode picked while the ask was open stands
			err = s.Pick(event.SettingMode, string(event.ModeEdit))
		}
	}
	if err != nil {
		s.Warn("The permission could not be remembered", err.Error())
	}
	return allows(chosen), chosen.Kind == ""
}

// widerOptions offers more than the one call, beside an "always" for it.
func (s *Scope) widerOptions(call tools.Call, verdict tools.Verdict) []event.Option {
	if len(verdict.Always) == 0 {
		return nil
	}
	if len(verdict.Family) > 0 {
		return []event.Option{{Kind: event.AllowAlways, ID: allowFamily, Label: familyLabel(verdict.Family)}}
	}
	// "All edits" is the mode edit, so it covers no more than that does, and shows where modes do.
	policy := s.Latest().Policy()
	if policy.Mode == event.ModeAsk && slices.ContainsFunc(call.Needs, func(n tools.Need) bool { return n.Kind == tools.Write }) {
		if policy.Mode = event.ModeEdit; policy.Judge(call).Ruling == tools.Allow {
			return []event.Option{{Kind: event.AllowAlways, ID: allowEdits, Label: "Allow all edits in this session"}}
		}
	}
	return nil
}

// Rules lists the permission rules in force, with their origins.
func (s *Scope) Rules() []config.RuleInForce { return s.live.Rules() }

// Forget takes back the user's "always" answers that added these rules.
func (s *Scope) Forget(rules []string) error { return s.live.Forget(rules) }

func permissionAsk(call tools.Call, verdict tools.Verdict, changes []event.Change, cwd string) event.AskOpened {
	question := event.AskOpened{
		ToolCallID: call.ID, Name: call.Name, Arguments: string(call.Arguments), Changes: changes,
		Reason:  withRelativePaths(verdict.Reason, cwd),
		Options: []event.Option{{Kind: event.AllowOnce, Label: "Allow"}, {Kind: event.RejectOnce, Label: "Deny"}},
	}
	if len(verdict.Always) > 0 {
		always := event.Option{Kind: event.AllowAlways, Label: alwaysLabel(call, verdict.Always, cwd)}
		question.Options = slices.Insert(question.Options, 1, always)
	}
	for _, need := range call.Needs {
		if (need.Kind == tools.Read || need.Kind == tools.Write) && !slices.Contains(question.Paths, need.Target) {
			question.Paths = append(question.Paths, need.Target)
		}
	}
	return question
}

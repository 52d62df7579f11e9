package scope

import (
	"context"
	"slices"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/tools"
)

// AskPermission reports whether the user allows a call, and remembers an "always".
func (s *Scope) AskPermission(ctx context.Context, session *ledger.Ledger, call tools.Call, verdict tools.Verdict, changes []event.Change) bool {
	queued := !s.asks.one.TryAcquire(1)
	if queued && s.asks.one.Acquire(ctx, 1) != nil {
		return false
	}
	defer s.asks.one.Release(1)

	if queued { // the answer to an earlier ask, or a change of mode, may have settled this one
		switch now := s.Snapshot().Policy().Judge(call); {
		case now.Ruling == tools.Deny:
			return false
		case now.Ruling == tools.Allow && verdict.Ruling == tools.Unsure && now.Sandboxed == verdict.Sandboxed && now.ReadOnly == verdict.ReadOnly:
			return true
		}
	}
	chosen := s.ask(ctx, session, permissionAsk(call, verdict, changes, s.Cwd))
	if chosen.Kind == event.AllowAlways {
		if err := s.live.Grant(verdict.Always); err != nil {
			s.Warn("The permission could not be remembered", err.Error())
		}
	}
	return allows(chosen)
}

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

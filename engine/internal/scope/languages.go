package scope

import (
	"context"
	"slices"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/tools"
)

// AllowServer reports whether a language server may run where there is no sandbox to hold it. It is
// judged as the command that starts it would be, and the user is asked about it once in a session.
func (s *Scope) AllowServer(ctx context.Context, session *ledger.Ledger, command string) bool {
	if s.asks.one.Acquire(ctx, 1) != nil {
		return false
	}
	defer s.asks.one.Release(1)
	verdict := s.Latest().Policy().Judge(tools.Call{
		Name: "bash", Traits: event.Traits{}.OrBuiltin("bash"), Needs: []tools.Need{{Kind: tools.Execute, Target: command, Unconfined: true}},
	})
	if verdict.Ruling == tools.Allow || verdict.Ruling == tools.Deny {
		return verdict.Ruling == tools.Allow && !verdict.Sandboxed
	}
	if allowed, asked := s.asks.servers.Load(command); asked {
		return allowed.(bool)
	}
	question := event.AskOpened{
		Title:   "Trust this project to run a language server?",
		Reason:  "It tells the model of errors in its edits. It may run the project's own scripts, and there is no sandbox here:\n" + command,
		Options: []event.Option{{Kind: event.AllowOnce, Label: "Trust in this session"}, {Kind: event.RejectOnce, Label: "Go on without it"}},
	}
	if len(verdict.Always) > 0 {
		question.Options = slices.Insert(question.Options, 1, event.Option{Kind: event.AllowAlways, Label: "Always trust it in this project"})
	}
	chosen := s.ask(ctx, session, question)
	if chosen.Kind == event.AllowAlways {
		if err := s.live.Grant(verdict.Always); err != nil {
			s.Warn("The trust could not be remembered", err.Error())
		}
	}
	if ctx.Err() == nil {
		s.asks.servers.Store(command, allows(chosen))
	}
	return allows(chosen)
}

package scope

import (
	"context"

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
	ask := trustAsk{
		title:  "Trust this project to run a language server?",
		reason: "It tells the model of errors in its edits. It may run the project's own scripts, and there is no sandbox here:\n" + command,
		refuse: "Go on without it", remember: func() error { return s.live.Grant(verdict.Always) },
	}
	if len(verdict.Always) > 0 {
		ask.always = "Always trust it in this project"
	}
	return s.trustsOnce(ctx, session, "server "+command, ask)
}

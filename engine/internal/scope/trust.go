package scope

import (
	"context"
	"strings"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
)

// WantsTrust reports whether the project asks for a trust that the user has neither given nor refused.
func (n Snapshot) WantsTrust() bool {
	consent := n.Settings.Untrusted
	return consent != nil && consent.Hash != n.scope.asks.declined.Load()
}

// AskTrust asks, once, whether the project's own hooks, servers and allow rules
// may take effect. It is for each call as well as each turn: a change of branch
// can void a consent, and the project's guards must not lapse unnoticed.
func (s *Scope) AskTrust(ctx context.Context, session *ledger.Ledger) {
	if !s.Latest().WantsTrust() || s.asks.one.Acquire(ctx, 1) != nil {
		return
	}
	defer s.asks.one.Release(1)
	now := s.Snapshot() // an ask ahead of this one may have settled it
	if !now.WantsTrust() {
		return
	}

	consent := now.Settings.Untrusted
	chosen := s.ask(ctx, session, event.AskOpened{
		Title:  trustTitle(consent.Items),
		Reason: "Its own files ask for the following, which can run programs and remove prompts:\n" + strings.Join(consent.Items, "\n"),
		Options: []event.Option{
			{Kind: event.AllowOnce, Label: "Trust in this session"},
			{Kind: event.AllowAlways, Label: "Trust until these change"},
			{Kind: event.RejectOnce, Label: "Go on without them"},
		},
	})
	if chosen.Kind == event.AllowAlways {
		if err := s.live.Trust(consent.Hash); err != nil {
			s.Warn("The trust could not be remembered", err.Error())
		}
	}
	if allows(chosen) {
		s.live.TrustForNow(consent.Hash)
		s.Refresh()
	} else if ctx.Err() == nil {
		s.asks.declined.Store(consent.Hash)
	}
}

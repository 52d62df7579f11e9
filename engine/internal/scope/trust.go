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
	if s.trusts(ctx, session, trustAsk{
		title:  trustTitle(consent.Items),
		reason: "Its own files ask for the following, which can run programs and remove prompts:\n" + strings.Join(consent.Items, "\n"),
		always: "Trust until these change", refuse: "Go on without them",
		remember: func() error { return s.live.Trust(consent.Hash) },
	}) {
		s.live.TrustForNow(consent.Hash)
		s.Refresh()
	} else if ctx.Err() == nil {
		s.asks.declined.Store(consent.Hash)
	}
}

// A trustAsk asks for trust in something of the project's.
type trustAsk struct {
	title, reason string
	// These label the options. Without always, the trust cannot outlast the session.
	always, refuse string
	remember       func() error // stores an "always"
}

// trusts asks the user. The caller holds asks.one.
func (s *Scope) trusts(ctx context.Context, session *ledger.Ledger, ask trustAsk) bool {
	options := []event.Option{{Kind: event.AllowOnce, Label: "Trust in this session"}}
	if ask.always != "" {
		options = append(options, event.Option{Kind: event.AllowAlways, Label: ask.always})
	}
	options = append(options, event.Option{Kind: event.RejectOnce, Label: ask.refuse})
	chosen := s.ask(ctx, session, event.AskOpened{Title: ask.title, Reason: ask.reason, Options: options})
	if chosen.Kind == event.AllowAlways {
		if err := ask.remember(); err != nil {
			s.Warn("The trust could not be remembered", err.Error())
		}
	}
	return allows(chosen)
}

// trustsOnce is trusts, with one answer in a session for each subject.
func (s *Scope) trustsOnce(ctx context.Context, session *ledger.Ledger, subject string, ask trustAsk) bool {
	if trusted, answered := s.asks.trusted.Load(subject); answered {
		return trusted.(bool)
	}
	trusted := s.trusts(ctx, session, ask)
	if ctx.Err() == nil {
		s.asks.trusted.Store(subject, trusted)
	}
	return trusted
}

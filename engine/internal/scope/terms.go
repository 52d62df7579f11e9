package scope

import (
	"cmp"
	"context"
	"fmt"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/models"
	"sluice/engine/internal/project"
	"sluice/engine/internal/terms"
)

// Under returns the snapshot as work on those terms sees it.
func (n Snapshot) Under(t terms.Terms) Snapshot {
	s := n.scope
	n.terms, n.Settings.Permissions = t, t.Rules(n.Settings.Permissions)
	if t.MaxSteps > 0 {
		n.Settings.MaxSteps = min(t.MaxSteps, cmp.Or(n.Settings.MaxSteps, t.MaxSteps))
	}
	if t.Model.Name == "" && t.Effort == "" {
		return n
	}
	model, found := t.Model.Among(n.Settings, n.State.Model, n.State.Models)
	if !found {
		s.warnOnce("A file asks for a model that is not on offer", fmt.Sprintf("No model here goes by %q, so the session's own does that work.", t.Model.Name))
	}
	n.State.Model, n.State.Efforts = model, s.Models.Efforts(n.Settings, model)
	n.State.Effort = models.NearestEffort(cmp.Or(t.Effort, wantedEffort(n.Settings, s.root.Facts())), n.State.Efforts)
	return n
}

// Renew takes a fresh snapshot, under the same terms.
func (n Snapshot) Renew() Snapshot { return n.scope.Snapshot().Under(n.terms) }

// OpenDefinition reads a skill, a command or an agent for use, and warns of any safeguard in it that is not in force.
func (s *Scope) OpenDefinition(entry *project.Entry) (*project.Definition, error) {
	d, err := s.Project().Open(entry, s.root.ID())
	if err != nil {
		return nil, err
	}
	for _, lapse := range d.Lapses {
		s.warnOnce("Part of "+d.Title()+" is not in force", fmt.Sprintf("%s: %s.", s.Relative(d.Path), lapse))
	}
	return d, nil
}

// TrustCommand reports whether a command's allow rules may hold. A project's need the user's trust.
func (s *Scope) TrustCommand(ctx context.Context, session *ledger.Ledger, d *project.Definition) bool {
	if d.Consent == "" || s.live.Trusts(d.Consent) {
		return true
	}
	// In full mode the rules would add nothing.
	if s.Latest().State.Mode == event.ModeFull || s.asks.one.Acquire(ctx, 1) != nil {
		return false
	}
	defer s.asks.one.Release(1)
	chosen := s.ask(ctx, session, event.AskOpened{
		Title:  "Trust this project's " + d.Title() + "?",
		Reason: fmt.Sprintf("%s asks to use these without asking, until this turn ends:\n%s", s.Relative(d.Path), terms.Spell(d.Terms.Allow)),
		Options: []event.Option{
			{Kind: event.AllowOnce, Label: "Trust this time"},
			{Kind: event.AllowAlways, Label: "Trust until it changes"},
			{Kind: event.RejectOnce, Label: "Go on, and ask as usual"},
		},
	})
	if chosen.Kind == event.AllowAlways {
		if err := s.live.Trust(d.Consent); err != nil {
			s.Warn("The trust could not be remembered", err.Error())
		}
	}
	return allows(chosen)
}

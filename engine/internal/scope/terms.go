package scope

import (
	"cmp"
	"context"
	"fmt"
	"strings"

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
	for _, warning := range d.Warnings {
		s.warnOnce("Part of "+d.Title()+" is not in force", fmt.Sprintf("%s: %s.", s.Relative(d.Path), warning))
	}
	return d, nil
}

// Trusted returns the terms that are wanted of a definition, without what needs a trust that the user withholds.
func (s *Scope) Trusted(ctx context.Context, session *ledger.Ledger, d *project.Definition, wanted terms.Terms) terms.Terms {
	if d.Consent == "" || s.live.Trusts(d.Consent) {
		return wanted
	}
	if s.Latest().State.Mode == event.ModeFull { // where they would add nothing, and are not worth an ask
		wanted.Allow = nil
	}
	if wanted.NeedTrust() && !s.askToTrust(ctx, session, d) {
		if wanted.Hooks != nil && ctx.Err() == nil {
			s.warnOnce("Part of "+d.Title()+" is not in force", s.Relative(d.Path)+": its hooks do not run without your trust.")
		}
		wanted.Allow, wanted.Hooks = nil, nil
	}
	return wanted
}

// askToTrust asks about a file once in a session. The answer is for all that the file asks, so the question lists it all.
func (s *Scope) askToTrust(ctx context.Context, session *ledger.Ledger, d *project.Definition) bool {
	if s.asks.one.Acquire(ctx, 1) != nil {
		return false
	}
	defer s.asks.one.Release(1)
	return s.trustsOnce(ctx, session, "file "+d.Consent, trustAsk{
		title:  "Trust " + d.Title() + "?",
		reason: s.Relative(d.Path) + " asks for the following while it is at work:\n" + strings.Join(requests(d.Terms), "\n"),
		always: "Trust until it changes", refuse: "Go on without them",
		remember: func() error { return s.live.Trust(d.Consent) },
	})
}

// requests words, a line each, what in the terms needs trust.
func requests(t terms.Terms) (lines []string) {
	if t.Allow != nil {
		lines = append(lines, "No asks for "+terms.Spell(t.Allow))
	}
	for _, hook := range t.Hooks {
		words := []string{hook.Command}
		if hook.Args != nil {
			words = append(words, *hook.Args...)
		}
		lines = append(lines, fmt.Sprintf("A %s hook that runs %q", hook.Event, strings.Join(words, " ")))
	}
	return lines
}

package engine

import (
	"context"
	"sync"

	"sluice/engine/internal/project"
	"sluice/engine/internal/terms"
	"sluice/tools/sandbox"
)

// turnTerms are those of the running turn: the profile's, and what its command and skills have added.
type turnTerms struct {
	mu   sync.Mutex
	held terms.Terms
}

func (t *turnTerms) get() terms.Terms {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.held
}

func (t *turnTerms) reset(to terms.Terms) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held = to
}

func (t *turnTerms) add(more terms.Terms) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held = more.Within(t.held)
}

// sandboxRules goes by the settings and terms that the call was judged by a moment ago.
func (s *Session) sandboxRules(ctx context.Context, command string, readOnly bool) (sandbox.Rules, error) {
	return s.scope.Latest().Under(s.terms.get()).SandboxRules(ctx, command, readOnly)
}

// readable returns a test of whether the model may be told of a file, under the settings and terms as they now are.
func (s *Session) readable() func(path string) bool {
	return s.scope.Latest().Under(s.terms.get()).Policy().Filter()
}

// loadSkill opens a skill for the model. Only its limits and hooks hold, since the model may not grant itself anything.
func (s *Session) loadSkill(ctx context.Context, entry *project.Entry) (*project.Definition, error) {
	skill, err := s.scope.OpenDefinition(entry)
	if err == nil {
		s.terms.add(s.scope.Trusted(ctx, s.ledger, skill, terms.Terms{Limits: skill.Terms.Limits, Hooks: skill.Terms.Hooks}))
	}
	return skill, err
}

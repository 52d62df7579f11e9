package engine

import (
	"cmp"
	"context"
	"fmt"

	"sluice/tools"
)

// The types of subagent that need no file, by the names that other agents' commands use.
const (
	generalAgent = "general-purpose"
	readingAgent = "Explore"
)

// agentProfile is that of a subagent of the type that the model has chosen.
func (s *Session) agentProfile(ctx context.Context, name string) (profile, error) {
	p := s.profile.subagent(s.ID())
	name = cmp.Or(name, generalAgent)
	p.agent, p.terms = name, s.terms.get()
	if name == readingAgent { // even if a file redefines it, as the model is told that it only reads
		p = p.reading()
	}
	loaded := s.scope.Project()
	entry := loaded.Agents.Find(name)
	switch {
	case entry == nil && (name == generalAgent || name == readingAgent):
		return p, nil
	case entry == nil:
		return p, tools.Advise(fmt.Errorf("there is no subagent type %q", name), "leave it out, or use "+readingAgent+"; "+loaded.Agents.Nearest(name))
	}
	agent, err := s.scope.OpenDefinition(entry)
	if err != nil {
		return p, err
	}
	p.prompt += "\n\n" + loaded.Prompt(agent)
	p.terms, p.readOnly = s.scope.Trusted(ctx, s.ledger, agent, agent.Terms).Within(p.terms), p.readOnly || agent.ReadOnly
	return p, nil
}

package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sluice/engine/internal/record"
	"sluice/engine/internal/terms"
	"sluice/tools"
	"sluice/tools/builtin"
)

// A profile says what kind of session this is.
type profile struct {
	prompt       string
	instructions string       // the host's
	tools        []tools.Tool // the host's
	editor       tools.Editor
	// The session's own files and recorder, once it has them. A subagent begins with its parent's.
	files    *builtin.Files
	recorder *record.Recorder
	// interactive says that the prompts are a person's: they may be slash commands, and hooks judge them.
	// Only such a session may put questions and plans to that person.
	interactive bool
	// readOnly says that nothing may be changed, in any mode.
	readOnly bool
	// terms are those of a subagent's definition, within its parent's.
	terms terms.Terms
	// agent is a subagent's type.
	agent  string
	parent string // the id of the session that started this one
	depth  int    // how many sessions lie above it
}

func rootProfile(id string, options Options) profile {
	p := profile{prompt: systemPrompt, instructions: options.Instructions, tools: slices.Clone(options.Tools), interactive: true}
	if options.Editor != nil {
		p.editor = options.Editor(id)
	}
	return p
}

// subagent is the profile of a child of the session with that id.
func (p profile) subagent(parent string) profile {
	p.prompt, p.interactive, p.parent, p.depth = systemPrompt+subagentPrompt, false, parent, p.depth+1
	return p
}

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

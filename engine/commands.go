package engine

import (
	"context"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/notetag"
	"sluice/engine/internal/slash"
)

// A slash command's name is tried in this order: sluice's own commands, the user's
// Markdown, and the MCP servers' prompts. If it is none of those, the model gets it as typed.

// ownCommand returns the one of sluice's commands that the prompt names, or the zero Command.
func (t *Turn) ownCommand() slash.Command {
	if signIn := slash.FindSignIn(t.name, t.scope.MCP); signIn.Run != nil {
		return signIn
	}
	return slash.Find(t.name, t.scope.Project())
}

// runCommand is the turn of a slash command that sluice answers itself.
func (t *Turn) runCommand() error {
	t.ledger.Input(event.FromCommand, t.prompt...)
	if err := t.ctx.Err(); err != nil {
		return err
	}
	s := t.session
	answer, err := t.command.Run(t.ctx, slash.Session{
		Ledger: s.ledger, Scope: s.scope, Recovery: s.recovery, Store: s.store, Files: s.files,
		Shell: t.runShell, Consult: t.consult,
		Briefing: func(ctx context.Context) event.Briefing {
			now := s.scope.Latest()
			return s.briefing(now, s.toolset(ctx, now))
		},
	}, t.arguments)
	if answer != "" {
		t.ledger.Remark("%s", answer)
	}
	return err
}

// expandCommand gives the prompt that any other slash command stands for, or nil.
func (t *Turn) expandCommand() ([]event.Part, error) {
	switch {
	case t.name == "":
		return nil, nil
	case t.command.Prompt != "":
		return textParts(strings.TrimSpace(t.command.Prompt + "\n" + t.arguments)), nil
	}
	if text, ok := t.expandMarkdown(); ok {
		return textParts(text), nil
	}
	return t.expandServerPrompt()
}

// expandMarkdown gives the prompt of a command or a skill that the user has typed, and takes on its terms.
func (t *Turn) expandMarkdown() (string, bool) {
	entry := t.scope.Project().Command(t.name)
	if entry == nil {
		return "", false
	}
	command, err := t.scope.OpenDefinition(entry)
	if err != nil { // it was sound when the turn began
		t.scope.Warn("/"+t.name+" goes to the model as you typed it", err.Error())
		return "", false
	}
	t.session.terms.add(t.scope.Trusted(t.ctx, t.ledger, command, command.Terms))
	return command.Expand(t.scope.Redact(t.arguments), func(script string) string { return notetag.Escape(t.runShell(script).Text) }), true
}

// expandServerPrompt gives the message that a server's slash command stands for, or nil.
func (t *Turn) expandServerPrompt() ([]event.Part, error) {
	parts, err := t.scope.MCP.Expand(t.ctx, t.name, t.scope.Redact(t.arguments))
	for i := range parts {
		parts[i].Text = notetag.Escape(parts[i].Text)
	}
	return parts, err
}

// offerCommands announces the slash commands, if they have changed. A server may bring that about at any time.
func (s *Session) offerCommands() {
	if s.scope.Project() == nil || s.Closed() {
		return
	}
	s.ledger.Update(func(facts ledger.Facts) []event.Payload {
		if offered := slash.WithServers(slash.Offered(s.scope.Project()), s.scope.MCP); !slices.Equal(offered, facts.Commands) {
			return []event.Payload{event.Commands{Commands: offered}}
		}
		return nil
	})
}

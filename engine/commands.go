package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/engine/event/rawjson"
	"sluice/engine/internal/slash"
	"sluice/tools"
)

// runCommand is the turn of a slash command that sluice answers itself.
func (t *Turn) runCommand() error {
	t.ledger.Input(event.FromCommand, t.prompt...)
	if err := t.ctx.Err(); err != nil {
		return err
	}
	s := t.session
	answer, err := t.command.Run(t.ctx, slash.Session{
		Ledger: s.ledger, Scope: s.scope, Recovery: s.recovery, Store: s.store, Files: s.files,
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

// expandCommand gives the prompt that any other slash command stands for.
func (t *Turn) expandCommand() (string, bool) {
	switch {
	case t.name == "":
		return "", false
	case t.command.Prompt != "":
		return strings.TrimSpace(t.command.Prompt + "\n" + t.arguments), true
	}
	return t.scope.Project().Expand(t.name, t.scope.Redact(t.arguments), t.runInline)
}

// runInline runs a Markdown command's !`command`. Being a call like any other, it needs the same approval.
func (t *Turn) runInline(script string) string {
	calls := t.newDispatcher(t.scope.Latest())
	i := slices.IndexFunc(calls.tools, func(tool tools.Tool) bool {
		return tool.Traits.Kind == event.ToolExecute && tool.Traits.Args.Subject != ""
	})
	if i < 0 {
		return "Not run: no tool has the traits of one that runs commands."
	}
	shell := calls.tools[i]
	arguments := fmt.Sprintf(`{%q:%s}`, shell.Traits.Args.Subject, rawjson.AppendString(nil, t.scope.Redact(script)))
	committed := event.ToolCall{ToolCallID: t.ledger.NewID("c"), Name: shell.Name, Arguments: arguments}
	t.ledger.Emit(committed)
	call := calls.start(committed)
	calls.wait()
	return call.result.Text
}

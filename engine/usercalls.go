package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sluice/engine/event"
	"sluice/engine/event/rawjson"
	"sluice/tools"
)

// A slash command or a check may need a call that the model did not make. It takes the same way as one that it did.

// runShell runs a command for a slash command. Being a call like any other, it needs the same approval.
func (t *Turn) runShell(script string) event.ToolResult { return t.runShellFor(0, script) }

// runShellFor gives the command that long, or with 0 the usual time.
func (t *Turn) runShellFor(timeout time.Duration, script string) event.ToolResult {
	calls := t.newDispatcher(t.scope.Latest())
	i := slices.IndexFunc(calls.tools, func(tool tools.Tool) bool {
		return tool.Traits.Kind == event.ToolExecute && tool.Traits.Args.Subject != ""
	})
	if i < 0 {
		return event.ToolResult{Outcome: event.OutcomeError, Text: "Not run: no tool has the traits of one that runs commands."}
	}
	shell := calls.tools[i]
	arguments := fmt.Sprintf(`%q:%s`, shell.Traits.Args.Subject, rawjson.AppendString(nil, t.scope.Redact(script)))
	if name := shell.Traits.ArgAliases["timeout"]; name != "" && timeout > 0 {
		arguments += fmt.Sprintf(`,%q:%d`, name, timeout.Milliseconds())
	}
	return t.runCall(calls, shell.Name, "{"+arguments+"}")
}

// consult gives a task, and material for it, to a subagent that can only read.
func (t *Turn) consult(title, task, material string) event.ToolResult {
	s, calls := t.session, t.newDispatcher(t.scope.Latest())
	reader := s.profile.subagent(s.ID()).reading()
	reader.agent = generalAgent
	tool := s.subagentTool(func(context.Context, string) (profile, error) { return reader, nil }, "\n\n"+material)
	tool.Traits.Args.Subject = "" // no file defines this subagent, and no rule about one type is about it
	calls.tools = []tools.Tool{tool}
	arguments, _ := rawjson.Marshal(subagentArgs{Description: title, Prompt: task}) // two strings cannot fail
	return t.runCall(calls, subagentName, string(arguments))
}

// runCall makes a call in the user's name. It gets a card, and stays out of the model's context.
func (t *Turn) runCall(calls *dispatcher, name, arguments string) event.ToolResult {
	t.startSession()
	t.scope.PinMode()
	committed := event.ToolCall{ToolCallID: t.ledger.NewID("c"), Name: name, Arguments: arguments}
	t.ledger.Emit(committed)
	call := calls.start(committed)
	calls.wait()
	return call.result
}

package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"sluice/engine/event"
	"sluice/engine/event/rawjson"
	"sluice/engine/internal/project"
	"sluice/engine/journal"
)

// A command is a slash command that sluice answers itself, in Markdown.
type command func(*Turn) (string, error)

const initPrompt = `Study this project, and write an AGENTS.md in its root for coding agents that work here. If there is one, improve it instead.
Keep it short and specific to this project: what it is, how it is laid out, the exact commands to build, test and lint, and the conventions that a newcomer would get wrong. Check each command before you write it down.`

func builtinCommand(name string) command {
	switch name {
	case "compact":
		return (*Turn).compactCommand
	case "undo", "rewind":
		return (*Turn).rewind
	case "redo":
		return (*Turn).redo
	case "fork":
		return (*Turn).fork
	case "status":
		return (*Turn).status
	case "help":
		return (*Turn).help
	}
	return nil
}

// offeredCommands lists sluice's own commands, then those of the user's that have other names.
func offeredCommands(loaded *project.Project) []event.Command {
	commands := []event.Command{
		{Name: "compact", Description: "Summarise the conversation to free context", Hint: "what to focus on (optional)"},
		{Name: "undo", Description: "Take back the last turn and its file changes"},
		{Name: "redo", Description: "Bring back what was last undone"},
		{Name: "rewind", Description: "Take back several turns", Hint: "how many"},
		{Name: "fork", Description: "Copy this thread to a new session"},
		{Name: "status", Description: "Show the model, mode, context, cache and MCP servers"},
		{Name: "init", Description: "Draft an AGENTS.md for this project"},
		{Name: "help", Description: "List the commands"},
	}
	for _, own := range loaded.Commands {
		if !slices.ContainsFunc(commands, func(c event.Command) bool { return c.Name == own.Name }) {
			commands = append(commands, own)
		}
	}
	return commands
}

// parseCommand splits a prompt that starts with a slash. The name may be no command's, as in /usr/bin.
func parseCommand(prompt []event.Part) (name, arguments string) {
	if len(prompt) == 0 || prompt[0].Kind != event.PartText {
		return "", ""
	}
	line, isCommand := strings.CutPrefix(strings.TrimSpace(prompt[0].Text), "/")
	if !isCommand {
		return "", ""
	}
	if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
		return line[:end], strings.TrimSpace(line[end:])
	}
	return line, ""
}

func (t *Turn) runCommand(run command) error {
	t.hear(event.FromCommand, t.prompt)
	if err := t.ctx.Err(); err != nil {
		return err
	}
	answer, err := run(t)
	if answer != "" {
		t.remark("%s", answer)
	}
	return err
}

// expandCommand gives the prompt that a command stands for.
func (t *Turn) expandCommand() (string, bool) {
	switch t.command {
	case "":
		return "", false
	case "init":
		return strings.TrimSpace(initPrompt + "\n" + t.arguments), true
	}
	return t.s.family.project.Load().Expand(t.command, t.arguments, t.runInline)
}

// runInline runs a Markdown command's !`command`. Being a call like any other, it needs the same approval.
func (t *Turn) runInline(script string) string {
	committed := event.ToolCall{ToolCallID: t.newID("c"), Name: "bash", Arguments: fmt.Sprintf(`{"command":%s}`, rawjson.AppendString(nil, script))}
	t.s.emit(committed)
	calls := t.newDispatcher()
	call := calls.start(committed)
	calls.wait()
	return call.result.Text
}

func (t *Turn) compactCommand() (string, error) {
	s := t.s
	model, err := s.model()
	if err != nil {
		return "", err
	}
	before := s.tokens()
	switch err := t.compact(model, t.cut(recent(s.window(model))), "manual", t.arguments); {
	case errors.Is(err, errNothingToCompact):
		return "There is nothing to compact yet.", nil
	case err != nil:
		return "", err
	}
	return fmt.Sprintf("Compacted the context from about %d tokens to about %d.", before, s.tokens()), nil
}

func (t *Turn) fork() (string, error) {
	s := t.s
	events, err := s.stored()
	if err != nil {
		return "", err
	}
	events = slices.DeleteFunc(events, func(e event.Event) bool { return e.TurnID == t.id })
	if len(events) == 0 {
		return "There is nothing to fork yet.", nil
	}
	id := journal.NewID()
	if err := s.family.engine.store.Copy(s.id, id, events, s.family.settings().Compress); err != nil {
		return "", err
	}
	return fmt.Sprintf("Copied this thread to session %s. Open it from your editor's history, or with `sluice run --resume %s`.", code(id), id), nil
}

func (t *Turn) help() (string, error) {
	var text strings.Builder
	for _, c := range offeredCommands(t.s.family.project.Load()) {
		usage := "/" + c.Name
		switch {
		case strings.ContainsAny(c.Hint, "<["): // it has its own brackets
			usage += " " + c.Hint
		case c.Hint != "":
			usage += " <" + c.Hint + ">"
		}
		fmt.Fprintf(&text, "- %s: %s\n", code(usage), c.Description)
	}
	return text.String(), nil
}

func (t *Turn) status() (string, error) {
	s := t.s
	model, err := s.model()
	if err != nil {
		return "", err
	}
	s.brief(s.toolset(t.ctx))
	model.listing.await(t.ctx)
	state, spent := s.State(), read(s, func() event.Usage { return s.facts.spent })

	var text strings.Builder
	fmt.Fprintf(&text, "- **Model:** %s (%s dialect, %s effort)\n", code(state.Model), model.endpoint.Dialect, state.Effort)
	fmt.Fprintf(&text, "- **Mode:** %s\n", state.Mode)
	fmt.Fprintf(&text, "- **Context:** %s\n", s.describeContext(s.window(model)))
	fmt.Fprintf(&text, "- **Tokens so far:** %d in, %d out; cache hit rate %d%%\n", spent.Input, spent.Output, 100*spent.Cached/max(spent.Input, 1))
	servers := s.family.servers.Status()
	if len(servers) == 0 {
		text.WriteString("- **MCP servers:** none\n")
	}
	for _, server := range servers {
		fmt.Fprintf(&text, "- **MCP server** %s: %s, %d tools\n", code(server.Name), server.State, server.Tools)
		if server.Detail != "" {
			fmt.Fprintf(&text, "  - %s\n", code(server.Detail))
		}
	}
	fmt.Fprintf(&text, "- **Session:** %s\n", code(s.id))
	return text.String(), nil
}

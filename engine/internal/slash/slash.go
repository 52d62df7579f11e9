// Package slash holds sluice's own slash commands.
package slash

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/project"
	"sluice/engine/internal/recovery"
	"sluice/engine/internal/scope"
	"sluice/engine/journal"
	"sluice/tools/builtin"
)

// A Command has either a Run or a Prompt.
type Command struct {
	event.Command
	// Run answers the command, in Markdown.
	Run func(ctx context.Context, s Session, arguments string) (string, error)
	// Prompt is what the model is asked in the command's place.
	Prompt string
}

// A Session is what commands work on.
type Session struct {
	Ledger   *ledger.Ledger
	Scope    *scope.Scope
	Recovery *recovery.Recovery
	Store    journal.Store
	Files    *builtin.Files
	// Briefing gives what the model would be told ahead of the conversation.
	Briefing func(context.Context) event.Briefing
}

const initPrompt = `Study this project, and write an AGENTS.md in its root for coding agents that work here. If there is one, improve it instead.
Keep it short and specific to this project: what it is, how it is laid out, the exact commands to build, test and lint, and the conventions that a newcomer would get wrong. Check each command before you write it down.`

func table() []Command {
	about := func(name, description, hint string) event.Command {
		return event.Command{Name: name, Description: description, Hint: hint}
	}
	return []Command{
		{Run: compact, Command: about("compact", "Summarise the conversation to free context", "what to focus on (optional)")},
		{Run: rewind, Command: about("undo", "Take back the last turn and its file changes", "")},
		{Run: redo, Command: about("redo", "Bring back what was last undone", "")},
		{Run: rewind, Command: about("rewind", "Take back several turns", "how many")},
		{Run: fork, Command: about("fork", "Copy this thread to a new session", "")},
		{Run: status, Command: about("status", "Show the model, mode, context, cache and MCP servers", "")},
		{Run: permissions, Command: about("permissions", "List the rules in force, or take back an answer", "forget N (optional)")},
		{Prompt: initPrompt, Command: about("init", "Draft an AGENTS.md for this project", "")},
		{Run: help, Command: about("help", "List the commands", "")},
	}
}

// Find returns the command of that name, or the zero Command.
func Find(name string) Command {
	for _, command := range table() {
		if command.Name == name {
			return command
		}
	}
	return Command{}
}

// Offered lists sluice's own commands, then those of the user's that have other names.
func Offered(loaded *project.Project) (commands []event.Command) {
	for _, command := range table() {
		commands = append(commands, command.Command)
	}
	own := commands
	for _, command := range loaded.Commands {
		if !slices.ContainsFunc(own, func(c event.Command) bool { return c.Name == command.Name }) {
			commands = append(commands, command)
		}
	}
	return commands
}

// Parse splits a prompt that starts with a slash. The name may be no command's, as in /usr/bin.
func Parse(prompt []event.Part) (name, arguments string) {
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

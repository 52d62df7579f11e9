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
	// reserved marks the names of the first release, which no file of the user's can take.
	// A later name may have been theirs already, so it stays theirs.
	reserved bool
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
	// Shell runs a command as a call, under the rules.
	Shell func(script string) event.ToolResult
	// Consult has a subagent that can only read do a task on some material. The result is its report.
	Consult func(title, task, material string) event.ToolResult
}

const initPrompt = `Study this project, and write an AGENTS.md in its root for coding agents that work here. If there is one, improve it instead.
Keep it short and specific to this project: what it is, how it is laid out, the exact commands to build, test and lint, and the conventions that a newcomer would get wrong. Check each command before you write it down.`

func table() []Command {
	about := func(name, description, hint string) event.Command {
		return event.Command{Name: name, Description: description, Hint: hint}
	}
	return []Command{
		{Run: compact, reserved: true, Command: about("compact", "Summarise the conversation to free context", "what to focus on (optional)")},
		{Run: rewind, reserved: true, Command: about("undo", "Take back the last turn and its file changes", "")},
		{Run: redo, reserved: true, Command: about("redo", "Bring back what was last undone", "")},
		{Run: rewind, reserved: true, Command: about("rewind", "Take back several turns", "how many")},
		{Run: diff, Command: about("diff", "Show the net change of this session", "last, or how many turns (optional)")},
		{Run: review, Command: about("review", "Have a subagent that only reads review this session's change", "a branch instead (optional)")},
		{Run: fork, reserved: true, Command: about("fork", "Copy this thread to a new session", "")},
		{Run: status, reserved: true, Command: about("status", "Show the model, mode, context, cache and MCP servers", "")},
		{Run: permissions, Command: about("permissions", "List the rules in force, or take back an answer", "forget N (optional)")},
		{Prompt: initPrompt, reserved: true, Command: about("init", "Draft an AGENTS.md for this project", "")},
		{Run: help, reserved: true, Command: about("help", "List the commands", "")},
	}
}

// ownPrefix goes before the name of one of sluice's commands that the user has a command for too.
const ownPrefix = "sluice:"

// own lists sluice's commands, by the names that they have in a project.
func own(loaded *project.Project) []Command {
	commands := table()
	for i, command := range commands {
		if !command.reserved && loaded.Command(command.Name) != nil {
			commands[i].Name = ownPrefix + command.Name
		}
	}
	return commands
}

// Find returns sluice's own command of that name, or the zero Command.
func Find(name string, loaded *project.Project) Command {
	for _, command := range own(loaded) {
		if command.Name == name {
			return command
		}
	}
	return Command{}
}

// Offered lists sluice's own commands, then those of the user's that have other names.
func Offered(loaded *project.Project) (commands []event.Command) {
	for _, command := range own(loaded) {
		commands = append(commands, command.Command)
	}
	taken, commands := commands, slices.Grow(commands, len(loaded.Commands))
	for _, command := range loaded.Commands {
		if !slices.ContainsFunc(taken, func(c event.Command) bool { return c.Name == command.Name }) {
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

package slash

import (
	"context"
	"fmt"
	"slices"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/tools/mcp"
)

// WithServers adds to a list the commands of MCP servers: their prompts, and a sign-in for each that wants one.
func WithServers(offered []event.Command, pool *mcp.Pool) []event.Command {
	var served []event.Command
	for _, server := range pool.Status() {
		if server.State == mcp.SignedOut {
			served = append(served, signIn(server).Command)
		}
	}
	taken := offered
	for _, command := range append(served, pool.Commands()...) {
		if !has(taken, command.Name) {
			offered = append(offered, command)
		}
	}
	return offered
}

// FindSignIn returns the sign-in of that name, or the zero Command. It works when it is not on offer too, to change accounts.
func FindSignIn(name string, pool *mcp.Pool) Command {
	for _, server := range pool.Status() {
		if command := signIn(server); command.Name == name && server.OAuth && (server.State == mcp.SignedOut || !has(pool.Commands(), name)) {
			return command
		}
	}
	return Command{}
}

func has(commands []event.Command, name string) bool {
	return slices.ContainsFunc(commands, func(c event.Command) bool { return c.Name == name })
}

func signIn(server mcp.Status) Command {
	return Command{
		Command: event.Command{Name: server.Prefix + "login", Description: "Sign in to the MCP server " + server.Name},
		Run: func(ctx context.Context, s Session, _ string) (string, error) {
			if err := s.Scope.SignIn(ctx, server.Name); err != nil {
				return "", err
			}
			s.Scope.MCP.Tools(ctx) // so that any trouble with the new token is told now
			return fmt.Sprintf("Signed in to %s.", snippet.Code(server.Name)), nil
		},
	}
}

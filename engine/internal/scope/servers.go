package scope

import (
	"context"
	"errors"
	"fmt"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/llm/dialects"
	"sluice/tools/mcp"
)

func (s *Scope) newPool() *mcp.Pool {
	return mcp.NewPool(mcp.Config{
		Cwd: s.Cwd, Version: config.Version, Env: s.ChildEnv, Warn: s.Warn, Redact: s.Redact, Transport: dialects.Transport,
		Forms: s.Forms && !s.Unattended, Links: s.Links && !s.Unattended,
		Changed: func() { s.serversChanged() }, OutputDir: s.OutputDir, TokensDir: s.Source.TokensDir(),
	})
}

// WatchServers has changed called, on any goroutine, when the servers' commands may have changed. It comes before the first [Scope.Refresh].
func (s *Scope) WatchServers(changed func()) { s.serversChanged = changed }

// SignIn shows the user where to sign in to a server, and waits until they have.
func (s *Scope) SignIn(ctx context.Context, server string) error {
	return s.MCP.Login(ctx, server, func(ctx context.Context, link string) error {
		s.root.Remark("Sign in at <%s>, and this will go on by itself.", link)
		if !s.Links || s.asks.one.Acquire(ctx, 1) != nil {
			return nil
		}
		defer s.asks.one.Release(1)
		if !allows(s.ask(ctx, s.root, event.AskOpened{
			Title: "Sign in to " + server, Reason: fmt.Sprintf("Sign in to the MCP server %q in your browser.", server), URL: link,
			Options: []event.Option{{Kind: event.AllowOnce, Label: "Open"}, {Kind: event.RejectOnce, Label: "Cancel"}},
		})) {
			return errors.New("the link was not opened")
		}
		return nil
	})
}

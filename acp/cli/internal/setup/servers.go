package setup

import (
	"context"
	"slices"

	"sluice/engine/config"
	"sluice/tools/mcp"
	"sluice/tools/process"
)

// servers looks for each MCP server's program, without starting it.
func (c *checkup) servers(settings config.Settings) {
	for _, server := range settings.Servers {
		// A server with a PATH of its own may find what sluice cannot.
		if server.Command == "" || server.Env["PATH"] != "" {
			continue
		}
		if path, err := process.LookPath(server.Command, settings.ChildEnv()); err != nil {
			c.fail("mcp", "%s: cannot find the program %s; install it, or give its full path", server.Name, server.Command)
		} else {
			c.ok("mcp", "%s: %s", server.Name, path)
		}
	}
}

// signIns says how things stand with each server that may want a sign-in. Unless offline, it connects to find out.
// The settings hold a project's servers only once it is trusted.
func (c *checkup) signIns(ctx context.Context, src config.Source, settings config.Settings, offline bool) {
	var servers []mcp.Server
	for _, server := range settings.Servers {
		if mcp.Server(server).UsesOAuth() {
			servers = append(servers, mcp.Server(server))
		}
	}
	pool := newPool(src, settings)
	defer pool.Close()
	if !offline {
		pool.Set(servers)
		pool.Tools(ctx)
	}
	tried := pool.Status()
	for _, server := range servers {
		var status mcp.Status
		if i := slices.IndexFunc(tried, func(s mcp.Status) bool { return s.Name == server.Name }); i >= 0 {
			status = tried[i]
		}
		switch signedIn := pool.SignedIn(server.URL); {
		case status.State == mcp.SignedOut:
			c.fail("mcp", "%s: %s", server.Name, status.Detail)
		case status.Detail != "":
			c.note("mcp", "%s: %s", server.Name, status.Detail)
		case status.State == "ready" && signedIn:
			c.ok("mcp", "%s: signed in; tools: %d", server.Name, status.Tools)
		case status.State == "ready":
			c.ok("mcp", "%s: needs no sign-in; tools: %d", server.Name, status.Tools)
		case !offline:
			c.note("mcp", "%s: it is slow to answer, or does not; check its url and your network", server.Name)
		case signedIn:
			c.ok("mcp", "%s: a sign-in is stored, and was not tried", server.Name)
		default:
			c.note("mcp", "%s: not signed in; if it asks for that, run `sluice mcp login %[1]s`", server.Name)
		}
	}
}

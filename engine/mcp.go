package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/history"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/ondemand"
	"sluice/engine/internal/scope"
	"sluice/tools"
	"sluice/tools/mcp"
)

// withServers adds the MCP servers' tools to a session's own. Too many of them go behind
// find_tools, and stay there for the rest of the session, so that the request holds steady.
func (s *Session) withServers(ctx context.Context, now scope.Snapshot, own []tools.Tool) []tools.Tool {
	exempt := slices.DeleteFunc(s.scope.MCP.Status(), func(server mcp.Status) bool { return !server.AlwaysLoad })
	var served []tools.Tool
	for _, tool := range s.profile.permitted(s.scope.MCP.Tools(ctx)) {
		if slices.ContainsFunc(exempt, func(server mcp.Status) bool { return strings.HasPrefix(tool.Name, server.Prefix) }) {
			own = append(own, tool)
		} else {
			served = append(served, tool)
		}
	}
	window := func() int {
		if model, err := now.Model(); err == nil {
			return model.Window(s.ledger.Facts())
		}
		return config.DefaultWindow
	}
	taken := slices.ContainsFunc(own, func(t tools.Tool) bool { return t.Name == ondemand.Find || t.Name == ondemand.Call }) // by the host
	if !taken && (s.wasOffered(ondemand.Find) || ondemand.TooLarge(served, window)) {
		served = ondemand.Hide(served)
	}
	return append(own, served...)
}

func (s *Session) wasOffered(tool string) bool {
	briefing := ledger.Read(s.ledger, (*history.History).Briefing)
	return slices.ContainsFunc(briefing.Tools, func(spec event.ToolSpec) bool { return spec.Name == tool })
}

// introduceServers comes before a prompt, so that the last thing the model reads is the user's words and not a server's.
func (t *Turn) introduceServers() {
	if len(t.scope.MCP.Status()) > 0 {
		t.noteServers(t.session.toolset(t.ctx, t.scope.Latest()))
	}
}

// noteServers tells the model of each server whose tools it has: when that is new or has changed, and again if
// a summary has dropped it. In the system prompt, a late server would cost the provider's cache.
func (t *Turn) noteServers(set []tools.Tool) {
	for _, server := range t.scope.MCP.Status() {
		if !slices.ContainsFunc(set, func(tool tools.Tool) bool { return strings.HasPrefix(tool.Name, server.Prefix) }) {
			continue
		}
		var notes []string
		if names := ondemand.Announce(set, server.Prefix); names != "" {
			notes = append(notes, fmt.Sprintf("The MCP server %q is connected. %s", server.Name, names))
		}
		if server.Instructions != "" { // in a fence, so that its words cannot pass for sluice's own
			notes = append(notes, fmt.Sprintf("The MCP server %q gives this advice on its own tools (%s*):\n%s", server.Name, server.Prefix, snippet.Block("", server.Instructions)))
		}
		for _, text := range notes {
			if !t.ledger.Noted(text) {
				t.ledger.Note(text)
			}
		}
	}
}

package engine

import (
	"context"
	"fmt"
	"slices"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/ondemand"
	"sluice/engine/internal/scope"
	"sluice/tools"
)

// withServers adds the MCP servers' tools to a session's own. Too many of them go behind
// find_tools, and stay there for the rest of the session, so that the request holds steady.
func (s *Session) withServers(ctx context.Context, now scope.Snapshot, own []tools.Tool) []tools.Tool {
	served := s.profile.permitted(s.scope.MCP.Tools(ctx))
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

// noteServers tells the model what each server has: when it is new or has changed, and again if a summary has dropped that.
func (t *Turn) noteServers(set []tools.Tool) {
	for _, server := range t.scope.MCP.Status() {
		if names := ondemand.Announce(set, server.Prefix); names != "" {
			if text := fmt.Sprintf("The MCP server %q is connected. %s", server.Name, names); !t.ledger.Noted(text) {
				t.ledger.Note(text)
			}
		}
	}
}

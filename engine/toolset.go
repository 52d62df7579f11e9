package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/ondemand"
	"sluice/engine/internal/project"
	"sluice/engine/internal/scope"
	"sluice/engine/internal/script"
	"sluice/engine/llm/dialects"
	"sluice/tools"
	"sluice/tools/builtin"
	"sluice/tools/mcp"
)

// toolset lists the tools on offer. It is the same in every mode, so that the provider's cache survives a switch.
func (s *Session) toolset(ctx context.Context, now scope.Snapshot) []tools.Tool {
	set := slices.Concat(s.fileTools(), s.languages.Tools(), s.shellTools(), []tools.Tool{
		builtin.Todo(func(todos event.Todos) { s.ledger.Emit(todos) }),
		builtin.Fetch("sluice/"+config.Version, dialects.Transport),
		project.SkillTool(now.Project.Skills, s.loadSkill),
	})
	if s.profile.interactive {
		set = append(set, builtin.AskUser(), builtin.ExitPlan(
			func() event.Mode { return s.State().Mode },
			func(mode event.Mode) error { return s.Set(event.SettingMode, string(mode)) }))
	}
	if s.profile.depth < now.Settings.Subagents.Depth {
		set = append(set, s.subagentTool(s.agentProfile, ""))
	}
	for _, own := range s.profile.tools {
		set = append(slices.DeleteFunc(set, func(t tools.Tool) bool { return t.Name == own.Name }), own)
	}
	set = s.withServers(ctx, now, s.profile.permitted(set))
	return append(set, s.profile.permitted(scriptTools(now.Settings, set))...)
}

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

// scriptTools gives run_code for a set where the settings ask for it or, if they do not say, where there are many tools.
func scriptTools(settings config.Settings, set []tools.Tool) []tools.Tool {
	has := func(name string) bool {
		return slices.ContainsFunc(set, func(t tools.Tool) bool { return t.Name == name })
	}
	if on := cmp.Or(settings.CodeMode, new(has(ondemand.Find))); !*on || has(script.Name) { // the host's own stands
		return nil
	}
	return []tools.Tool{script.Tool()}
}

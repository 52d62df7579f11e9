package policy

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/policy/internal/rule"
	"sluice/tools"
)

// toolOf returns sluice's name for the tool that a rule is about.
func toolOf(r config.Rule) string {
	switch name := strings.ToLower(r.Tool); name {
	case "write", "multiedit":
		return "edit"
	case "webfetch":
		return "fetch"
	case "task", "agent":
		return "run_subagent"
	case "todowrite":
		return "todo"
	case "bashoutput", "killshell":
		return "job"
	default:
		return name
	}
}

// bare reports whether a rule covers every call of its tool.
func bare(r config.Rule) bool {
	// For a tool that takes paths, * is a pattern like any other.
	return r.Pattern == "" || r.Pattern == "*" && !slices.Contains([]string{"read", "grep", "glob", "edit", "apply_patch"}, toolOf(r))
}

// namesTool reports whether a rule covers every call of the named tool.
func namesTool(r config.Rule, name string) bool {
	if !bare(r) {
		return false
	}
	if server, ok := strings.CutPrefix(r.Tool, "mcp__"); ok && !strings.Contains(server, "__") && strings.HasPrefix(name, r.Tool+"__") {
		return true
	}
	return toolOf(r) == name || rule.ParseText(r.Tool).Match(name)
}

// namesCall reports whether a rule covers a call whatever it needs.
func namesCall(r config.Rule, call tools.Call) bool {
	if call.Name != "skill" || toolOf(r) != "skill" || bare(r) {
		return namesTool(r, call.Name)
	}
	var args struct{ Name string }
	return json.Unmarshal(call.Arguments, &args) == nil && rule.ParseText(r.Pattern).Match(args.Name)
}

func (p Policy) judgeExternal(name string) tools.Verdict {
	switch p.Mode {
	case event.ModePlan:
		return deniedInPlan("MCP tools")
	case event.ModeFull:
		return p.byMode(tools.Allow, "")
	}
	if verdict, ok := p.granted(func(r config.Rule) bool { return namesTool(r, name) }); ok {
		return verdict
	}
	if strings.Count(name, "__") < 2 || strings.ContainsAny(name, "*()") {
		return p.unsure("", config.Rule{}) // as a rule, the name would cover more than one tool
	}
	return p.unsure("", config.Rule{Tool: name})
}

func (p Policy) judgeFetch(address string) tools.Verdict {
	var host string
	if u, err := url.Parse(address); err == nil {
		host = normalHost(u.Hostname())
	}
	matches := func(r config.Rule) bool {
		domain := normalHost(strings.TrimPrefix(r.Pattern, "domain:"))
		return namesTool(r, "fetch") || toolOf(r) == "fetch" && host != "" && rule.ParseText(domain).Match(host)
	}
	held := p.withheld(matches).verdict("fetching from " + host)
	if utf8.RuneCountInString(host) != len(host) {
		// Such a name is mapped before it is looked up, and may come out as any other.
		some := p.withheld(func(r config.Rule) bool { return toolOf(r) == "fetch" })
		held = stricter(held, some.doubt("the host's name is not plain ASCII"))
	}
	if held.Ruling != tools.Abstain {
		return held
	}
	if p.Mode == event.ModeFull {
		return p.byMode(tools.Allow, "")
	}
	if verdict, ok := p.granted(matches); ok {
		return verdict
	}
	if host == "" {
		return p.unsure("", config.Rule{})
	}
	return p.unsure("", config.Rule{Tool: "WebFetch", Pattern: "domain:" + rule.QuoteText(host)})
}

func normalHost(host string) string {
	return strings.TrimRight(strings.ToLower(strings.TrimSpace(host)), ".")
}

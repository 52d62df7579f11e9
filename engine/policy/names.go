package policy

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/policy/internal/rule"
	"sluice/tools"
)

// aliases leads from other agents' names for the built-in tools, in lower case, to sluice's.
var aliases = sync.OnceValue(func() map[string]string {
	names := map[string]string{}
	for name, traits := range event.BuiltinTraits() {
		for _, alias := range traits.Aliases {
			names[strings.ToLower(alias)] = name
		}
	}
	return names
})

// Two words mean more in a rule than the tools that they name.
const (
	writeRule = "write" // is another spelling of the edit family
	grepRule  = "grep"  // hides files from every search
)

// toolOf returns sluice's name for the tool or the family that a rule is about.
func toolOf(r config.Rule) string {
	name := strings.ToLower(r.Tool)
	if name == writeRule {
		return string(event.FamilyEdit)
	}
	return cmp.Or(aliases()[name], name)
}

// forCall returns the policy for one call, whose tool's own rules then count as its family's.
func (p Policy) forCall(call tools.Call) Policy {
	p.call, p.call.Traits = call, call.Traits.OrBuiltin(call.Name)
	return p
}

// own reports whether a rule is for the call's tool, by its name or an alias.
func (p Policy) own(r config.Rule) bool {
	isAlias := slices.ContainsFunc(p.call.Traits.Aliases, func(alias string) bool { return strings.EqualFold(alias, r.Tool) })
	return toolOf(r) == p.call.Name || (isAlias || r.Tool == p.call.Name) && toolOf(r) != string(p.call.Traits.Family)
}

// inFamily reports whether a rule is one of a family's, for this call.
func (p Policy) inFamily(r config.Rule, family event.Family) bool {
	return toolOf(r) == string(family) || p.call.Traits.Family == family && p.own(r)
}

// bare reports whether a rule covers every call of its tool.
func (p Policy) bare(r config.Rule) bool {
	// For a tool that takes paths, * is a pattern like any other.
	return r.Pattern == "" || r.Pattern == "*" && !p.inFamily(r, event.FamilyRead) && !p.inFamily(r, event.FamilyEdit)
}

// namesFamily reports whether a rule covers every need of a family.
func (p Policy) namesFamily(r config.Rule, family event.Family) bool {
	return p.namesTool(r, string(family)) || p.bare(r) && p.inFamily(r, family)
}

// namesTool reports whether a rule covers every call of the named tool.
func (p Policy) namesTool(r config.Rule, name string) bool {
	if !p.bare(r) {
		return false
	}
	if server, ok := strings.CutPrefix(r.Tool, "mcp__"); ok && !strings.Contains(server, "__") && strings.HasPrefix(name, r.Tool+"__") {
		return true
	}
	return toolOf(r) == name || name == p.call.Name && p.own(r) || rule.ParseText(r.Tool).Match(name)
}

// namesCall reports whether a rule covers the call whatever it needs.
func (p Policy) namesCall(r config.Rule) bool {
	traits := p.call.Traits
	if traits.Family != "" || traits.Args.Subject == "" || p.bare(r) || !p.own(r) {
		return p.namesTool(r, p.call.Name)
	}
	return slices.ContainsFunc(subjects(p.call), rule.ParseText(r.Pattern).Match)
}

// subjects returns what a call may be about: more than one thing, as a tool may decode its arguments without regard to case.
func subjects(call tools.Call) (found []string) {
	for key, value := range gjson.ParseBytes(call.Arguments).ForEach {
		if strings.EqualFold(key.Str, call.Traits.Args.Subject) && value.Type == gjson.String {
			found = append(found, value.Str)
		}
	}
	if call.Traits.Args.Subject == "subagent_type" && (found == nil || slices.Contains(found, "")) {
		found = append(found, "general-purpose") // which a call that names no type gets
	}
	return found
}

func (p Policy) judgeExternal(name string) tools.Verdict {
	switch p.Mode {
	case event.ModePlan:
		return deniedInPlan("MCP tools")
	case event.ModeFull:
		return p.byMode(tools.Allow, "")
	}
	if verdict, ok := p.granted(func(r config.Rule) bool { return p.namesTool(r, name) }); ok {
		return verdict
	}
	if strings.Count(name, "__") < 2 || strings.ContainsAny(name, "*()") {
		return p.unsure("", config.Rule{}) // as a rule, the name would cover more than one tool
	}
	return p.unsure("", config.Rule{Tool: name})
}

package terms

import (
	"path"
	"slices"
	"strings"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/ondemand"
	"sluice/engine/policy"
	"sluice/tools"
)

// A Limit takes tools away. What it leaves still needs permission as usual.
type Limit struct {
	// Of is whose limit it is, such as "the agent reviewer".
	Of string
	// Only is nil for all tools. A rule with a pattern leaves just the calls that it covers.
	Only, Except []config.Rule
}

// String says what a call has run into.
func (l Limit) String() string {
	text := "This is beyond the tools of " + l.Of + "."
	if len(l.Only) > 0 {
		text += " It has only " + Spell(l.Only) + "."
	}
	if l.Except != nil {
		text += " It may not use " + Spell(l.Except) + "."
	}
	return text
}

// Spell writes rules as a list.
func Spell(rules []config.Rule) string {
	texts := make([]string, len(rules))
	for i, rule := range rules {
		texts[i] = rule.String()
	}
	return strings.Join(texts, ", ")
}

// Known reports whether a rule may name a tool that sluice has.
func Known(rule config.Rule) bool {
	for name, traits := range event.BuiltinTraits() {
		if names(rule, namesOf(name, traits)) {
			return true
		}
	}
	return strings.HasPrefix(rule.Tool, "mcp__")
}

// The tools that stand, in a list, for making files and for changing them.
const (
	writeTool = "Write"
	editTool  = "Edit"
)

func (l Limit) offers(name string, traits event.Traits) bool {
	switch own := namesOf(name, traits); {
	case traits.Args.Patch != "": // a patch both writes and edits
		return l.admits(append(own, writeTool)...) && l.admits(append(own, editTool)...)
	case name == "job": // it follows what the shell has started
		return l.admits(append(own, "Bash")...)
	case name == ondemand.Find, name == ondemand.Call, traits.Args.Script != "": // they lead only to tools that are on offer
		return Limit{Except: l.Except}.admits(own...)
	default:
		return l.admits(own...)
	}
}

// admits reports whether the lists leave a tool that goes by these names.
func (l Limit) admits(tool ...string) bool {
	return (l.Only == nil || naming(l.Only, tool) != nil) && !slices.ContainsFunc(naming(l.Except, tool), bare)
}

func (l Limit) permits(p policy.Policy, call tools.Call) bool {
	covered := func(tool ...string) bool {
		rules := naming(l.Only, tool)
		return rules == nil || slices.ContainsFunc(rules, bare) || cover(p, rules, call)
	}
	own, family := namesOf(call.Name, call.Traits), call.Traits.Family
	if call.Traits.Args.Patch == "" && (!writes(call) || family == event.FamilyEdit || family == event.FamilyBash) {
		return l.offers(call.Name, call.Traits) && covered(own...)
	}
	// Any other tool that changes files does the work of both of those, so each must be free to do it.
	asWrite, asEdit := append(own, writeTool), append(own, editTool)
	return l.admits(asWrite...) && l.admits(asEdit...) && covered(asWrite...) && covered(asEdit...)
}

// denials are the exceptions that have a pattern. For any other the tool is gone, and a deny rule would cover its whole family.
func (l Limit) denials() []config.Rule { return slices.DeleteFunc(slices.Clone(l.Except), bare) }

// denies reports whether those stop a call. The policy would stop it too, but would blame a rule of the user's.
func (l Limit) denies(p policy.Policy, call tools.Call) bool {
	p.Mode, p.Rules = event.ModeFull, config.Permissions{Deny: l.denials()}
	if len(p.Rules.Deny) == 0 {
		return false
	}
	verdict := p.Judge(call)
	return verdict.Ruling == tools.Deny && verdict.By == event.ByRule
}

func writes(call tools.Call) bool {
	return slices.ContainsFunc(call.Needs, func(need tools.Need) bool { return need.Kind == tools.Write })
}

// cover reports whether the rules together cover a call, as allow rules would.
func cover(p policy.Policy, rules []config.Rule, call tools.Call) bool {
	if call.Traits.Effect == event.EffectNone { // most of these are allowed without any rule
		return slices.ContainsFunc(rules, func(rule config.Rule) bool {
			_, whole := p.Matches(rule, call)
			return whole
		})
	}
	p.Mode, p.Rules, p.Protected, p.Checks = event.ModeAsk, config.Permissions{Allow: rules}, nil, nil
	verdict := p.Judge(call)
	return verdict.Ruling == tools.Allow && verdict.By == event.ByRule
}

func namesOf(name string, traits event.Traits) []string {
	return slices.Clip(append([]string{name}, traits.Aliases...))
}

// naming returns the rules that are about a tool.
func naming(rules []config.Rule, tool []string) (found []config.Rule) {
	for _, rule := range rules {
		if names(rule, tool) {
			found = append(found, rule)
		}
	}
	return found
}

// names reports whether a rule has one of a tool's names, a wildcard for it, or its MCP server.
func names(rule config.Rule, tool []string) bool {
	return slices.ContainsFunc(tool, func(name string) bool {
		matches, _ := path.Match(strings.ToLower(rule.Tool), strings.ToLower(name))
		return matches || strings.Count(rule.Tool, "__") == 1 && strings.HasPrefix(name, rule.Tool+"__")
	})
}

func bare(rule config.Rule) bool { return rule.Pattern == "" || rule.Pattern == "*" }

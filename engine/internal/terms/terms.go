// Package terms says how a subagent's definition, a command or a skill wants its work done:
// by which model, with which tools, which of them unasked, and under which hooks.
package terms

import (
	"cmp"
	"slices"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/policy"
	"sluice/tools"
)

// Terms hold for a subagent's life or a command's turn. The zero Terms change nothing.
type Terms struct {
	Model  Model
	Effort string
	// MaxSteps is 0 for the settings' own limit, which it cannot raise.
	MaxSteps int
	// Allow are further allow rules.
	Allow []config.Rule
	// Hooks run beside those of the settings.
	Hooks []config.Hook
	// A call must keep to every one of the Limits.
	Limits []Limit
}

// Within returns the terms of work that is part of other work, whose limits it cannot shed.
func (t Terms) Within(outer Terms) Terms {
	t.Model, t.Effort, t.MaxSteps = cmp.Or(t.Model, outer.Model), cmp.Or(t.Effort, outer.Effort), cmp.Or(t.MaxSteps, outer.MaxSteps)
	t.Allow, t.Limits = slices.Concat(outer.Allow, t.Allow), slices.Concat(outer.Limits, t.Limits)
	t.Hooks = slices.Concat(outer.Hooks, t.Hooks)
	return t
}

// NeedTrust reports whether the terms do anything but take rights away.
func (t Terms) NeedTrust() bool { return t.Allow != nil || t.Hooks != nil }

// Rules returns the permission rules with those that the terms add.
func (t Terms) Rules(rules config.Permissions) config.Permissions {
	rules.Allow = append(slices.Clip(rules.Allow), t.Allow...)
	for _, limit := range t.Limits {
		rules.Deny = slices.Concat(rules.Deny, limit.denials())
	}
	return rules
}

// Offer reports whether a tool has any use under the terms.
func (t Terms) Offer(tool event.ToolSpec) bool {
	return !slices.ContainsFunc(t.Limits, func(l Limit) bool { return !l.offers(tool.Name, tool.Traits) })
}

// Judge denies a call that is beyond a limit, and otherwise abstains.
func (t Terms) Judge(rules policy.Policy, call tools.Call) tools.Verdict {
	for _, limit := range t.Limits {
		if !limit.permits(rules, call) || limit.denies(rules, call) {
			const advice = " Do not look for a way around it; if you cannot do without, say so."
			return tools.Verdict{Ruling: tools.Deny, By: event.ByGuard, Detail: limit.String() + advice, Advice: []string{advice}}
		}
	}
	return tools.Verdict{}
}

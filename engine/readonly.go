package engine

import (
	"slices"

	"sluice/engine/event"
	"sluice/engine/policy"
	"sluice/tools"
)

// A session that only reads is held to that twice: it lacks the tools that change things,
// and whatever the mode, its calls are judged as plan mode would judge them.

const readOnlyPrompt = `
You can only read: no file can be changed, and only plain commands that look, such as ls, grep and git log, will run.`

// reading is the profile with all that could change anything taken away. Its subagents inherit that.
func (p profile) reading() profile {
	p.readOnly = true
	return p
}

// permitted leaves out the tools that the profile may not have. The shell stays, as its commands are judged one by one.
func (p profile) permitted(set []tools.Tool) []tools.Tool {
	return slices.DeleteFunc(set, func(tool tools.Tool) bool {
		return !p.terms.Offer(tool.ToolSpec) || p.readOnly && tool.Traits.Effect != event.EffectNone && tool.Traits.Family != event.FamilyBash
	})
}

// judge gives the rules' verdict on a call of a session with this profile.
func (p profile) judge(rules policy.Policy, call tools.Call) tools.Verdict {
	if !p.readOnly {
		return rules.Judge(call)
	}
	planning := rules
	planning.Mode = event.ModePlan
	verdict := planning.Judge(call)
	runsCommand := slices.ContainsFunc(call.Needs, func(need tools.Need) bool { return need.Kind == tools.Execute })
	switch {
	case verdict.Ruling == tools.Deny && verdict.By == event.ByMode, call.Traits.Effect != event.EffectNone && !runsCommand:
		const advice = " Use the file tools, or plain commands such as ls, grep and git log."
		return tools.Verdict{Ruling: tools.Deny, By: event.ByGuard, Detail: "This agent can only read." + advice, Advice: []string{advice}}
	case verdict.Ruling == tools.Unsure: // it only reads, and the session's own mode may not ask about that
		if usual := rules.Judge(call); usual.Ruling == tools.Allow {
			usual.Sandboxed, usual.ReadOnly = usual.Sandboxed || verdict.Sandboxed, verdict.ReadOnly
			return usual
		}
	case verdict.By == event.ByMode:
		verdict.Detail = "read-only"
	}
	return verdict
}

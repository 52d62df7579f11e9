package engine

import (
	"slices"

	"sluice/engine/event"
	"sluice/tools"
)

// A reply's calls are written before any has run, so the later ones count on the earlier:
// a commit on the edit before it. Once one is denied, or an edit fails, the later changes are skipped.

// noteSetback records a call whose result undermines those after it.
func (d *dispatcher) noteSetback(c *call) {
	isEdit := slices.ContainsFunc(d.tools, func(tool tools.Tool) bool { return tool.Name == c.Name && tool.Traits.Effect == event.EffectRecorded })
	var setback string
	switch {
	case c.result.Outcome == event.OutcomeDenied:
		setback = "was denied"
	case c.result.Outcome == event.OutcomeError && isEdit && len(c.result.Changes) == 0:
		setback = "failed"
	default:
		return
	}
	setback = "an earlier " + c.Name + " call in this reply " + setback + "."
	d.setback.CompareAndSwap(nil, &setback)
}

// skip denies a call that may change something after a setback, and otherwise abstains.
func (g *gate) skip(call tools.Call) tools.Verdict {
	setback := g.setback.Load()
	if setback == nil || call.Traits.Effect == event.EffectNone && call.Name != subagentName {
		return tools.Verdict{}
	}
	// A command that plan mode would let through only reads.
	planning := g.now.Policy()
	if planning.Mode = event.ModePlan; len(call.Needs) == 1 && call.Needs[0].Kind == tools.Execute && planning.Judge(call).Ruling != tools.Deny {
		return tools.Verdict{}
	}
	return tools.Verdict{Ruling: tools.Deny, By: event.BySkip, Detail: *setback}
}

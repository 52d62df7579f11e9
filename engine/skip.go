package engine

import (
	"sync/atomic"

	"sluice/engine/event"
	"sluice/engine/internal/lsp"
	"sluice/engine/internal/scope"
	"sluice/tools"
)

// A skipper skips a reply's later changes once one of its calls has gone wrong.
//
// A reply's calls are written before any has run, so the later ones count on the earlier:
// a commit on the edit before it. One that is denied, or an edit or a script that fails, undermines them.
type skipper struct{ reason atomic.Pointer[string] }

// note takes in a call's result.
func (s *skipper) note(tool tools.Tool, c *call) {
	reason := "an earlier " + c.Name + " call in this reply "
	switch {
	case c.result.Outcome == event.OutcomeDenied:
		reason += "was denied."
	case c.result.Outcome == event.OutcomeError && (changesByCalls(tool, c.Arguments) || tool.Traits.Effect == event.EffectRecorded && len(c.result.Changes) == 0):
		reason += "failed."
	default:
		return
	}
	s.reason.CompareAndSwap(nil, &reason)
}

// changesByCalls reports whether a call may change things through calls of its own, as a script or a rename does.
func changesByCalls(tool tools.Tool, arguments string) bool {
	return tool.MakesCalls && !lsp.OnlyLooks(tool.Name, arguments)
}

func (s *skipper) clear() { s.reason.Store(nil) }

// judge denies a call that may change something after such a failure, and otherwise abstains.
func (s *skipper) judge(now scope.Snapshot, tool tools.Tool, call tools.Call) tools.Verdict {
	reason := s.reason.Load()
	if reason == nil || call.Traits.Effect == event.EffectNone && call.Name != subagentName && !changesByCalls(tool, string(call.Arguments)) {
		return tools.Verdict{}
	}
	// A command that plan mode would let through only reads.
	planning := now.Policy()
	if planning.Mode = event.ModePlan; len(call.Needs) == 1 && call.Needs[0].Kind == tools.Execute && planning.Judge(call).Ruling != tools.Deny {
		return tools.Verdict{}
	}
	return tools.Verdict{Ruling: tools.Deny, By: event.BySkip, Detail: *reason}
}

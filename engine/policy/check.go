package policy

import (
	"slices"

	"sluice/engine/event"
	"sluice/engine/policy/internal/rule"
	"sluice/tools"
)

// grantCheck lets a command of the `check` setting run unasked, since the user has asked for it.
// It runs code that the model may just have written, so it is kept in the sandbox if there is one.
func (c command) grantCheck() tools.Verdict {
	if c.unconfined || !slices.ContainsFunc(c.Checks, func(check string) bool { return rule.Trim(check) == c.text }) {
		return tools.Verdict{}
	}
	return tools.Verdict{Ruling: tools.Allow, By: event.ByRule, Detail: "the check setting", Sandboxed: c.noSandbox() == ""}
}

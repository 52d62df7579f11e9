package scope

import (
	"fmt"

	"sluice/engine/event"
)

// TurnSpent returns what the root session's turn has spent so far, with its subagents and compactions.
func (s *Scope) TurnSpent() event.Spending { return s.root.Facts().TurnSpent }

// WarnIfUnpriced tells the user, once for each model, that a budget does not count its requests.
func (n Snapshot) WarnIfUnpriced(usage event.Usage) {
	if n.Settings.MaxCost > 0 && !usage.Priced {
		n.scope.warnOnce("The budget cannot be kept",
			fmt.Sprintf("The price of %s is unknown, so max_cost does not count its requests. Give it a price in the settings, or set max_steps.", n.State.Model))
	}
}

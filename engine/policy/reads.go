package policy

import (
	"slices"

	"sluice/engine/policy/internal/shell"
	"sluice/tools"
)

// OnlyReads reports whether a call is known to change nothing even if it runs unconfined, whatever the mode and the rules.
func (p Policy) OnlyReads(needs []tools.Need) bool {
	return !slices.ContainsFunc(needs, func(need tools.Need) bool {
		if need.Kind != tools.Execute {
			return need.Kind != tools.Read
		}
		c := p.parse(need)
		look, ok := c.look(c.Commands)
		return !ok || look.Risk > shell.GitConfig || c.Opaque || slices.ContainsFunc(c.Redirects, mayWrite)
	})
}

package engine

import (
	"cmp"
	"strings"

	"sluice/engine/internal/textcall"
	"sluice/tools"
)

// maxReminders is how often in a row a model is asked to make a call properly.
const maxReminders = 2

// remindedToCall reports whether the reply ended in a call written as text, and the model has been asked to make it.
func (t *Turn) remindedToCall(r *reply) bool {
	isTool := func(name string) bool {
		_, ok := tools.MendName(r.dispatcher.tools, name)
		return ok
	}
	if !textcall.Ends(cmp.Or(strings.TrimSpace(r.answer), r.thought), isTool) {
		return false
	}
	if t.reminders++; t.reminders > maxReminders {
		t.ledger.Remark("The model keeps writing its tool call as text, so it was not run. Try another model, or check that the server parses this one's calls.")
		return false
	}
	t.note("Your last message has a tool call written as text, so nothing ran. Make it again as a real tool call. If you only meant to show it, say so.")
	return true
}

package engine

import (
	"cmp"
	"strings"

	"sluice/engine/internal/textcall"
	"sluice/engine/llm"
	"sluice/tools"
)

// A model may end a reply with neither a call nor an answer. It is reminded, but not for ever.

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

// excusesSilence reports whether a failure, which may be nil, is just an empty reply to work that is done.
// Some models have nothing to add to their last call's result, and the same request would only get the same silence.
func (t *Turn) excusesSilence(cause *llm.Error) bool {
	return cause != nil && cause.Code == llm.EmptyResponse && t.worked
}

// askForWords reports whether a silent model is to have another step. It gets one, and one more whenever it has gone back to work.
func (t *Turn) askForWords() bool {
	if t.askedForWords {
		t.ledger.Remark("The model ended the turn without a word.")
		return false
	}
	t.askedForWords = true
	t.note("Your last reply was empty. If the work is done, tell the user briefly what you did; if not, go on.")
	return true
}

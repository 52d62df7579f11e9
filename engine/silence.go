package engine

import (
	"errors"

	"sluice/engine/llm"
)

// Some models have nothing to add to their last call's result. That is no failure
// of the provider's, and the same request would only get the same silence.

// excusesSilence reports whether err is just an empty reply to work that is done.
func (t *Turn) excusesSilence(err error) bool {
	cause, ok := errors.AsType[*llm.Error](err)
	return ok && cause.Code == llm.EmptyResponse && t.worked
}

// askForWords reports whether a silent model is to have another step. It gets one in a turn.
func (t *Turn) askForWords() bool {
	if t.askedForWords {
		t.ledger.Remark("The model ended the turn without a word.")
		return false
	}
	t.askedForWords = true
	t.note("Your last reply was empty. If the work is done, tell the user briefly what you did; if not, go on.")
	return true
}

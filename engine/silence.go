package engine

import "sluice/engine/llm"

// Some models have nothing to add to their last call's result. That is no failure
// of the provider's, and the same request would only get the same silence.

// excusesSilence reports whether a failure, which may be nil, is just an empty reply to work that is done.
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

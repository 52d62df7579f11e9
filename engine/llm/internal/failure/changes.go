package failure

import (
	"strconv"

	"sluice/engine/internal/adapt/changes"
	"sluice/engine/llm"
)

// changes lists what may cure a failure, the likeliest first. It goes by the
// provider's words alone, and may name what the request does not hold.
func (r report) changes(err *llm.Error) (try string) {
	add := func(change changes.Change, words ...string) {
		if !change.In(try) && (words == nil || r.says(words...) || containsAny(r.param, words)) {
			try = changes.Add(try, change)
		}
	}
	switch {
	case err.Code == llm.Overflow && err.Window > 0: // no compaction helps if the reply alone fills the window
		add(changes.LowerLimit.To(strconv.Itoa(err.Window / 4)))
	case err.Code == llm.Quota: // Groq counts the output limit against the minute's allowance
		add(changes.LowerLimit, "request too large for")
	}
	if err.Code != llm.Rejected || r.refusesImages() {
		return try
	}
	if r.refusesRoles() {
		add(changes.AlternateRoles)
	}
	add(changes.NoOldReasoning, "signature", "thinking` block", "thinking block", "encrypted content", "type 'reasoning'", "'rs_")
	add(changes.NoReasoning, "reasoning_content", "reasoning_details", "'reasoning' is unsupported", "assistant.reasoning", "].reasoning")
	add(changes.NoStreamOptions, "stream_options", "include_usage")
	add(changes.NoCacheHints, "prompt_cache_key", "cache_control")
	add(changes.NoToolStream, "tool_stream")
	add(changes.NoInclude, "encrypted", "'include'", `"include"`, "include:")
	add(changes.NoSummary, "summar", "display", "include_thoughts")
	if limits := []string{"max_tokens", "max_completion_tokens", "max_output_tokens"}; r.says(limits...) {
		if stated := firstNumber(patterns().limit, r.words); stated > 0 {
			add(changes.LowerLimit.To(strconv.Itoa(stated)))
		} else {
			add(changes.LowerLimit, "too large", "exceed", "range", "less than")
			add(changes.OtherLimitField)
		}
	}
	if r.says("effort", "thinking", "reasoning") && try == "" {
		add(changes.NoEffort)
		add(changes.NoSummary)
	}
	if try == "" && patterns().field.MatchString(r.words) {
		return guesses
	}
	return try
}

// guesses are for a refusal that names no field. Each stays once a later one works, so those that cost least come first.
const guesses = string(changes.NoSummary + " " + changes.NoToolStream + " " + changes.NoInclude + " " +
	changes.NoStreamOptions + " " + changes.NoCacheHints + " " + changes.NoEffort)

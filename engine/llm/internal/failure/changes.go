package failure

import (
	"strconv"

	"sluice/engine/llm"
)

// changes lists what may cure a failure, the likeliest first. It goes by the
// provider's words alone, and may name what the request does not hold.
func (r report) changes(err *llm.Error) (try llm.Changes) {
	add := func(change llm.Change, words ...string) {
		if !try.Has(change) && (words == nil || r.says(words...) || containsAny(r.param, words)) {
			try = try.With(change)
		}
	}
	switch {
	case err.Code == llm.Overflow && err.Window > 0: // no compaction helps if the reply alone fills the window
		add(llm.LowerLimit.To(strconv.Itoa(err.Window / 4)))
	case err.Code == llm.Quota: // Groq counts the output limit against the minute's allowance
		add(llm.LowerLimit, "request too large for")
	}
	if err.Code != llm.Rejected || r.refusesImages() {
		return try
	}
	add(llm.AlternateRoles, "must alternate", "roles should alternate", "consecutive user", "successive user", "after role")
	add(llm.NoOldReasoning, "signature", "thinking` block", "thinking block", "encrypted content", "type 'reasoning'", "'rs_")
	add(llm.NoReasoning, "reasoning_content", "reasoning_details", "'reasoning' is unsupported")
	add(llm.NoStreamOptions, "stream_options", "include_usage")
	add(llm.NoCacheHints, "prompt_cache_key", "cache_control")
	add(llm.NoToolStream, "tool_stream")
	add(llm.NoInclude, "encrypted", "'include'", `"include"`, "include:")
	add(llm.NoSummary, "summar", "display", "include_thoughts")
	if limits := []string{"max_tokens", "max_completion_tokens", "max_output_tokens"}; r.says(limits...) {
		if stated := firstNumber(patterns().limit, r.words); stated > 0 {
			add(llm.LowerLimit.To(strconv.Itoa(stated)))
		} else {
			add(llm.LowerLimit, "too large", "exceed", "range", "less than")
			add(llm.OtherLimitField)
		}
	}
	if r.says("effort", "thinking", "reasoning") && try == "" {
		add(llm.NoEffort)
		add(llm.NoSummary)
	}
	if try == "" && r.says("unknown field", "unknown parameter", "unrecognized", "unsupported parameter", "extra inputs", "additional properties", "unexpected field") {
		for _, optional := range []llm.Change{llm.NoStreamOptions, llm.NoCacheHints, llm.NoToolStream, llm.NoInclude, llm.NoSummary} {
			add(optional)
		}
	}
	return try
}

package messages

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sluice/engine/internal/adapt/changes"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/quirks"
)

// minBudget is the smallest thinking budget that the API takes.
const minBudget = 1024

func isClaude(e llm.Endpoint) bool {
	return quirks.Of(e).Claude || strings.Contains(e.Model, "claude")
}

// named reports whether the model's name has one of parts, with dots read as dashes.
func named(e llm.Endpoint, parts ...string) bool {
	name := strings.ReplaceAll(e.Model, ".", "-") + "-"
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}

// outputLimit returns max_tokens, which is required and may not pass the model's own limit.
func outputLimit(e llm.Endpoint) int {
	switch {
	case e.MaxOutput > 0:
		return e.MaxOutput
	case named(e, "claude-3-haiku", "claude-3-opus"):
		return 4096
	case named(e, "claude-3-5-"):
		return 8192
	case thinksUnasked(e):
		return 128000
	case isClaude(e):
		return 32000
	}
	return cmp.Or(quirks.Of(e).OutputLimit, 16384)
}

// adaptive reports whether the model is told an effort, as Claude is since 4.6.
// Earlier ones, and other makers' models, are given a budget of tokens.
func adaptive(e llm.Endpoint) bool {
	return isClaude(e) && !named(e, "claude-3", "-4-0-", "-4-1-", "-4-5-", "-4-5@", "-4-1@", "-4-2025", "-4@") && !strings.HasSuffix(e.Model, "-4")
}

// thinksUnasked reports whether the model is Claude 5 or later, which also hides its thinking unless asked for it.
func thinksUnasked(e llm.Endpoint) bool {
	return named(e, "claude-") && named(e, "-sonnet-", "-opus-", "-haiku-", "-fable-", "-mythos-") && adaptive(e) &&
		!named(e, "-sonnet-4", "-opus-4", "-haiku-4", "claude-4")
}

// laterMinor matches the models that came after Sonnet 5 and Opus 5.
var laterMinor = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(sonnet|opus)-5[-.]\d\b`) })

// leastThinking returns the type of thinking that is nearest to none, or "" for a model that must be given an effort.
func leastThinking(e llm.Endpoint) string {
	switch {
	case named(e, "claude-sonnet-5-5"):
		return "between_tools"
	case !thinksUnasked(e), named(e, "-haiku-"), named(e, "-sonnet-5", "-opus-5") && !laterMinor().MatchString(e.Model):
		return "disabled"
	}
	return ""
}

func (w *encoder) thinkingOptions(history []llm.Message) {
	summary := `,"display":"summarized"`
	if changes.NoSummary.In(w.Changes) {
		summary = ""
	}
	switch {
	case w.Effort == "" && summary != "" && thinksUnasked(w.Endpoint):
		w.Raw(`,"thinking":{"type":"adaptive"` + summary + `}`)
	case w.Effort == "":
	case w.Effort == "none" && leastThinking(w.Endpoint) != "":
		w.Raw(`,"thinking":{"type":`).Quote(leastThinking(w.Endpoint)).Raw(`}`)
	case adaptive(w.Endpoint):
		effort := w.Effort
		if effort == "minimal" || effort == "none" {
			effort = "low"
		}
		w.Raw(`,"thinking":{"type":"adaptive"` + summary + `},"output_config":{"effort":`).Quote(effort).Raw(`}`)
	default:
		// A quarter of the output is kept for the answer.
		if tokens := min(budget(w.Effort), outputLimit(w.Endpoint)/4*3); tokens >= minBudget && w.mayThink(history) {
			w.Raw(`,"thinking":{"type":"enabled","budget_tokens":`).Int(tokens).Raw(`}`)
		}
	}
}

func budget(effort string) int {
	return cmp.Or(map[string]int{"minimal": minBudget, "low": 4000, "medium": 10000, "high": 16000, "xhigh": 24000}[effort], 48000)
}

// mayThink reports whether a budget is allowed now. With one, Claude refuses a
// run of tool calls that did not begin with its own thinking, as after a change of model.
func (w *encoder) mayThink(history []llm.Message) bool {
	began := true
	for i, message := range slices.Backward(history) {
		if message.Role != llm.Assistant {
			continue
		}
		if i+1 == len(history) || history[i+1].Role == llm.User {
			break // an answer: the run began after it
		}
		began = len(message.Blocks) > 0 && w.sendsBack(message.Blocks[0])
	}
	return began || !isClaude(w.Endpoint)
}

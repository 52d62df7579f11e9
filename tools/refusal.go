package tools

import (
	"context"
	"errors"
	"fmt"

	"sluice/engine/event"
)

const (
	deniedAdvice     = " Do not try to reach the same end another way; ask, or go on without it."
	unansweredAdvice = " Do what you can without it, and say what is left for the user to allow."
	skippedAdvice    = " If it is still right, call it again."
	keyAdvice        = " Do not write that back in its place."
	tellAdvice       = " Tell the user:"
)

// refusal is the result of a call that was not approved.
func refusal(ctx context.Context, verdict Verdict) event.ToolResult {
	switch verdict.By {
	case event.ByCheck:
		return event.ToolResult{Outcome: event.OutcomeError, Text: "Error: " + verdict.Detail, Advice: verdict.Advice}
	case event.ByCancel:
		return event.ToolResult{Outcome: event.OutcomeCancelled, Text: "Not run: cancelled " + whyCancelled(ctx) + "."}
	case event.ByUser:
		return event.ToolResult{Outcome: event.OutcomeDenied, Text: "Not run: the user denied this call." + deniedAdvice, Advice: []string{deniedAdvice}}
	case event.ByNobody:
		return event.ToolResult{Outcome: event.OutcomeDenied, Text: "Not run: denied because nobody answered the request for permission." + unansweredAdvice, Advice: []string{unansweredAdvice}}
	case event.BySkip:
		return event.ToolResult{Outcome: event.OutcomeDenied, Text: "Not run: skipped, because " + verdict.Detail + skippedAdvice, Advice: []string{skippedAdvice}}
	case event.ByMode:
		return event.ToolResult{Outcome: event.OutcomeDenied, Text: "Not run: denied by the mode. " + verdict.Detail, Advice: verdict.Advice}
	}
	return event.ToolResult{Outcome: event.OutcomeDenied, Text: fmt.Sprintf("Not run: denied by a %s. %s", verdict.By, verdict.Detail), Advice: verdict.Advice}
}

// whyCancelled names the user, unless the context has a cause of its own.
func whyCancelled(ctx context.Context) string {
	if cause := context.Cause(ctx); !errors.Is(cause, ctx.Err()) {
		return "(" + cause.Error() + ")"
	}
	return "by the user"
}

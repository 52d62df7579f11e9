package tools

import (
	"errors"
	"slices"
	"strings"

	"sluice/engine/event"
)

// Advise adds to an error what the model should do about it. The model reads
// "error; advice", and the user only the error.
func Advise(err error, advice string) error { return advisedError{err, "; " + advice} }

type advisedError struct {
	cause  error
	advice string
}

func (e advisedError) Error() string { return e.cause.Error() + e.advice }
func (e advisedError) Unwrap() error { return e.cause }

// adviceIn returns what [Advise] added to an error or to any that it wraps, innermost first.
func adviceIn(err error) []string {
	if advised, ok := errors.AsType[advisedError](err); ok {
		return append(adviceIn(advised.cause), advised.advice)
	}
	return nil
}

// Advise appends text, as it is, that only the model is to read.
func (o *Output) Advise(advice string) {
	o.Text += advice
	o.Advice = append(o.Advice, advice)
}

// keepAdvice leaves in the list what the text still has: a hook may have
// replaced the rest, or a key in it may have been hidden.
func keepAdvice(result *event.ToolResult) {
	gone := func(advice string) bool { return advice == "" || !strings.Contains(result.Text, advice) }
	if result.Advice = slices.DeleteFunc(result.Advice, gone); len(result.Advice) == 0 {
		result.Advice = nil
	}
}

// Package recovery gets a request through to the model. It waits out failures
// that pass, changes a request that was refused, and compacts a full context.
package recovery

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/llm"
)

// A remedy prepares for another attempt. If it returns nil, that is worth making.
type remedy func() error

func atOnce() error { return nil }

// attempts is one request, as [Recovery.retry] needs it.
type attempts struct {
	// send makes an attempt; the first is number 1.
	send func(number int) error
	// remedyFor returns the remedy for a failure that waiting would not cure, or nil.
	// It fills in what the failure has taught.
	remedyFor func(*llm.Error, *event.AttemptFailed) remedy
	// report tells of a failure, before its remedy begins.
	report func(event.AttemptFailed)
}

// retry is the one back-off loop. It ends when an attempt succeeds, the context ends, or no remedy is left.
func (r *Recovery) retry(ctx context.Context, request attempts) error {
	waits := 0
	for number := 1; ; number++ {
		err := request.send(number)
		cause, _ := errors.AsType[*llm.Error](err)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if cause == nil {
			return err
		}

		failed := event.AttemptFailed{Failure: Failure(err), Attempt: number}
		next := request.remedyFor(cause, &failed)
		if next == nil && cause.Retryable {
			waits++
			var delay time.Duration
			if delay, err = backoff(r.Scope.Settings().Retry, cause, waits); err == nil {
				failed.RetryInMs, next = delay.Milliseconds(), waitUntil(ctx, time.Now().Add(delay))
			}
		}
		if failed.Retry = next != nil; failed.Retry && cause.Advice != "" { // the user need do nothing yet
			failed.Message = strings.Replace(failed.Message, " "+cause.Advice, "", 1)
		}
		request.report(failed)
		if next != nil {
			err = next()
		}
		if err != nil {
			return err
		}
	}
}

// maxSlips bounds the attempts at a reply that is empty or malformed: each is paid for, and waiting does not help.
const maxSlips = 5

// backoff returns how long to wait after the nth failure, or why not to try again.
func backoff(policy config.Retry, cause *llm.Error, n int) (time.Duration, error) {
	const tryLater = "Send a message later to go on, or choose another model."
	if cause.Code == llm.EmptyResponse || cause.Code == llm.Malformed {
		policy.Attempts = min(policy.Attempts, maxSlips)
	}
	switch {
	case n >= policy.Attempts && n > 1:
		return 0, fmt.Errorf("%w (tried %d times)\n%s", cause, n, tryLater)
	case n >= policy.Attempts:
		return 0, cause
	case cause.RetryAfter > policy.MaxWait:
		return 0, fmt.Errorf("%w (the provider asks to wait %v)\n%s", cause, cause.RetryAfter.Round(time.Second), tryLater)
	}
	delay := policy.Delay
	for ; n > 1 && delay < policy.MaxDelay; n-- {
		delay *= 2
	}
	delay = min(delay, policy.MaxDelay)
	// Jitter keeps sessions that failed together from retrying together.
	return max(delay-rand.N(delay/4+1), cause.RetryAfter), nil
}

func waitUntil(ctx context.Context, deadline time.Time) remedy {
	return func() error {
		select {
		case <-time.After(time.Until(deadline)):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Failure is an error as it is stored and shown.
func Failure(err error) event.Failure {
	code := "error"
	if cause, ok := errors.AsType[*llm.Error](err); ok {
		code = string(cause.Code)
	} else if errors.Is(err, config.ErrNoProvider) {
		code = string(llm.Authentication)
	}
	return event.Failure{Code: code, Message: err.Error()}
}

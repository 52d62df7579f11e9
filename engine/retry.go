package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/llm"
)

// maxOverflows is how often one step compacts in answer to a provider's overflow.
const maxOverflows = 3

// retries decides what follows each failed attempt at one step's request.
type retries struct {
	turn                *Turn
	backoffs, overflows int
}

// plan records a failure, and returns what to do once the attempt's calls have
// finished. If that returns nil, the request is worth making again.
func (r *retries) plan(model model, attempt int, err error, discarded string) (remedy func() error) {
	t, s := r.turn, r.turn.s
	failed := event.AttemptFailed{Failure: *failure(err), Attempt: attempt, Discarded: discarded}
	remedy = func() error { return err }

	switch cause, _ := errors.AsType[*llm.Error](err); {
	case cause == nil:
	case s.mayBeTheImages(cause):
		// Left in the history, an image that is refused would be refused at every later prompt.
		failed.Retry, failed.DropImages = true, true
		failed.Message += " Trying again without the images."
		remedy = func() error { return nil }
	case cause.Code == llm.Overflow:
		model.listing.await(t.ctx)
		failed.Window, failed.Tokens, failed.Given = cause.Window, cause.Tokens, model.givenWindow()
		if failed.Window == 0 { // all that is known is that this much was too much
			failed.Window = min(s.window(model), s.tokens())
		}
		if r.overflows++; r.overflows <= maxOverflows {
			failed.Retry = true
			remedy = func() error { return t.compactAfterOverflow(model, cause) }
		}
	case cause.Retryable:
		r.backoffs++
		delay, refusal := backoff(s.family.settings().Retry, cause, r.backoffs)
		failed.Retry, failed.RetryInMs = refusal == nil, delay.Milliseconds()
		until := time.Now().Add(delay)
		remedy = func() error { return errors.Join(refusal, sleep(t.ctx, time.Until(until))) }
	}
	s.emit(failed)
	return remedy
}

// mayBeTheImages reports whether the request was refused in a way that an image in it could explain.
func (s *Session) mayBeTheImages(cause *llm.Error) bool {
	refused := cause.Code == llm.Rejected || cause.Status == http.StatusRequestEntityTooLarge
	return refused && read(s, func() bool { return s.history.HasImages() })
}

// backoff returns how long to wait after the nth failure, or why not to try again.
func backoff(policy config.Retry, cause *llm.Error, n int) (time.Duration, error) {
	switch {
	case n >= policy.Attempts && n > 1:
		return 0, fmt.Errorf("%w (tried %d times)", cause, n)
	case n >= policy.Attempts:
		return 0, cause
	case cause.RetryAfter > policy.MaxWait:
		return 0, fmt.Errorf("%w (the provider asks to wait %v)", cause, cause.RetryAfter.Round(time.Second))
	}
	delay := policy.Delay
	for ; n > 1 && delay < policy.MaxDelay; n-- {
		delay *= 2
	}
	delay = min(delay, policy.MaxDelay)
	// Jitter keeps sessions that failed together from retrying together.
	return max(delay-rand.N(delay/4+1), cause.RetryAfter), nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

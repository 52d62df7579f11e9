package recovery

import (
	"context"
	"net/http"

	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/models"
	"sluice/engine/internal/scope"
	"sluice/engine/llm"
)

// maxOverflows is how often one step compacts in answer to a provider's overflow.
const maxOverflows = 3

// A Recovery serves one session, for whichever turn is running.
type Recovery struct {
	Ledger *ledger.Ledger
	Scope  *scope.Scope
	// StartHooks says that the SessionStart hooks run again after a compaction,
	// which leaves what they had said only in the summary.
	StartHooks bool

	failedIn   string // the turn in which a compaction failed, and none is tried until an overflow forces one
	warnedFull bool   // the user knows that compaction cannot make room
}

// A Step sends the conversation to the model.
type Step interface {
	// Send makes one attempt.
	Send(model models.Model, attempt int) error
	// Discarded is what had streamed of a failed attempt, and was never committed.
	Discarded() string
	// Wait returns when the calls that the attempt committed have their results.
	Wait()
}

// Request has a step make attempts until one succeeds, or none is worth making.
// After a failure the committed calls keep their results, and the next attempt goes on from them.
func (r *Recovery) Request(ctx context.Context, now scope.Snapshot, step Step) error {
	defer step.Wait()
	var model models.Model
	overflows := 0
	return r.retry(ctx, attempts{
		send: func(attempt int) (err error) {
			if attempt > 1 { // the user may have mended the key, or picked another model
				now = r.Scope.Snapshot()
			}
			if model, err = now.Model(); err != nil {
				return err
			}
			r.makeRoom(ctx, model)
			return step.Send(model, attempt)
		},
		mend: func(cause *llm.Error, failed *event.AttemptFailed) remedy {
			switch {
			case r.mayBeTheImages(cause):
				// Left in the history, an image that is refused would be refused at every later prompt.
				failed.DropImages, failed.Message = true, failed.Message+" Trying again without the images."
				return func() error { return nil }
			case cause.Code == llm.Overflow:
				r.measure(ctx, model, cause, failed)
				if overflows++; overflows <= maxOverflows {
					return func() error { return r.compactAfterOverflow(ctx, model, cause) }
				}
			}
			return nil
		},
		report: func(failed event.AttemptFailed) {
			failed.Discarded = step.Discarded()
			r.Ledger.Emit(failed)
			step.Wait()
		},
	})
}

// mayBeTheImages reports whether the request was refused in a way that an image in it could explain.
func (r *Recovery) mayBeTheImages(cause *llm.Error) bool {
	refused := cause.Code == llm.Rejected || cause.Status == http.StatusRequestEntityTooLarge
	return refused && ledger.Read(r.Ledger, (*history.History).HasImages)
}

// measure records the sizes that an overflow has shown.
func (r *Recovery) measure(ctx context.Context, model models.Model, overflow *llm.Error, failed *event.AttemptFailed) {
	model.AwaitListing(ctx)
	failed.Window, failed.Tokens, failed.Given = overflow.Window, overflow.Tokens, model.GivenWindow()
	if failed.Window == 0 { // all that is known is that this much was too much
		failed.Window = min(r.window(model), r.Ledger.Tokens())
	}
}

func (r *Recovery) window(model models.Model) int { return model.Window(r.Ledger.Facts()) }

package recovery

import (
	"context"

	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/hooks"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/models"
	"sluice/engine/internal/scope"
	"sluice/engine/llm"
)

// A Recovery serves one session, for whichever turn is running.
type Recovery struct {
	Ledger *ledger.Ledger
	Scope  *scope.Scope
	// StartHooks says that the SessionStart hooks run again after a compaction,
	// which leaves what they had said only in the summary.
	StartHooks bool
	// Observer is for the hooks of a compaction.
	Observer hooks.Observer

	failedIn   string // the turn in which a compaction failed, and none is tried until an overflow forces one
	warnedFull bool   // the user knows that compaction cannot make room

	counted history.Author // the model whose counts of tokens are being followed
	counts  detector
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
	a := adapter{Recovery: r}
	return r.retry(ctx, attempts{
		send: func(attempt int) error {
			if attempt > 1 { // the user may have put the key right, or picked another model
				now = now.Renew()
			}
			model, err := now.Model()
			if err != nil {
				return err
			}
			a.use(model)
			r.makeRoom(ctx, a.model)
			return step.Send(a.model, attempt)
		},
		remedyFor: func(cause *llm.Error, failed *event.AttemptFailed) remedy { return a.remedyFor(ctx, cause, failed) },
		report: func(failed event.AttemptFailed) {
			failed.Discarded = step.Discarded()
			r.Ledger.Emit(failed)
			step.Wait()
		},
	})
}

func (r *Recovery) window(model models.Model) int { return model.Window(r.Ledger.Facts()) }

package recovery

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/models"
	"sluice/engine/internal/summary"
	"sluice/engine/llm"
)

// ErrNothingToCompact says that the whole conversation is recent.
var ErrNothingToCompact = errors.New("there is nothing to compact")

// threshold is how full a context may be before a request. The rest is room for
// the reply, and for providers that refuse a request well short of a large window.
func threshold(window int) int { return window - max(min(window/5, 32_000), window/10) }

// recent is how many tokens of the latest steps a prune or a compaction keeps word for word.
func recent(window int) int { return min(window/5, 50_000) }

// freesEnough reports whether a cut is worth making. One that frees little would only be followed by another.
func freesEnough(cut history.Cut, window int) bool { return cut.Frees >= window/10 }

// Compact compacts now, because the user has asked for it.
func (r *Recovery) Compact(ctx context.Context, model models.Model, focus string) error {
	a := adapter{Recovery: r}
	a.use(model)
	return r.compact(ctx, a.model, r.cut(recent(r.window(model))), "manual", focus)
}

// makeRoom prunes or compacts if the next request would not fit. If that fails, the
// request is tried anyway: the estimate may be wrong, and the provider will say.
func (r *Recovery) makeRoom(ctx context.Context, model models.Model) {
	window, turn := r.window(model), r.Ledger.Facts().Turn
	r.pruneImages(window)
	full := func() bool { return r.Ledger.Tokens() > threshold(window) }
	if !full() || r.pruneResults(window) {
		r.warnedFull = false
		return
	}
	if r.failedIn == turn || ctx.Err() != nil {
		return
	}
	if cut := r.cut(recent(window)); freesEnough(cut, window) && r.canFit(window) && r.compact(ctx, model, cut, "auto", "") != nil {
		r.failedIn = turn
		return
	}
	warned := r.warnedFull
	if r.warnedFull = full(); r.warnedFull && !warned {
		r.Scope.Warn("The context is nearly full, and compacting cannot free much", r.DescribeContext(model))
	}
}

func (r *Recovery) compactAfterOverflow(ctx context.Context, model models.Model, overflow *llm.Error) error {
	window := r.window(model)
	if r.pruneResults(window) {
		return nil
	}
	if !r.canFit(window) {
		return fmt.Errorf("%w\nThe instructions, the tools and this prompt alone do not fit, so compacting cannot help. %s %s", overflow, r.DescribeContext(model),
			"Take the prompt back with /undo, shorten the instructions, or give the model a larger context.")
	}
	cut := r.cut(recent(window))
	if !freesEnough(cut, window) {
		cut = r.cut(0)
	}
	if err := r.compact(ctx, model, cut, "overflow", ""); err != nil {
		return fmt.Errorf("%w\nCompacting did not help: %w. %s", overflow, err, r.DescribeContext(model))
	}
	return nil
}

// canFit reports whether what no compaction removes is within the window.
// If it is not, a summary would cost the conversation's detail for nothing.
func (r *Recovery) canFit(window int) bool {
	turn := r.Ledger.Facts().Turn
	return ledger.Read(r.Ledger, func(h *history.History) int { return h.Floor(turn) }) <= window
}

func (r *Recovery) cut(keep int) history.Cut {
	turn := r.Ledger.Facts().Turn
	return ledger.Read(r.Ledger, func(h *history.History) history.Cut { return h.Cut(turn, keep) })
}

// compact replaces the history before the cut with a summary.
// Only its last event changes the history, so a failure changes nothing.
func (r *Recovery) compact(ctx context.Context, model models.Model, cut history.Cut, trigger, focus string) error {
	if cut.Frees == 0 {
		return ErrNothingToCompact
	}
	l, turn, focus := r.Ledger, r.Ledger.Facts().Turn, r.Scope.Redact(focus)
	hooks := r.Scope.Latest().Hooks(l).With(r.Observer)
	if outcome := hooks.PreCompact(ctx, hookTrigger(trigger), focus); outcome.Block || outcome.Halt {
		return fmt.Errorf("a hook blocked the compaction: %s", outcome.Reason)
	}
	end := event.CompactionEnd{CompactionID: l.NewID("k"), Window: r.window(model)}
	l.Emit(event.CompactionBegin{CompactionID: end.CompactionID, Trigger: trigger, Focus: focus})

	text, err := summary.Task{
		Whole: model.Request(l), Old: cut.Old, Focus: focus, Window: end.Window, Tokens: l.Tokens(),
		Density: ledger.Read(l, func(h *history.History) float64 { return float64(h.Estimate(1000)) / 1000 }),
		Send:    func(request llm.Request) (string, error) { return r.requestSummary(ctx, model, request) },
	}.Run()
	switch {
	case ctx.Err() != nil:
		end.Status, err = event.StatusCancelled, ctx.Err()
	case err != nil:
		end.Status, end.Error = event.StatusFailed, err.Error()
	default:
		end.Status, end.Summary, end.KeepFrom = event.StatusCompleted, text, cut.KeepFrom
		end.Used = ledger.Read(l, func(h *history.History) int { return h.TokensAfter(turn, end) })
	}
	l.Emit(end)
	if err == nil {
		hooks.PostCompact(ctx, hookTrigger(trigger), text)
	}
	if err == nil && r.StartHooks {
		l.Note(hooks.SessionStart(ctx, "compact").Context)
	}
	return err
}

// hookTrigger gives a trigger in the two words that PreCompact hooks know.
func hookTrigger(trigger string) string {
	if trigger == "manual" {
		return trigger
	}
	return "auto"
}

// requestSummary makes a request whose reply is neither shown nor acted on.
func (r *Recovery) requestSummary(ctx context.Context, model models.Model, request llm.Request) (text string, err error) {
	var recorded string
	err = r.retry(ctx, attempts{
		send: func(attempt int) (err error) {
			if attempt == 1 || recorded != model.Endpoint.Changes { // a prompt may be large, so a plain retry is not stored again
				r.recordSummary(model.Begin(attempt), request)
				recorded = model.Endpoint.Changes
			}
			var usage *event.Usage
			text, usage, err = summary.Collect(model.Dialect.Stream(ctx, model.Endpoint, request))
			if text != "" && (usage == nil || usage.Input == 0) {
				usage = ledger.Read(r.Ledger, func(h *history.History) *event.Usage {
					return &event.Usage{Input: h.Estimate(sizeOf(request, byteCount)), Output: h.Estimate(len(text)), Estimated: true}
				})
			}
			if usage != nil {
				usage.Summary = true
				model.Price(usage)
				r.Ledger.Emit(*usage)
			}
			return err
		},
		remedyFor: func(cause *llm.Error, failed *event.AttemptFailed) remedy {
			if cause.Code != llm.Overflow && changeRequest(&model, request, cause, failed) { // the summary deals with an overflow itself
				return atOnce
			}
			return nil
		},
		report: func(failed event.AttemptFailed) {
			title := "Retrying the summary"
			if delay := (time.Duration(failed.RetryInMs) * time.Millisecond).Round(100 * time.Millisecond); delay > 0 {
				title += fmt.Sprint(" in ", delay)
			}
			if failed.Retry {
				r.Scope.Warn(title, failed.Message)
			}
		},
	})
	return text, err
}

// recordSummary stores what the history cannot tell of a summary's request.
func (r *Recovery) recordSummary(to event.RequestBegin, request llm.Request) {
	record := event.SummaryRequest{RequestBegin: to, Prompt: request.Messages[len(request.Messages)-1].Blocks[0].Text}
	if len(request.Messages) == 1 {
		record.System = request.System
	}
	r.Ledger.Emit(record)
}

// DescribeContext says what fills the context.
func (r *Recovery) DescribeContext(model models.Model) string {
	parts := ledger.Read(r.Ledger, (*history.History).Breakdown)
	return fmt.Sprintf("About %d of %d tokens are in use: system prompt %d, project instructions %d, tool definitions %d, messages %d, tool results %d.",
		r.Ledger.Tokens(), r.window(model), parts.System, parts.Project, parts.Tools, parts.Messages, parts.Results)
}

package engine

import (
	"errors"
	"fmt"
	"time"

	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/summary"
	"sluice/engine/llm"
)

var errNothingToCompact = errors.New("there is nothing to compact")

// threshold is how full a context may be before a request. The rest is room for the reply.
func threshold(window int) int { return window - min(window/5, 32_000) }

// recent is how many tokens of the latest steps a compaction keeps word for word.
func recent(window int) int { return window / 5 }

// freesEnough reports whether a cut is worth making. One that frees little would only be followed by another.
func freesEnough(cut history.Cut, window int) bool { return cut.Frees >= window/10 }

// makeRoom compacts if the next request would not fit. If that fails, the
// request is tried anyway: the estimate may be wrong, and the provider will say.
func (t *Turn) makeRoom(model model) {
	s, window := t.s, t.s.window(model)
	if s.tokens() <= threshold(window) || t.compactionFailed || t.ctx.Err() != nil {
		return
	}
	if cut := t.cut(recent(window)); freesEnough(cut, window) && t.canFit(window) {
		t.compactionFailed = t.compact(model, cut, "auto", "") != nil
	}
	if s.tokens() > threshold(window) && !t.compactionFailed && !s.warnedFull {
		s.warnedFull = true
		s.family.warn("The context is nearly full, and compacting cannot free much", s.describeContext(window))
	}
}

// compactAfterOverflow returns nil if the request is now worth making again.
func (t *Turn) compactAfterOverflow(model model, overflow *llm.Error) error {
	window := t.s.window(model)
	if !t.canFit(window) {
		return fmt.Errorf("%w\nThe instructions, the tools and this prompt alone do not fit, so compacting cannot help. %s", overflow, t.s.describeContext(window))
	}
	cut := t.cut(recent(window))
	if !freesEnough(cut, window) {
		cut = t.cut(0)
	}
	if err := t.compact(model, cut, "overflow", ""); err != nil {
		return fmt.Errorf("%w\nCompacting did not help: %w. %s", overflow, err, t.s.describeContext(window))
	}
	return nil
}

// canFit reports whether what no compaction removes is within the window.
// If it is not, a summary would cost the conversation's detail for nothing.
func (t *Turn) canFit(window int) bool {
	return read(t.s, func() int { return t.s.history.Floor(t.id) }) <= window
}

func (t *Turn) cut(keep int) history.Cut {
	return read(t.s, func() history.Cut { return t.s.history.Cut(t.id, keep) })
}

// compact replaces the history before the cut with a summary.
// Only its last event changes the history, so a failure changes nothing.
func (t *Turn) compact(model model, cut history.Cut, trigger, focus string) error {
	s := t.s
	if cut.Frees == 0 {
		return errNothingToCompact
	}
	if outcome := s.hooks().PreCompact(t.ctx, hookTrigger(trigger), focus); outcome.Block || outcome.Halt {
		return fmt.Errorf("a hook blocked the compaction: %s", outcome.Reason)
	}
	end := event.CompactionEnd{CompactionID: t.newID("k"), Window: s.window(model)}
	s.emit(event.CompactionBegin{CompactionID: end.CompactionID, Trigger: trigger, Focus: focus})

	job := summary.Job{
		Whole: s.conversation(model), Old: cut.Old, Focus: focus, Window: end.Window,
		Tokens: s.tokens(), Density: float64(read(s, func() int { return s.history.Estimate(1000) })) / 1000,
		Ask: func(request llm.Request) (string, error) { return t.askForSummary(model, request) },
	}
	text, err := job.Run()
	switch {
	case t.ctx.Err() != nil:
		end.Status, err = event.StatusCancelled, t.ctx.Err()
	case err != nil:
		end.Status, end.Error = event.StatusFailed, err.Error()
	default:
		end.Status, end.Summary, end.KeepFrom = event.StatusCompleted, text, cut.KeepFrom
		end.Used = read(s, func() int { return s.history.TokensAfter(t.id, end) })
	}
	s.emit(end)
	if err == nil && s.parent == nil { // what these hooks said at the start is now only in the summary
		s.inbox.addContext(s.hooks().SessionStart(t.ctx, "compact").Context)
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

// askForSummary makes a request whose reply is neither shown nor acted on.
func (t *Turn) askForSummary(model model, request llm.Request) (string, error) {
	for attempt := 1; ; attempt++ {
		text, usage, err := summary.Collect(model.dialect.Stream(t.ctx, model.endpoint, request))
		if usage != nil {
			usage.Summary = true
			t.s.emit(*usage)
		}
		cause, _ := errors.AsType[*llm.Error](err)
		if cause == nil || !cause.Retryable {
			return text, err
		}
		delay, err := backoff(t.s.family.settings().Retry, cause, attempt)
		if err == nil {
			t.s.family.warn(fmt.Sprintf("Retrying the summary in %v", delay.Round(100*time.Millisecond)), cause.Message)
			err = sleep(t.ctx, delay)
		}
		if err != nil {
			return "", err
		}
	}
}

// describeContext says what fills the context.
func (s *Session) describeContext(window int) string {
	parts := read(s, func() history.Breakdown { return s.history.Breakdown() })
	return fmt.Sprintf("About %d of %d tokens are in use: system prompt %d, project instructions %d, tool definitions %d, messages %d, tool results %d.",
		s.tokens(), window, parts.System, parts.Project, parts.Tools, parts.Messages, parts.Results)
}

package engine

import (
	"cmp"
	"errors"
	"time"

	"sluice/engine/event"
	"sluice/engine/history"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/models"
	"sluice/engine/internal/scope"
	"sluice/engine/llm"
)

// A step is one model request, made as often as it takes, and the calls in its reply.
type step struct {
	turn  *Turn
	calls *dispatcher
	reply *reply // to the latest attempt
}

func (t *Turn) step(number int, now scope.Snapshot) (*reply, error) {
	t.ledger.Emit(event.StepStart{Step: number})
	defer t.ledger.Emit(event.StepEnd{Step: number})

	s := &step{turn: t, calls: t.newDispatcher(now)}
	t.ledger.Brief(t.session.briefing(now, s.calls.tools))
	t.noteServers(s.calls.tools)
	err := t.session.recovery.Request(t.ctx, now, s)
	if err == nil && len(s.reply.calls) > 0 {
		t.session.languages.Check(t.ctx, false)
	}
	return s.reply, cmp.Or(t.ctx.Err(), err)
}

// Send streams one reply, and hands each call to the dispatcher as it commits.
func (s *step) Send(model models.Model, attempt int) error {
	t := s.turn
	if err := t.ctx.Err(); err != nil {
		return err
	}
	t.ledger.Emit(model.Begin(attempt))
	_ = t.ledger.Save()

	s.reply = &reply{ledger: t.ledger, dispatcher: s.calls, began: time.Now()}
	err := s.stream(model)
	if err != nil {
		s.reply.abandon(t.ctx.Err() != nil)
		if _, classed := errors.AsType[*llm.Error](err); !classed { // from a dialect of the host's own
			err = &llm.Error{Code: "error", Message: err.Error()}
		}
	}
	t.answer, t.worked = cmp.Or(s.reply.answer, t.answer), t.worked || len(s.reply.calls) > 0
	return err
}

func (s *step) stream(model models.Model) error {
	t, finished := s.turn, false
	request := model.Request(t.ledger)
	for chunk, err := range model.Dialect.Stream(t.ctx, model.Endpoint, request) {
		cause, _ := errors.AsType[*llm.Error](err)
		if s.reply.silent = t.excusesSilence(cause); s.reply.silent {
			chunk, err = llm.Chunk{Kind: llm.Finish, Usage: cause.Usage}, nil
		}
		switch {
		case finished: // the dialect is tidying up, so that the connection can be used again
		case err != nil:
			return err
		case chunk.Kind == llm.Finish:
			finished = true
			usage := s.usage(model, chunk.Usage)
			t.session.recovery.CheckCount(model, request, &usage)
			s.reply.complete(cmp.Or(chunk.Finish, event.FinishStop), usage)
			if chunk.Explanation != "" {
				t.scope.Warn("The model refused", chunk.Explanation)
			}
		default:
			t.ledger.Pace(t.ctx)
			if err := s.reply.take(chunk); err != nil {
				return err
			}
		}
	}
	if !finished {
		return &llm.Error{Code: llm.Malformed, Message: "The provider's reply stopped short.", Retryable: true}
	}
	return nil
}

func (s *step) Discarded() string { return s.reply.discarded() }

func (s *step) Wait() { s.calls.wait() }

// usage completes the provider's count, or stands in for a missing one.
func (s *step) usage(model models.Model, counted *event.Usage) (usage event.Usage) {
	t := s.turn
	if counted != nil && counted.Input > 0 {
		usage = *counted
	} else {
		usage = ledger.Read(t.ledger, func(h *history.History) event.Usage {
			return event.Usage{Input: h.Tokens(), Output: h.Estimate(s.reply.size), Estimated: true}
		})
	}
	model.Price(&usage)
	t.scope.Latest().WarnIfUnpriced(usage)
	model.Replied(t.ctx)
	usage.Window = model.Window(t.ledger.Facts())
	return usage
}

package engine

import (
	"time"

	"sluice/engine/event"
	"sluice/engine/llm"
)

// step makes one model request, as often as it takes, and runs the calls in the reply.
// After a failure the committed calls keep their results, and the retry goes on from them.
func (t *Turn) step(number int) (*reply, error) {
	t.s.emit(event.StepStart{Step: number})
	defer t.s.emit(event.StepEnd{Step: number})

	calls := t.newDispatcher()
	t.s.brief(calls.pipeline.Tools)
	retries := retries{turn: t}
	for attempt := 1; ; attempt++ {
		model, err := t.s.model()
		if err != nil {
			return nil, err
		}
		t.makeRoom(model)
		reply, err := t.request(model, calls, attempt)
		if err == nil || t.ctx.Err() != nil {
			calls.wait()
			return reply, t.ctx.Err()
		}
		remedy := retries.plan(model, attempt, err, reply.discarded())
		calls.wait()
		if err := remedy(); err != nil {
			return nil, err
		}
	}
}

// request streams one reply, and hands each call to the dispatcher as it commits.
func (t *Turn) request(model model, calls *dispatcher, attempt int) (*reply, error) {
	s, to := t.s, model.endpoint
	reply := &reply{turn: t, dispatcher: calls, began: time.Now()}
	if err := t.ctx.Err(); err != nil {
		return reply, err
	}
	s.emit(event.RequestBegin{
		Provider: to.Provider, Dialect: to.Dialect, Model: to.Model,
		Effort: to.Effort, Flavor: to.Flavor, MaxOutput: to.MaxOutput, Attempt: attempt,
	})
	s.save()

	err := error(&llm.Error{Code: llm.Malformed, Message: "The provider's reply stopped short.", Retryable: true})
	for chunk, failed := range model.dialect.Stream(t.ctx, to, s.conversation(model)) {
		if failed != nil {
			err = failed
			break
		}
		if chunk.Kind == llm.Finish {
			reply.complete(chunk.Finish, t.usage(model, chunk.Usage, reply.size))
			err = nil
			continue // the dialect tidies up, so that the connection can be used again
		}
		s.options.Subscriber.Wait(t.ctx)
		reply.take(chunk)
	}
	if err != nil {
		reply.abandon()
	}
	return reply, err
}

// conversation is the request for the history as it stands.
func (s *Session) conversation(model model) llm.Request {
	request := read(s, func() llm.Request { return s.history.Request(model.author()) })
	request.CacheKey = s.id
	return request
}

// usage completes the provider's count, or stands in for a missing one.
func (t *Turn) usage(model model, counted *event.Usage, replySize int) event.Usage {
	s := t.s
	model.listing.await(t.ctx)
	usage := read(s, func() event.Usage {
		if counted != nil && counted.Input > 0 {
			return *counted
		}
		return event.Usage{Input: s.history.Tokens(), Output: s.history.Estimate(replySize), Estimated: true}
	})
	usage.Window = s.window(model)
	return usage
}

package scope

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
)

// asks puts one question at a time to the user.
type asks struct {
	one      *semaphore.Weighted // held by whoever is asking
	open     sync.Map            // from an ask's id to its openAsk
	declined atomic.Value        // the hash of the project's request for trust, if the user refused it
}

// An openAsk is a question, and where its answer is awaited.
type openAsk struct {
	question event.AskOpened
	answered chan event.Answer
}

// OpenAsk returns an ask, if it is open.
func (s *Scope) OpenAsk(askID string) (event.AskOpened, bool) {
	found, _ := s.asks.open.Load(askID)
	waiting, open := found.(openAsk)
	return waiting.question, open
}

// Answer answers an ask, and reports whether it was open.
func (s *Scope) Answer(askID string, answer event.Answer) bool {
	waiting, open := s.asks.open.LoadAndDelete(askID)
	if open {
		waiting.(openAsk).answered <- answer
	}
	return open
}

// ask waits for the user. It returns the zero option if the context ends, or for
// an answer that names none. The caller holds asks.one.
func (s *Scope) ask(ctx context.Context, session *ledger.Ledger, question event.AskOpened) (chosen event.Option) {
	question.AskID = session.NewID("a")
	if session != s.root {
		question.AskID = session.ID() + ":" + question.AskID
	}
	waiting := make(chan event.Answer, 1)
	s.asks.open.Store(question.AskID, openAsk{question, waiting})
	defer s.asks.open.Delete(question.AskID)

	session.Emit(question)
	_ = session.Save()
	select {
	case answer := <-waiting:
		chosen, _ = question.Chosen(answer)
	case <-ctx.Done():
	}
	session.Emit(event.AskClosed{AskID: question.AskID, Answer: chosen.Kind, OptionID: chosen.ID})
	return chosen
}

func allows(chosen event.Option) bool {
	return chosen.Kind == event.AllowOnce || chosen.Kind == event.AllowAlways
}

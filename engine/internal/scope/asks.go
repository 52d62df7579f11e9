package scope

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
)

// asks puts one question at a time to the user.
type asks struct {
	one      *semaphore.Weighted // held by whoever is asking
	open     sync.Map            // from an ask's id to the chan event.Answer that awaits it
	declined atomic.Value        // the hash of the project's request for trust, if the user refused it
}

// Answer answers an ask, and reports whether it was open.
func (s *Scope) Answer(askID string, answer event.Answer) bool {
	waiting, open := s.asks.open.LoadAndDelete(askID)
	if open {
		waiting.(chan event.Answer) <- answer
	}
	return open
}

// ask waits for the user. It returns no answer if the context ends, or for
// anything but one of the options. The caller holds asks.one.
func (s *Scope) ask(ctx context.Context, session *ledger.Ledger, question event.AskOpened) (answer event.Answer) {
	question.AskID = session.NewID("a")
	if session != s.root {
		question.AskID = session.ID() + ":" + question.AskID
	}
	waiting := make(chan event.Answer, 1)
	s.asks.open.Store(question.AskID, waiting)
	defer s.asks.open.Delete(question.AskID)

	session.Emit(question)
	_ = session.Save()
	select {
	case answer = <-waiting:
	case <-ctx.Done():
	}
	if !slices.ContainsFunc(question.Options, func(o event.Option) bool { return o.Kind == answer }) {
		answer = ""
	}
	session.Emit(event.AskClosed{AskID: question.AskID, Answer: answer})
	return answer
}

func allows(answer event.Answer) bool {
	return answer == event.AllowOnce || answer == event.AllowAlways
}

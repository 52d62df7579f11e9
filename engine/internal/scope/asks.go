package scope

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/tools"
)

// asks puts one question at a time to the user.
type asks struct {
	one      *semaphore.Weighted // held by whoever is asking
	open     sync.Map            // from an ask's id to its openAsk
	forms    atomic.Bool         // the host can show them
	declined atomic.Value        // the hash of the project's request for trust, if the user refused it
	trusted  sync.Map            // from what else the user was asked to trust to whether they did
}

// An openAsk is a question, and where its answer is awaited.
type openAsk struct {
	question event.AskOpened
	answered chan tools.Reply
}

// OpenAsk returns an ask, if it is open.
func (s *Scope) OpenAsk(askID string) (event.AskOpened, bool) {
	found, _ := s.asks.open.Load(askID)
	waiting, open := found.(openAsk)
	return waiting.question, open
}

// Answer answers an ask, and reports whether it was open.
func (s *Scope) Answer(askID string, answer event.Answer) bool {
	question, open := s.OpenAsk(askID)
	chosen, _ := question.Chosen(answer)
	return open && s.reply(askID, tools.Reply{Option: chosen})
}

func (s *Scope) reply(askID string, reply tools.Reply) bool {
	waiting, open := s.asks.open.LoadAndDelete(askID)
	if open {
		waiting.(openAsk).answered <- reply
	}
	return open
}

// ask waits for the user. It returns the zero option if the context ends, or for
// an answer that names none. The caller holds asks.one.
func (s *Scope) ask(ctx context.Context, session *ledger.Ledger, question event.AskOpened) event.Option {
	return s.await(ctx, session, question).Option
}

// await is ask with a form's values too.
func (s *Scope) await(ctx context.Context, session *ledger.Ledger, question event.AskOpened) (reply tools.Reply) {
	question.AskID = session.NewID("a")
	if session != s.root {
		question.AskID = session.ID() + ":" + question.AskID
	}
	waiting := make(chan tools.Reply, 1)
	s.asks.open.Store(question.AskID, openAsk{question, waiting})
	defer s.asks.open.Delete(question.AskID)

	s.root.Emit(s.waitingFor(question, session))
	defer s.root.Emit(event.Waiting{Ended: true})
	session.Emit(question)
	_ = session.Save()
	s.notify(session, question)
	select {
	case reply = <-waiting:
	case <-ctx.Done():
	}
	session.Emit(event.AskClosed{AskID: question.AskID, Answer: reply.Option.Kind, OptionID: reply.Option.ID})
	return reply
}

func (s *Scope) waitingFor(question event.AskOpened, session *ledger.Ledger) event.Waiting {
	waiting := event.Waiting{Title: s.Redact(cmp.Or(question.Title, question.Name)), ToolCallID: question.ToolCallID}
	if session != s.root {
		waiting.ChildID = session.ID()
	}
	return waiting
}

func allows(chosen event.Option) bool {
	return chosen.Kind == event.AllowOnce || chosen.Kind == event.AllowAlways
}

// notify runs the hooks that call the user to an ask.
func (s *Scope) notify(session *ledger.Ledger, question event.AskOpened) {
	switch hooks := s.Latest().Hooks(session); {
	case s.Unattended:
	case question.Fields != nil:
		hooks.Notify("elicitation_dialog", "sluice has a question for you")
	default:
		hooks.Notify("permission_prompt", "sluice needs your permission")
	}
}

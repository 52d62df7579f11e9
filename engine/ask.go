package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"sluice/engine/event"
	"sluice/tools"
)

// asks lets a family put one question at a time to the user.
type asks struct {
	turn     tools.Lock
	open     sync.Map     // from an ask's id to the chan event.Answer that awaits it
	declined atomic.Value // the hash of the project's request for trust, if the user refused it
}

// Answer answers an ask of this session or of a subagent of its, and reports
// whether that ask was open. Anything but one of its options is a refusal.
func (s *Session) Answer(askID string, answer event.Answer) bool {
	waiting, open := s.family.asks.open.LoadAndDelete(askID)
	if open {
		waiting.(chan event.Answer) <- answer
	}
	return open
}

// ask waits for the user. It returns no answer if the turn is cancelled.
// The caller holds the family's turn to ask.
func (t *Turn) ask(question event.AskOpened) (answer event.Answer) {
	s, asks := t.s, &t.s.family.asks
	question.AskID = t.newID("a")
	if s.parent != nil {
		question.AskID = s.id + ":" + question.AskID
	}
	waiting := make(chan event.Answer, 1)
	asks.open.Store(question.AskID, waiting)
	defer asks.open.Delete(question.AskID)

	s.emit(question)
	s.save()
	select {
	case answer = <-waiting:
	case <-t.ctx.Done():
	}
	if !slices.ContainsFunc(question.Options, func(o event.Option) bool { return o.Kind == answer }) {
		answer = ""
	}
	s.emit(event.AskClosed{AskID: question.AskID, Answer: answer})
	return answer
}

func (h host) Ask(ctx context.Context, call tools.Call, verdict tools.Verdict, changes []event.Change) bool {
	f := h.s.family
	waited := !f.asks.turn.TryAcquire()
	if waited && !f.asks.turn.Acquire(ctx) {
		return false
	}
	defer f.asks.turn.Release()

	// While this call waited its turn, an "always" or a change of mode may have settled it.
	if waited {
		now := h.Rules(call)
		if now.Ruling == tools.Deny || now.Ruling == tools.Allow && verdict.Ruling == tools.Unsure && now.Sandboxed == verdict.Sandboxed {
			return now.Ruling == tools.Allow
		}
	}
	question := event.AskOpened{
		ToolCallID: call.ID, Name: call.Name, Arguments: string(call.Arguments), Reason: verdict.Reason, Changes: changes,
		Options: []event.Option{{Kind: event.AllowOnce, Label: "Allow"}, {Kind: event.RejectOnce, Label: "Deny"}},
	}
	if len(verdict.Always) > 0 {
		always := event.Option{Kind: event.AllowAlways, Label: "Always allow " + strings.Join(verdict.Always, ", ") + " in this project"}
		question.Options = slices.Insert(question.Options, 1, always)
	}
	for _, need := range call.Needs {
		if (need.Kind == tools.Read || need.Kind == tools.Write) && !slices.Contains(question.Paths, need.Target) {
			question.Paths = append(question.Paths, need.Target)
		}
	}
	answer := h.ask(question)
	if answer == event.AllowAlways {
		if err := f.live.Grant(verdict.Always); err != nil {
			f.warn("The permission could not be remembered", err.Error())
		}
	}
	return answer == event.AllowOnce || answer == event.AllowAlways
}

// askTrust asks, once, whether the project's own hooks, servers and allow rules
// may take effect. It runs before each call as well as each turn: a change of
// branch can void a consent, and the project's guards must not lapse unnoticed.
func (t *Turn) askTrust() {
	f := t.s.family
	if consent := f.settings().Untrusted; consent == nil || consent.Hash == f.asks.declined.Load() || t.ctx.Err() != nil || !f.asks.turn.Acquire(t.ctx) {
		return
	}
	defer f.asks.turn.Release()
	consent := f.reload().Untrusted // an ask ahead of this one may have settled it
	if consent == nil || consent.Hash == f.asks.declined.Load() {
		return
	}

	answer := t.ask(event.AskOpened{
		Title:  "Trust this project?",
		Reason: "Its own files ask for the following, which can run programs and remove prompts:\n" + strings.Join(consent.Items, "\n"),
		Options: []event.Option{
			{Kind: event.AllowOnce, Label: "Trust in this session"},
			{Kind: event.AllowAlways, Label: "Trust until these change"},
			{Kind: event.RejectOnce, Label: "Go on without them"},
		},
	})
	if answer == event.AllowAlways {
		if err := f.live.Trust(consent.Hash); err != nil {
			f.warn("The trust could not be remembered", err.Error())
		}
	}
	if answer == event.AllowOnce || answer == event.AllowAlways {
		f.live.TrustForNow(consent.Hash)
		f.refresh()
	} else if t.ctx.Err() == nil {
		f.asks.declined.Store(consent.Hash)
	}
}

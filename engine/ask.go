package engine

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/tools"
)

// asks lets a family put one question at a time to the user.
type asks struct {
	floor    *semaphore.Weighted // held by whoever is asking
	open     sync.Map            // from an ask's id to the chan event.Answer that awaits it
	declined atomic.Value        // the hash of the project's request for trust, if the user refused it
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
// The caller has the floor.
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

// askAbout reports whether the user allows a call, and remembers an "always". The caller has the floor.
func (t *Turn) askAbout(call tools.Call, verdict tools.Verdict, changes []event.Change) bool {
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
	answer := t.ask(question)
	if f := t.s.family; answer == event.AllowAlways {
		if err := f.live.Grant(verdict.Always); err != nil {
			f.warn("The permission could not be remembered", err.Error())
		}
	}
	return answer == event.AllowOnce || answer == event.AllowAlways
}

// undecided reports whether the project asks for a trust that the user has neither given nor refused.
func (a *asks) undecided(consent *config.Consent) bool {
	return consent != nil && consent.Hash != a.declined.Load()
}

// askTrust asks, once, whether the project's own hooks, servers and allow rules
// may take effect. It runs before each call as well as each turn: a change of
// branch can void a consent, and the project's guards must not lapse unnoticed.
func (t *Turn) askTrust() {
	f := t.s.family
	if !f.asks.undecided(f.settings().Untrusted) || f.asks.floor.Acquire(t.ctx, 1) != nil {
		return
	}
	defer f.asks.floor.Release(1)
	consent := f.reload().Untrusted // an ask ahead of this one may have settled it
	if !f.asks.undecided(consent) {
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

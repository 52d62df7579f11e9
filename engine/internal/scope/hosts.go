package scope

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/tools"
)

// hostAsks keeps the asks about hosts inside turns, where editors expect an ask, though a job may connect at any time.
type hostAsks struct {
	allowed sync.Map // the hosts that the user has allowed for this session

	mu     sync.Mutex
	turn   context.Context // nil between turns
	begins chan struct{}   // closed when the next does
	open   sync.WaitGroup  // the asks that this turn must wait for
}

// AdmitHostAsks lets commands ask about hosts during a turn of the root session. The
// turn calls end before it ends, which waits for their answers unless it is cancelled.
func (s *Scope) AdmitHostAsks(turn context.Context) (end func()) {
	h := &s.confinement.hosts
	h.set(turn)
	return func() {
		h.set(nil) //nolint:staticcheck // there is no turn
		h.open.Wait()
	}
}

func (h *hostAsks) set(turn context.Context) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.turn = turn; h.begins != nil {
		close(h.begins)
		h.begins = nil
	}
}

// join returns the running turn, which then waits for open.Done. With none, it returns what to wait for.
func (h *hostAsks) join() (turn context.Context, begins <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.turn != nil {
		h.open.Add(1)
		return h.turn, nil
	}
	if h.begins == nil {
		h.begins = make(chan struct{})
	}
	return nil, h.begins
}

var errNoAnswer = errors.New("the question to the user was withdrawn, or nobody was there to answer it")

// allowHost returns nil if a sandboxed command may connect to a host, and otherwise why not.
func (s *Scope) allowHost(ctx context.Context, host, command string) error {
	for {
		if verdict, settled := s.judgeHost(host); settled {
			return refusalIn(verdict)
		}
		turn, begins := s.confinement.hosts.join()
		if turn != nil {
			defer s.confinement.hosts.open.Done()
			ctx, withdraw := context.WithCancel(ctx)
			defer withdraw()
			defer context.AfterFunc(turn, withdraw)()
			return s.askHost(ctx, host, command)
		}
		s.warnOnce("A background command is waiting to connect to "+host, "You will be asked about it after your next message.")
		select {
		case <-begins:
		case <-ctx.Done():
			return errNoAnswer
		}
	}
}

// judgeHost also says whether the rules or an earlier answer leave nothing to ask.
func (s *Scope) judgeHost(host string) (verdict tools.Verdict, settled bool) {
	now := s.Snapshot()
	verdict = now.Policy().JudgeHost(host, now.Settings.Hosts)
	_, allowed := s.confinement.hosts.allowed.Load(host)
	return verdict, verdict.Ruling == tools.Allow || verdict.Ruling == tools.Deny || verdict.Ruling == tools.Unsure && allowed
}

func refusalIn(verdict tools.Verdict) error {
	if verdict.Ruling == tools.Deny {
		return errors.New(verdict.Detail)
	}
	return nil
}

func (s *Scope) askHost(ctx context.Context, host, command string) error {
	if s.asks.one.Acquire(ctx, 1) != nil {
		return errNoAnswer
	}
	defer s.asks.one.Release(1)
	verdict, settled := s.judgeHost(host) // an ask ahead of this one may have settled it
	if settled {
		return refusalIn(verdict)
	}
	switch s.ask(ctx, s.root, hostAsk(host, command, verdict)).Kind {
	case event.AllowAlways:
		err := s.live.Grant(verdict.Always)
		if err == nil {
			return nil // by the rule alone, so that taking the rule back is enough
		}
		s.Warn("The permission could not be remembered", err.Error())
		fallthrough
	case event.AllowOnce:
		s.confinement.hosts.allowed.Store(host, true)
		return nil
	case event.RejectOnce:
		return errors.New("it was not allowed when the user was asked")
	}
	return errNoAnswer
}

// maxQuoted is how many characters of a command an ask about a host shows.
const maxQuoted = 300

func hostAsk(host, command string, verdict tools.Verdict) event.AskOpened {
	question := event.AskOpened{
		Title:   fmt.Sprintf("Connect to %s?", host),
		Reason:  strings.TrimSpace(verdict.Reason + " This sandboxed command wants to connect to " + host + ", and could send it what it can read:\n" + snippet.Ends(command, maxQuoted)),
		Options: []event.Option{{Kind: event.AllowOnce, Label: "Allow for this command"}, {Kind: event.RejectOnce, Label: "Deny"}},
	}
	if len(verdict.Always) > 0 {
		question.Options[0].Label = "Allow in this session"
		question.Options = slices.Insert(question.Options, 1, event.Option{Kind: event.AllowAlways, Label: "Always allow " + host + " in this project"})
	}
	return question
}

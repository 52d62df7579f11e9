package scope

import (
	"context"
	"errors"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/tools"
)

var errNoSuchForm = errors.New("no form with that id is open")

// OfferForms says whether the host can show a form.
func (s *Scope) OfferForms(offered bool) { s.asks.forms.Store(offered) }

// AskQuestion puts a running call's own question to the user. No rule or mode has a say in it.
func (s *Scope) AskQuestion(ctx context.Context, session *ledger.Ledger, call tools.Call, question tools.Question) (tools.Reply, error) {
	ask := event.AskOpened{
		ToolCallID: call.ID, Name: call.Name, Arguments: string(call.Arguments),
		Reason: question.Text, Options: question.Options, Fields: question.Fields, URL: question.URL,
	}
	switch isForm := len(ask.Fields) > 0; {
	case s.Unattended:
		return tools.Reply{}, tools.ErrUnattended
	case isForm && !s.asks.forms.Load():
		return tools.Reply{}, tools.ErrNoForms
	case ask.URL != "" && !s.Links:
		return tools.Reply{}, errors.New("the user's editor cannot open a link")
	case isForm: // with no option that allows, a host that approves everything cannot answer for the user
		ask.Options = []event.Option{{Kind: event.RejectOnce, Label: "Skip"}}
	}
	if err := s.asks.one.Acquire(ctx, 1); err != nil {
		return tools.Reply{}, err
	}
	defer s.asks.one.Release(1)
	reply := s.await(ctx, session, ask)
	return reply, ctx.Err()
}

// Submit answers a form. If the values do not fit it, it stays open.
func (s *Scope) Submit(askID string, values event.Values) error {
	ask, _ := s.OpenAsk(askID)
	if len(ask.Fields) == 0 {
		return errNoSuchForm
	}
	if err := values.Check(ask.Fields); err != nil {
		return err
	}
	if !s.reply(askID, tools.Reply{Option: event.Option{Kind: event.AllowOnce}, Values: values}) {
		return errNoSuchForm
	}
	return nil
}

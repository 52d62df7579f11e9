package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/tools"
)

// An exchange asks a server for something, and renders the answer.
type exchange func(context.Context, *sdk.ClientSession) (tools.Output, error)

// request runs an exchange, and starts the server again if it must. Ask, if set, takes the server's questions meanwhile.
func (m *member) request(ctx context.Context, ask askFunc, do exchange) (tools.Output, error) {
	timeout := m.pool.callTimeout
	timed, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	clock := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("it did not answer within %v", timeout)) })
	defer clock.Stop()
	patiently := func(ctx context.Context, question tools.Question) (tools.Reply, error) {
		if ask == nil {
			return tools.Reply{}, tools.ErrUnattended
		}
		clock.Stop() // the user's time is not the server's
		defer clock.Reset(timeout)
		return ask(ctx, question)
	}

	out, err := m.attempt(timed, patiently, do)
	if errors.Is(err, errForgotten) { // it ran nothing, so trying again is safe
		out, err = m.attempt(timed, patiently, do)
	}
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return tools.Output{}, ctx.Err()
	}
	return tools.Output{}, fmt.Errorf("MCP server %q: %s", m.server.Name, m.redact(err.Error()))
}

func (m *member) attempt(ctx context.Context, ask askFunc, do exchange) (tools.Output, error) {
	l, err := m.connected(ctx)
	if err != nil {
		return tools.Output{}, err
	}
	// Closing a session waits for its calls, so they must end with the link.
	var answer receipt
	linked, cancel := context.WithCancel(context.WithValue(ctx, receiptKey{}, &answer))
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()

	linked, leave := l.callers.enter(linked, ask)
	out, err := m.visitingPages(linked, l, do)
	unasked := leave()
	switch {
	case err == nil:
		out.Text += unasked
		return out, nil
	case ctx.Err() != nil:
		return out, context.Cause(ctx)
	case answer.gone.Load():
		l.cancel(errForgotten)
		return out, errForgotten
	case answer.unsigned.Load():
		<-l.ended
		return out, l.err
	case errors.Is(err, errHungUp), errors.Is(err, errTooLarge), errors.Is(err, sdk.ErrConnectionClosed):
		l.cancel(err)
	case l.life.Err() == nil:
		return out, fmt.Errorf("%w%s", err, unasked)
	}
	select {
	case <-l.ended:
		return out, fmt.Errorf("the call may or may not have run, as %w", l.err)
	case <-ctx.Done():
		return out, context.Cause(ctx)
	}
}

package acp

import (
	"context"
	"errors"
	"log/slog"
	"strconv"

	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
	"sluice/acp/wire"
	"sluice/engine/event"
)

// An ask is a permission request and the goroutine that awaits its answer.
type ask struct {
	call      *jsonrpc.Call
	withdraw  context.CancelFunc
	withdrawn chan bool // says, once the waiting is over, whether withdraw ended it
}

// openAsk puts a question to the editor. An error, or any outcome but a selection, is a refusal.
func (t *thread) openAsk(id string, request wire.PermissionRequest) {
	call, err := t.conn.Send("session/request_permission", request)
	if err != nil {
		slog.Error("the permission request could not be sent", "cause", err)
		t.session.Answer(id, "")
		return
	}
	ctx, withdraw := context.WithCancel(context.Background())
	withdrawn := make(chan bool, 1)
	t.ask = &ask{call, withdraw, withdrawn}
	go func() {
		var result methods.PermissionResult
		err := call.Wait(ctx, &result)
		withdrawn <- err != nil && ctx.Err() != nil
		switch {
		case err == nil && result.Outcome.Outcome == "selected":
			t.session.Answer(id, event.Answer(result.Outcome.OptionID))
		case !errors.Is(err, jsonrpc.ErrHungUp): // after a hang-up the turn is about to be cancelled
			t.session.Answer(id, "")
		}
	}()
}

// closeAsk withdraws the permission request if the editor has not answered it.
func (t *thread) closeAsk() {
	if t.ask == nil {
		return
	}
	t.ask.withdraw()
	if <-t.ask.withdrawn {
		t.flush()
		// It fails only on a closed connection, where there is no request left to withdraw.
		_ = t.conn.Notify("$/cancel_request", methods.CancelRequestParams{RequestID: strconv.AppendUint(nil, t.ask.call.ID, 10)})
	}
	t.ask = nil
}

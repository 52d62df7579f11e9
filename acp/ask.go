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
func (f *forwarder) openAsk(id string, request wire.PermissionRequest) {
	call, err := f.conn.Send("session/request_permission", request)
	if err != nil {
		slog.Error("the permission request could not be sent", "cause", err)
		f.session.Answer(id, "")
		return
	}
	ctx, withdraw := context.WithCancel(context.Background())
	withdrawn := make(chan bool, 1)
	f.ask = &ask{call, withdraw, withdrawn}
	go func() {
		var result methods.PermissionResult
		err := call.Wait(ctx, &result)
		withdrawn <- err != nil && ctx.Err() != nil
		switch {
		case err == nil && result.Outcome.Outcome == "selected":
			f.session.Answer(id, event.Answer(result.Outcome.OptionID))
		case !errors.Is(err, jsonrpc.ErrHungUp): // after a hang-up the turn is about to be cancelled
			f.session.Answer(id, "")
		}
	}()
}

// closeAsk withdraws the permission request if the editor has not answered it.
func (f *forwarder) closeAsk() {
	if f.ask == nil {
		return
	}
	f.ask.withdraw()
	if <-f.ask.withdrawn {
		f.flush()
		// It fails only on a closed connection, where there is no request left to withdraw.
		_ = f.conn.Notify("$/cancel_request", methods.CancelRequestParams{RequestID: strconv.AppendUint(nil, f.ask.call.ID, 10)})
	}
	f.ask = nil
}

package acp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"

	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
	"sluice/engine/event"
	"sluice/mapping"
)

// An ask is a request to the editor and the goroutine that awaits its answer.
type ask struct {
	call      *jsonrpc.Call
	withdraw  context.CancelFunc
	withdrawn chan bool // says, once the waiting is over, whether withdraw ended it
}

// openAsk puts a question to the editor, as a link, a form or a permission request.
func (f *forwarder) openAsk(e event.Event, question event.AskOpened) {
	id := question.AskID
	if question.URL != "" {
		link := methods.LinkParams{SessionID: e.SessionID, ToolCallID: f.mapper.Form(e).ToolCallID, Mode: "url", ElicitationID: fmt.Sprint(e.SessionID, "-", e.Seq), Message: question.Reason, URL: question.URL}
		f.links = append(f.links, link.ElicitationID)
		send(f, id, "elicitation/create", link, func(result methods.FormResult) bool {
			return result.Action == "accept" && f.session.Answer(id, event.AllowOnce)
		})
		return
	}
	if len(question.Fields) == 0 {
		send(f, id, "session/request_permission", f.mapper.Permission(e), func(result methods.PermissionResult) bool {
			return result.Outcome.Outcome == "selected" && f.session.Answer(id, event.Answer(result.Outcome.OptionID))
		})
		return
	}
	send(f, id, "elicitation/create", f.mapper.Form(e), func(result methods.FormResult) bool {
		if result.Action != "accept" {
			return false
		}
		err := f.session.Submit(id, mapping.FormValues(question.Fields, func(property string) []string { return result.Content[property] }))
		if err != nil {
			slog.Warn("the editor's answer to a form was not taken", "cause", err)
		}
		return err == nil
	})
}

// send makes an ask's request, and hands its result to answer. An error, or a result that answer does not take, is a refusal.
func send[Result any](f *forwarder, id, method string, params any, answer func(Result) bool) {
	call, err := f.conn.Send(method, params)
	if err != nil {
		slog.Error("the ask could not be sent", "method", method, "cause", err)
		f.session.Answer(id, "")
		return
	}
	ctx, withdraw := context.WithCancel(context.Background())
	withdrawn := make(chan bool, 1)
	f.ask = &ask{call, withdraw, withdrawn}
	go func() {
		var result Result
		err := call.Wait(ctx, &result)
		withdrawn <- err != nil && ctx.Err() != nil
		switch {
		case err == nil && answer(result):
		case !errors.Is(err, jsonrpc.ErrHungUp): // after a hang-up the turn is about to be cancelled
			f.session.Answer(id, "")
		}
	}()
}

// closeAsk withdraws the request if the editor has not answered it.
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

// closeLinks tells the editor that nothing waits any longer on the pages that it was asked to open.
func (f *forwarder) closeLinks() {
	for _, id := range f.links {
		_ = f.conn.Notify("elicitation/complete", methods.LinkDoneParams{ElicitationID: id}) // it fails only on a closed connection
	}
	f.links = nil
}

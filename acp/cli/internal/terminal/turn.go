// Package terminal runs one turn for a person at a terminal, or for a script.
//
// It is a host like any other: it starts the agent and speaks to it over the
// wire of `sluice engine`, here a pair of pipes within the process.
package terminal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"

	"golang.org/x/term"

	"sluice/acp"
	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
	"sluice/acp/wire"
	"sluice/engine/config"
	"sluice/engine/event"
)

// A Turn is a prompt to run.
type Turn struct {
	Source      config.Source
	Cwd, Prompt string
	// SessionID, if set, is the session to go on with.
	SessionID string
	// JSON prints the events in place of readable text.
	JSON bool
	// AllowAll answers yes to each ask, and says so.
	AllowAll       bool
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run returns why the turn ended. When the context ends, the turn is cancelled.
func (t Turn) Run(ctx context.Context) (reason event.Reason, err error) {
	agentIn, requests := io.Pipe()
	replies, agentOut := io.Pipe()
	conn := jsonrpc.New(replies, requests)
	defer conn.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var running sync.WaitGroup
	running.Go(func() {
		defer agentOut.Close()
		acp.Serve(context.WithoutCancel(ctx), acp.Config{Source: t.Source, Stream: acp.Events, Unattended: !Is(t.Stdin)}, agentIn, agentOut)
	})
	running.Go(func() {
		defer requests.Close()
		err = t.prompt(ctx, conn)
	})

	view := newView(t.Stdout, t.Stderr)
	var question event.AskOpened
	var unwritten error
	for request := range conn.Requests() {
		var e event.Event
		var answer any
		switch request.Method {
		case "session/request_permission":
			answer = methods.PermissionResult{Outcome: methods.PermissionOutcome{Outcome: "selected", OptionID: string(t.answer(ctx, view, question))}}
		case "elicitation/create":
			answer = t.fill(ctx, view, question)
		}
		// After Ctrl-C the cancel withdraws the ask. A refusal could overtake it, and send the model on.
		if answer != nil && ctx.Err() == nil {
			request.Reply(answer, nil)
		}
		if request.Method != "session/event" || json.Unmarshal(request.Params, &e) != nil {
			continue
		}
		switch p := e.Payload.(type) {
		case event.AskOpened:
			question = p
		case event.TurnEnd: // it tells a blocked turn from a finished one, as the response does not
			reason = p.Reason
		}
		if unwritten = cmp.Or(unwritten, t.show(view, e)); unwritten != nil {
			stop()
		}
	}
	running.Wait()
	if unwritten != nil && !errors.Is(unwritten, syscall.EPIPE) { // a reader that has gone, like head, has all that it wants
		return reason, fmt.Errorf("the output is not whole: %w", unwritten)
	}
	return reason, err
}

func (t Turn) show(view *view, e event.Event) error {
	if !t.JSON {
		view.show(e)
		return view.stdout.err
	}
	view.note(e)
	line, err := e.MarshalJSON()
	if err == nil {
		_, err = t.Stdout.Write(append(line, '\n'))
	}
	return err
}

// prompt is the host's side of the protocol.
func (t Turn) prompt(ctx context.Context, conn *jsonrpc.Conn) error {
	hello := methods.InitializeParams{ProtocolVersion: methods.Version}
	hello.ClientCapabilities.Elicitation.Form = methods.Offer(Is(t.Stdin))
	if err := conn.Call(ctx, "initialize", hello, nil); err != nil {
		return err
	}
	session, method := methods.SessionParams{SessionID: t.SessionID}, "session/resume"
	if t.SessionID == "" {
		method = "session/new"
	}
	if err := conn.Call(ctx, method, methods.OpenParams{SessionID: t.SessionID, Cwd: t.Cwd}, &session); err != nil {
		return err
	}
	if err := t.pick(ctx, conn, session.SessionID); err != nil {
		return err
	}
	call, err := conn.Send("session/prompt", methods.PromptParams{SessionID: session.SessionID, Prompt: []wire.ContentBlock{{Type: "text", Text: t.Prompt}}})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Notify("session/cancel", session) })() // if it fails, the turn is over
	return call.Wait(context.WithoutCancel(ctx), nil)
}

// pick makes the flags the session's own choices, so that they hold when it is continued.
func (t Turn) pick(ctx context.Context, conn *jsonrpc.Conn, sessionID string) error {
	settings, err := t.Source.Open(t.Cwd).Load()
	if err != nil {
		return err
	}
	for _, option := range []struct{ flag, id, value string }{
		{t.Source.Mode, "mode", string(settings.Mode)}, {t.Source.Model, "model", settings.Model}, {t.Source.Effort, "effort", settings.Effort},
	} {
		if option.flag == "" {
			continue
		}
		if err := conn.Call(ctx, "session/set_config_option", methods.SetOptionParams{SessionID: sessionID, ConfigID: option.id, Value: option.value}, nil); err != nil {
			return err
		}
	}
	return nil
}

// Is reports whether a stream is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Interruptible returns read's result, or the context's error if that comes first.
// A read of stdin cannot be interrupted, so it is then left to end with the process.
func Interruptible[T any](ctx context.Context, read func() (T, error)) (zero T, _ error) {
	if err := ctx.Err(); err != nil {
		return zero, err
	}
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

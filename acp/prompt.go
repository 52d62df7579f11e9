package acp

import (
	"errors"

	"github.com/tidwall/gjson"

	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
	"sluice/engine"
	"sluice/engine/event"
	"sluice/engine/event/rawjson"
	"sluice/engine/llm"
)

func (s *server) prompt(r *jsonrpc.Request, params methods.PromptParams) (any, error) {
	f, content, err := s.input(params)
	if err != nil {
		return nil, err
	}
	return answeredLater{}, f.prompt(r, content)
}

func (s *server) steer(_ *jsonrpc.Request, params methods.PromptParams) (any, error) {
	f, content, err := s.input(params)
	if err != nil {
		return nil, err
	}
	whenIdle := params.Meta.Steering.IdleBehavior
	if whenIdle != "" && whenIdle != "promptRequired" {
		return nil, jsonrpc.Errorf(jsonrpc.InvalidParams, `the only idleBehavior is "promptRequired", not %.100q`, whenIdle)
	}
	switch err := f.session.Steer(content); {
	case !errors.Is(err, engine.ErrIdle):
		return methods.SteeringResult{Outcome: "injected"}, err
	case whenIdle != "":
		return methods.SteeringResult{Outcome: "promptRequired", Reason: "noRunningTurn"}, nil
	}
	return methods.SteeringResult{Outcome: "startedNewTurn"}, f.prompt(nil, content)
}

func (s *server) cancel(_ *jsonrpc.Request, params methods.SessionParams) (any, error) {
	f, err := s.forwarder(params.SessionID)
	if err == nil {
		f.session.Cancel()
	}
	return methods.Empty{}, err
}

// cancelRequest withdraws a prompt. Any other request runs to its end.
func (s *server) cancelRequest(_ *jsonrpc.Request, params methods.CancelRequestParams) (any, error) {
	id := string(params.RequestID)
	if text := gjson.Parse(id); text.Type == gjson.String { // a string can be escaped in many ways, and a request's id is in this one
		id = string(rawjson.AppendString(nil, text.Str))
	}
	s.inEveryLane(func(session string) {
		if f, err := s.forwarder(session); err == nil {
			f.cancelPrompt(id)
		}
	})
	return methods.Empty{}, nil
}

// promptResponse is a turn's end as ACP has it.
func promptResponse(end event.TurnEnd) (methods.PromptResult, error) {
	switch {
	case end.Failure != nil && end.Failure.Code == string(llm.Authentication):
		return methods.PromptResult{}, jsonrpc.Errorf(methods.AuthRequired, "%s", end.Failure.Message)
	case end.Failure != nil:
		return methods.PromptResult{}, errors.New(end.Failure.Message)
	case end.Reason == event.Blocked:
		// As a refusal, the editor would remove the hook's reason along with the prompt.
		return methods.PromptResult{StopReason: string(event.EndTurn)}, nil
	}
	return methods.PromptResult{StopReason: string(end.Reason)}, nil
}

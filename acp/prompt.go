package acp

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
	"sluice/acp/wire"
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

func (s *server) input(params methods.PromptParams) (*forwarder, []event.Part, error) {
	f, err := s.forwarder(params.SessionID)
	if err != nil {
		return nil, nil, err
	}
	content := make([]event.Part, len(params.Prompt))
	for i, block := range params.Prompt {
		if content[i], err = partOf(block); err != nil {
			return nil, nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "block %d of the prompt: %v", i+1, err)
		}
		if f.client.unescapedURIs {
			content[i].URI = escapeFileURI(content[i].URI)
		}
	}
	if !slices.ContainsFunc(content, func(p event.Part) bool { return p.Kind != event.PartText || strings.TrimSpace(p.Text) != "" }) {
		return nil, nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "the prompt is empty")
	}
	return f, content, nil
}

func partOf(block wire.ContentBlock) (event.Part, error) {
	switch resource := block.Resource; {
	case block.Type == "text":
		return event.Part{Kind: event.PartText, Text: block.Text}, nil
	case block.Type == "image":
		return imagePart(block.Data)
	case block.Type == "resource_link":
		return event.Part{Kind: event.PartLink, URI: block.URI, Name: block.Name}, nil
	case block.Type != "resource" || resource == nil:
		return event.Part{}, errors.New("its type must be text, image, resource or resource_link")
	case resource.Text != nil:
		return event.Part{Kind: event.PartResource, URI: resource.URI, MIME: resource.MimeType, Text: *resource.Text}, nil
	case resource.Blob != nil:
		if image, err := imagePart(*resource.Blob); err == nil {
			return image, nil
		}
	}
	// The model could do nothing with other bytes, but it may with their place.
	return event.Part{Kind: event.PartLink, URI: block.Resource.URI, Name: block.Resource.URI}, nil
}

// escapeFileURI mends a URI that is file:// and a bare path, in which #, ? and % would be misread.
// One that names no file is left as it is, in case the editor has learned to escape.
func escapeFileURI(uri string) string {
	path, isFile := strings.CutPrefix(uri, "file://")
	if !isFile || !filepath.IsAbs(path) {
		return uri
	}
	if _, err := os.Lstat(path); err != nil {
		return uri
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// imagePart goes by the bytes, since a provider refuses an image whose stated type is wrong.
func imagePart(data string) (event.Part, error) {
	image, err := base64.StdEncoding.DecodeString(data)
	if err != nil {
		return event.Part{}, errors.New("the image is not in base64")
	}
	mime := http.DetectContentType(image)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mime) {
		return event.Part{}, errors.New("the image is not a PNG, JPEG, GIF or WebP")
	}
	return event.Part{Kind: event.PartImage, MIME: mime, Data: data}, nil
}

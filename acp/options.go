package acp

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
	"sluice/engine"
	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/tools"
)

// options says, in the engine's terms, how the editor wants a session opened.
func (s *server) options(params methods.OpenParams, subscriber engine.Subscriber) (engine.Options, error) {
	if params.Cwd == "" {
		return engine.Options{}, jsonrpc.Errorf(jsonrpc.InvalidParams, `"cwd" is missing; give the absolute path of a folder`)
	}
	if s.Observe != nil {
		subscriber = observed{subscriber, s.Observe}
	}
	instructions, err := instructionsOf(params.SystemPrompt)
	client := s.client.Load()
	options := engine.Options{
		Cwd: params.Cwd, Directories: params.AdditionalDirectories, Instructions: instructions,
		Editor: s.editor(client), Subscriber: subscriber, Unattended: s.Unattended,
		Forms: bool(client.Elicitation.Form), Links: bool(client.Elicitation.URL),
	}
	for _, server := range params.MCPServers {
		options.Servers = append(options.Servers, config.Server{
			Name: server.Name, Transport: cmp.Or(server.Type, "stdio"), Command: server.Command, Args: server.Args,
			Env: byName(server.Env), URL: server.URL, Headers: byName(server.Headers),
		})
	}
	return options, err
}

func instructionsOf(prompt *methods.SystemPrompt) (string, error) {
	if prompt == nil {
		return "", nil
	}
	var texts []string
	for _, block := range prompt.Content {
		if block.Type != "text" {
			return "", jsonrpc.Errorf(jsonrpc.InvalidParams, "a system prompt holds only text, not %.100q", block.Type)
		}
		texts = append(texts, block.Text)
	}
	if prompt.Mode != "append" {
		return "", jsonrpc.Errorf(jsonrpc.InvalidParams, `the only mode of system prompt is "append", not %.100q`, prompt.Mode)
	}
	return strings.Join(texts, "\n\n"), nil
}

// observed shows each event to an observer on its way to a subscriber.
type observed struct {
	engine.Subscriber
	observe func(event.Event)
}

func (o observed) Push(e event.Event) {
	o.observe(e)
	o.Subscriber.Push(e)
}

func byName(pairs []methods.Pair) map[string]string {
	values := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		values[pair.Name] = pair.Value
	}
	return values
}

// editor gives a session's tools the editor's buffers, as far as it offers them.
func (s *server) editor(client *client) func(sessionID string) tools.Editor {
	return func(sessionID string) (editor tools.Editor) {
		editor.NoReload = client.noReload
		if client.FS.ReadTextFile {
			editor.Read = func(ctx context.Context, path string) (string, error) {
				var file methods.FileResult
				if err := s.conn.Call(ctx, "fs/read_text_file", methods.FileParams{SessionID: sessionID, Path: path}, &file); err != nil {
					return "", err
				}
				if file.Content == nil { // not to be taken for an empty file
					return "", errors.New("the editor's answer has no content")
				}
				return *file.Content, nil
			}
		}
		if client.FS.WriteTextFile {
			editor.Write = func(ctx context.Context, path, content string) error {
				return s.conn.Call(ctx, "fs/write_text_file", methods.FileParams{SessionID: sessionID, Path: path, Content: &content}, nil)
			}
		}
		return editor
	}
}

package acp

import (
	"os"

	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
	"sluice/engine/config"
)

const (
	loginMethod      = "login"
	configuredMethod = "configured"
)

// initialize answers any version with 1, as the protocol asks. It is for the client to give up.
func (s *server) initialize(_ *jsonrpc.Request, params methods.InitializeParams) (any, error) {
	s.client.Store(newClient(params))
	result := methods.InitializeResult{
		ProtocolVersion: methods.Version,
		AgentInfo:       methods.Implementation{Name: "sluice", Version: config.Version},
		AgentCapabilities: methods.AgentCapabilities{
			LoadSession: true,
			Prompt:      methods.PromptCapabilities{Image: true, EmbeddedContext: true},
			MCP:         methods.MCPCapabilities{HTTP: true, SSE: true},
		},
		AuthMethods: authMethods(params.ClientCapabilities),
	}
	result.Meta.Steering.Supported = true
	return result, nil
}

func authMethods(client methods.ClientCapabilities) []methods.AuthMethod {
	login := methods.AuthMethod{ID: loginMethod, Name: "Set up a provider", Description: "Choose a provider and a model, and enter a key, in a terminal"}
	if client.Auth.Terminal {
		login.Type, login.Args = "terminal", []string{"login"}
	}
	if client.Meta.TerminalAuth {
		if self, err := os.Executable(); err == nil {
			login.Meta = &methods.AuthMeta{TerminalAuth: methods.TerminalAuth{Command: self, Args: []string{"login"}, Label: login.Name}}
		}
	}
	if login.Type != "" || login.Meta != nil {
		return []methods.AuthMethod{login}
	}
	return []methods.AuthMethod{{ID: configuredMethod, Name: "Use the configured provider", Description: "Run `sluice login` in a terminal first, or set a provider's key variable"}}
}

// authenticate only checks that a provider is set up. A key never travels over this connection.
func (s *server) authenticate(_ *jsonrpc.Request, params methods.AuthenticateParams) (any, error) {
	if params.MethodID != loginMethod && params.MethodID != configuredMethod {
		return nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "there is no login method %.100q", params.MethodID)
	}
	settings, err := s.Source.Open("").Load()
	if err == nil {
		_, err = settings.Endpoint("")
	}
	return methods.Empty{}, err
}

func (s *server) logout(*jsonrpc.Request, methods.Empty) (any, error) {
	return methods.Empty{}, s.Source.Logout()
}

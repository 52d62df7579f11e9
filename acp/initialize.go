package acp

import (
	"maps"
	"os"
	"strings"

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
		AuthMethods: s.authMethods(params.ClientCapabilities),
	}
	result.Meta.Steering.Supported = true
	return result, nil
}

func (s *server) authMethods(client methods.ClientCapabilities) []methods.AuthMethod {
	login := methods.AuthMethod{ID: loginMethod, Name: "Set up a provider", Description: "Choose a provider and a model, and enter a key, in a terminal"}
	if client.Auth.Terminal {
		login.Type, login.Args = "terminal", []string{"login"}
	}
	if client.Meta.TerminalAuth {
		if self, err := os.Executable(); err == nil {
			login.Meta = &methods.AuthMeta{TerminalAuth: methods.TerminalAuth{Command: self, Args: []string{"login"}, Env: loginEnv(s.Source), Label: login.Name}}
		}
	}
	if login.Type != "" || login.Meta != nil {
		return []methods.AuthMethod{login}
	}
	return []methods.AuthMethod{{ID: configuredMethod, Name: "Use the configured provider", Description: "Run `sluice login` in a terminal first, or set a provider's key variable"}}
}

// loginEnv is what a login needs of the environment that the editor gave sluice: where to save,
// and how to reach a server. Editors log the connection, so it holds nothing that may be secret.
func loginEnv(source config.Source) map[string]string {
	env := map[string]string{}
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "SLUICE_MODEL", "SLUICE_DIALECT"} {
		env[name] = source.Getenv(name)
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"} {
		if value := source.Getenv(name); !strings.Contains(value, "@") { // it has no password
			env[name] = value
		}
	}
	if source.Getenv("SLUICE_HOME") != "" {
		env["SLUICE_HOME"] = source.ConfigDir() // absolute, as the terminal may start in another folder
	}
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	return env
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

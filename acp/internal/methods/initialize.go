// Package methods has the params and results of the protocol's methods, as far
// as sluice uses them. What a session's events are mapped to is in package wire.
package methods

// Version is the protocol version that sluice speaks.
const Version = 1

// The error codes that ACP adds to JSON-RPC's.
const (
	AuthRequired     = -32000
	ResourceNotFound = -32002
)

// Empty is an object with nothing in it: a bare result, or a capability that is present.
type Empty struct{}

// InitializeParams opens the connection. A newer client sends other fields, which are ignored.
type InitializeParams struct {
	ProtocolVersion    int                `json:"protocolVersion"`
	ClientCapabilities ClientCapabilities `json:"clientCapabilities"`
	ClientInfo         ClientInfo         `json:"clientInfo,omitzero"`
}

// ClientInfo names the editor.
type ClientInfo struct {
	Name string `json:"name"`
	// Version should be a string, but an editor is not turned away for sending a number.
	Version any `json:"version,omitempty"`
}

// ClientCapabilities is what the editor offers.
type ClientCapabilities struct {
	FS struct {
		ReadTextFile  Offer `json:"readTextFile"`
		WriteTextFile Offer `json:"writeTextFile"`
	} `json:"fs,omitzero"`
	Auth struct {
		Terminal Offer `json:"terminal"`
	} `json:"auth,omitzero"`
	Session struct {
		Notices    Offer `json:"notices"`
		Compaction Offer `json:"compaction"`
	} `json:"session,omitzero"`
	Elicitation struct {
		Form Offer `json:"form"`
		URL  Offer `json:"url,omitzero"`
	} `json:"elicitation,omitzero"`
	Subagents Offer `json:"subagents,omitzero"`
	Meta      struct {
		TerminalOutput Offer `json:"terminal_output"`
		TerminalAuth   Offer `json:"terminal-auth"`
	} `json:"_meta,omitzero"`
}

// An Offer is a capability, which the protocol writes as true or as an object.
type Offer bool

// UnmarshalJSON takes anything else as no offer.
func (o *Offer) UnmarshalJSON(data []byte) error {
	*o = data[0] == 't' || data[0] == '{'
	return nil
}

// InitializeResult says what the agent can do.
type InitializeResult struct {
	ProtocolVersion   int               `json:"protocolVersion"`
	AgentInfo         Implementation    `json:"agentInfo"`
	AgentCapabilities AgentCapabilities `json:"agentCapabilities"`
	AuthMethods       []AuthMethod      `json:"authMethods"`
	Meta              struct {
		Steering struct {
			Supported bool `json:"supported"`
		} `json:"steering"`
	} `json:"_meta"`
}

// An Implementation names a program.
type Implementation struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// AgentCapabilities is what the agent offers. An [Empty] field is always offered.
type AgentCapabilities struct {
	LoadSession bool               `json:"loadSession"`
	Prompt      PromptCapabilities `json:"promptCapabilities"`
	MCP         MCPCapabilities    `json:"mcpCapabilities"`
	Session     struct {
		List                  Empty `json:"list"`
		Resume                Empty `json:"resume"`
		Close                 Empty `json:"close"`
		Delete                Empty `json:"delete"`
		AdditionalDirectories Empty `json:"additionalDirectories"`
		SystemPrompt          Empty `json:"systemPrompt"`
	} `json:"sessionCapabilities"`
	Auth struct {
		Logout Empty `json:"logout"`
	} `json:"auth"`
}

// PromptCapabilities are the blocks that a prompt may hold beyond text and links.
type PromptCapabilities struct {
	Image           bool `json:"image"`
	EmbeddedContext bool `json:"embeddedContext"`
}

// MCPCapabilities are the MCP transports beyond stdio.
type MCPCapabilities struct {
	HTTP bool `json:"http"`
	SSE  bool `json:"sse"`
}

// An AuthMethod is a way to log in. For the type "terminal" the editor runs
// the agent's command with Args appended.
type AuthMethod struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Type        string    `json:"type,omitempty"`
	Args        []string  `json:"args,omitempty"`
	Meta        *AuthMeta `json:"_meta,omitempty"`
}

// AuthMeta is terminal login in the form that older editors know.
type AuthMeta struct {
	TerminalAuth TerminalAuth `json:"terminal-auth"`
}

// TerminalAuth is a whole command to log in with.
type TerminalAuth struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
	Label   string            `json:"label"`
}

// AuthenticateParams picks an [AuthMethod].
type AuthenticateParams struct {
	MethodID string `json:"methodId"`
}

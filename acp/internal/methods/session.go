package methods

import (
	"encoding/json"

	"sluice/acp/wire"
)

// SessionParams names a session.
type SessionParams struct {
	SessionID string `json:"sessionId"`
}

// OpenParams are those of session/new, session/load and session/resume.
type OpenParams struct {
	SessionID             string        `json:"sessionId,omitempty"`
	Cwd                   string        `json:"cwd"`
	AdditionalDirectories []string      `json:"additionalDirectories,omitempty"`
	MCPServers            []MCPServer   `json:"mcpServers"`
	SystemPrompt          *SystemPrompt `json:"systemPrompt,omitempty"`
}

// An MCPServer is a command to start or, with a type of "http" or "sse", a URL.
type MCPServer struct {
	Type    string   `json:"type,omitempty"`
	Name    string   `json:"name"`
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	Env     []Pair   `json:"env,omitempty"`
	URL     string   `json:"url,omitempty"`
	Headers []Pair   `json:"headers,omitempty"`
}

// A Pair is an environment variable or a header.
type Pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A SystemPrompt is the editor's own instructions for the model.
type SystemPrompt struct {
	Mode    string              `json:"mode"`
	Content []wire.ContentBlock `json:"content"`
}

// OpenResult answers [OpenParams]; only session/new's has the id.
type OpenResult struct {
	SessionID     string              `json:"sessionId,omitempty"`
	Modes         wire.ModeState      `json:"modes"`
	ConfigOptions []wire.ConfigOption `json:"configOptions"`
}

// ListParams asks for a page of stored sessions.
type ListParams struct {
	Cwd    string `json:"cwd,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// ListResult is a page of stored sessions.
type ListResult struct {
	Sessions   []SessionInfo `json:"sessions"`
	NextCursor string        `json:"nextCursor,omitempty"`
}

// SessionInfo describes a stored session.
type SessionInfo struct {
	SessionID             string   `json:"sessionId"`
	Cwd                   string   `json:"cwd"`
	AdditionalDirectories []string `json:"additionalDirectories,omitempty"`
	Title                 string   `json:"title,omitempty"`
	UpdatedAt             string   `json:"updatedAt"`
}

// SetModeParams picks a mode.
type SetModeParams struct {
	SessionID string `json:"sessionId"`
	ModeID    string `json:"modeId"`
}

// SetOptionParams picks a value for a config option.
type SetOptionParams struct {
	SessionID string `json:"sessionId"`
	ConfigID  string `json:"configId"`
	Value     string `json:"value"`
}

// SetOptionResult is every option as it now stands.
type SetOptionResult struct {
	ConfigOptions []wire.ConfigOption `json:"configOptions"`
}

// PromptParams are those of session/prompt and _session/steering.
type PromptParams struct {
	SessionID string              `json:"sessionId"`
	Prompt    []wire.ContentBlock `json:"prompt"`
	Meta      struct {
		Steering struct {
			IdleBehavior string `json:"idleBehavior"`
		} `json:"steering"`
	} `json:"_meta,omitzero"`
}

// PromptResult says why a turn ended.
type PromptResult struct {
	StopReason string `json:"stopReason"`
}

// SteeringResult says what became of steering.
type SteeringResult struct {
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"`
}

// CancelRequestParams withdraws a request, in either direction.
type CancelRequestParams struct {
	RequestID json.RawMessage `json:"requestId"`
}

// PermissionResult answers a [wire.PermissionRequest].
type PermissionResult struct {
	Outcome PermissionOutcome `json:"outcome"`
}

// A PermissionOutcome is "selected", with an option, or "cancelled".
type PermissionOutcome struct {
	Outcome  string `json:"outcome"`
	OptionID string `json:"optionId,omitempty"`
}

// FileParams asks the editor to read a file or, with Content, to write it.
type FileParams struct {
	SessionID string  `json:"sessionId"`
	Path      string  `json:"path"`
	Content   *string `json:"content,omitempty"`
}

// FileResult is a file's buffer.
type FileResult struct {
	Content *string `json:"content"`
}

package event

import "encoding/json"

// Meta is a session's first event. It comes again if the session is reopened in other folders.
type Meta struct {
	Cwd string `json:"cwd"`
	// Directories are further roots of the workspace.
	Directories []string `json:"directories,omitempty"`
	// Parent is set in a subagent's session.
	Parent string `json:"parent,omitempty"`
	// ForkOf names the session that this one was copied from.
	ForkOf string `json:"forkOf,omitempty"`
}

// Title names the session. It precedes the first prompt, from which it is taken.
type Title struct {
	Title string `json:"title"`
}

// Briefing is what the model is told ahead of the conversation. It precedes the
// first request, and comes again whenever a part of it changes.
type Briefing struct {
	System string `json:"system"`
	// Project describes the workspace and holds its instructions.
	Project string     `json:"project"`
	Tools   []ToolSpec `json:"tools"`
	// PlanNote is what the model is told when plan mode begins.
	PlanNote string `json:"planNote,omitempty"`
}

// A ToolSpec offers a tool to the model.
type ToolSpec struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Schema is the JSON Schema of the arguments, without insignificant space.
	Schema json.RawMessage `json:"schema"`
	// Traits are for sluice, and are not sent to the model.
	Traits Traits `json:"traits,omitzero"`
}

// SettingChange sets one of the session's own settings.
type SettingChange struct {
	Name  Setting `json:"name"`
	Value string  `json:"value"`
}

// A Setting is something that a session keeps across restarts.
type Setting string

// The settings.
const (
	SettingMode   Setting = "mode"
	SettingModel  Setting = "model"
	SettingEffort Setting = "effort"
)

// TurnStart opens a turn.
type TurnStart struct{}

// TurnEnd is a turn's last event.
type TurnEnd struct {
	Reason Reason `json:"reason"`
	// Failure is set when the reason is Failed.
	Failure *Failure `json:"failure,omitempty"`
}

// A Reason says why a turn ended.
type Reason string

// The reasons.
const (
	EndTurn   Reason = "end_turn"
	MaxTokens Reason = "max_tokens"
	// MaxSteps is the limit on steps or on cost, or a model that kept repeating itself.
	MaxSteps  Reason = "max_turn_requests"
	Refusal   Reason = "refusal"
	Cancelled Reason = "cancelled"
	Failed    Reason = "error"
	// Blocked means that a hook stopped the turn.
	Blocked Reason = "blocked"
	// Interrupted is appended on load to a turn whose process died.
	Interrupted Reason = "interrupted"
)

// A Failure is an error as it is stored and shown.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// StepStart opens a step: one model request, its retries, and the tools that it calls.
type StepStart struct {
	// Step counts from 1 in each turn.
	Step int `json:"step"`
}

// StepEnd closes a step once each of its calls has a result.
type StepEnd struct {
	Step int `json:"step"`
}

// UserMessage is input to the session.
type UserMessage struct {
	MessageID string `json:"messageId"`
	Source    Source `json:"source"`
	Content   []Part `json:"content"`
	// Typed is the slash command that the user wrote, if Content is its expansion.
	Typed string `json:"typed,omitempty"`
}

// A Source says where a [UserMessage] came from, and so who sees it.
type Source string

// The sources.
const (
	// FromPrompt and FromSteering are the user's words to the model.
	FromPrompt   Source = "prompt"
	FromSteering Source = "steering"
	// FromContext is for the model alone: a hook's output, a finished job, a warning.
	FromContext Source = "context"
	// FromCommand and FromBlocked are the user's words that the model never sees:
	// a built-in slash command, and a prompt that a hook did not pass.
	FromCommand Source = "command"
	FromBlocked Source = "blocked"
)

// A Part is a piece of a user's message, or an image in a tool's result.
type Part struct {
	Kind PartKind `json:"kind"`
	Text string   `json:"text,omitempty"`
	MIME string   `json:"mimeType,omitempty"`
	// Data is an image in base64.
	Data string `json:"data,omitempty"`
	URI  string `json:"uri,omitempty"`
	Name string `json:"name,omitempty"`
}

// A PartKind says which fields of a [Part] are set.
type PartKind string

// The kinds of part.
const (
	PartText     PartKind = "text"     // Text
	PartImage    PartKind = "image"    // MIME, Data
	PartResource PartKind = "resource" // URI, Text
	PartLink     PartKind = "link"     // URI, Name
)

// Remark is Markdown that sluice itself says to the user, such as a slash
// command's answer. The model never sees it.
type Remark struct {
	MessageID string `json:"messageId"`
	Text      string `json:"text"`
}

// CompactionBegin opens a compaction. Each of its requests is a [SummaryRequest] and a [Usage].
type CompactionBegin struct {
	CompactionID string `json:"compactionId"`
	// Trigger is "auto", "manual" or "overflow".
	Trigger string `json:"trigger"`
	Focus   string `json:"focus,omitempty"`
}

// CompactionEnd closes a compaction. Only a completed one changes the history.
type CompactionEnd struct {
	CompactionID string `json:"compactionId"`
	Status       Status `json:"status"`
	Summary      string `json:"summary,omitempty"`
	// KeepFrom is the seq from which the history stays word for word.
	KeepFrom int64 `json:"keepFrom,omitempty"`
	// Used estimates the tokens now in a context of Window.
	Used   int    `json:"used,omitempty"`
	Window int    `json:"window,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Prune takes old results and images out of the model's context, which is cheaper than a summary.
type Prune struct {
	// Results are the ids of the calls whose results become stubs. The whole of each is in Dir, as ID.txt.
	Results []string `json:"results,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	// Images is how many images go, oldest first.
	Images int `json:"images,omitempty"`
	// Used estimates the tokens now in a context of Window.
	Used   int `json:"used,omitempty"`
	Window int `json:"window,omitempty"`
}

// Subagent points to a child session. It precedes every event from that child.
type Subagent struct {
	ToolCallID string `json:"toolCallId"`
	ChildID    string `json:"childId"`
	Title      string `json:"title"`
}

// Rewind takes earlier turns out of the model's context or, with Redo, puts them back.
type Rewind struct {
	Turns []string `json:"turns"`
	Redo  bool     `json:"redo,omitempty"`
	// Head is as in [Record].
	Head string `json:"head,omitempty"`
	// Used estimates the tokens now in a context of Window.
	Used   int `json:"used,omitempty"`
	Window int `json:"window,omitempty"`
}

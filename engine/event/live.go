package event

import (
	"cmp"
	"slices"
)

// Streaming is a piece of a model's reply as it arrives. It is provisional:
// only the [AssistantMessage] or [ToolCall] that follows enters history.
type Streaming struct {
	Kind       StreamKind `json:"kind"`
	MessageID  string     `json:"messageId,omitempty"`
	ToolCallID string     `json:"toolCallId,omitempty"`
	// Name is the tool's, on ToolInputStart and ToolCallWhole.
	Name  string `json:"name,omitempty"`
	Delta string `json:"delta,omitempty"`
	// Arguments is the deltas joined, on ToolCallWhole.
	Arguments string `json:"arguments,omitempty"`
}

// A StreamKind says which piece of which sort of segment a [Streaming] is.
type StreamKind string

// Each segment is a start, deltas and an end.
const (
	TextStart      StreamKind = "text_start"
	TextDelta      StreamKind = "text_delta"
	TextEnd        StreamKind = "text_end"
	ReasoningStart StreamKind = "reasoning_start"
	ReasoningDelta StreamKind = "reasoning_delta"
	ReasoningEnd   StreamKind = "reasoning_end"
	ToolInputStart StreamKind = "tool_input_start"
	ToolInputDelta StreamKind = "tool_input_delta"
	ToolInputEnd   StreamKind = "tool_input_end"
	ToolCallWhole  StreamKind = "tool_call"
)

// ToolUpdated reports on a call that is running.
type ToolUpdated struct {
	Kind       UpdateKind `json:"kind"`
	ToolCallID string     `json:"toolCallId"`
	// Output continues the output so far.
	Output string `json:"output,omitempty"`
	// Status, if set, replaces the call's one-line status.
	Status string `json:"status,omitempty"`
}

// An UpdateKind says what a [ToolUpdated] reports.
type UpdateKind string

// A call starts once, after its approval, and may then report progress.
const (
	ToolStarted  UpdateKind = "started"
	ToolProgress UpdateKind = "progress"
)

// State is what a session is doing and how it is set. It is sent whole: to each
// new subscriber, and whenever a part of it changes.
type State struct {
	Activity Activity `json:"activity"`
	Cwd      string   `json:"cwd"`
	Mode     Mode     `json:"mode"`
	Model    string   `json:"model"`
	// Models are the values that Model can be set to, itself among them.
	Models []string `json:"models,omitempty"`
	// Effort is one of Efforts, which is empty if the model does not reason.
	Effort  string   `json:"effort,omitempty"`
	Efforts []string `json:"efforts,omitempty"`
}

// An Activity is what a session is doing.
type Activity string

// A session is Running from a turn's start to its end.
const (
	Idle    Activity = "idle"
	Running Activity = "running"
)

// A Mode says what runs without asking.
type Mode string

// The modes; docs/permissions.md has the table.
const (
	ModeAsk  Mode = "ask"
	ModeEdit Mode = "edit"
	ModeAuto Mode = "auto"
	ModePlan Mode = "plan"
	ModeFull Mode = "full"
)

// Modes lists every mode, the default first.
func Modes() []Mode { return []Mode{ModeAsk, ModeEdit, ModeAuto, ModePlan, ModeFull} }

// AskOpened is a question for the user. A session and its subagents have at
// most one open at a time.
type AskOpened struct {
	AskID string `json:"askId"`
	// ToolCallID, Name and Arguments describe the call in question, with the
	// arguments that would run. An ask that is not about a call has a Title instead.
	ToolCallID string `json:"toolCallId,omitempty"`
	Name       string `json:"name,omitempty"`
	Arguments  string `json:"arguments,omitempty"`
	Title      string `json:"title,omitempty"`
	// Reason is plain text that the user should read first; a routine ask has none.
	Reason string `json:"reason,omitempty"`
	// Paths are the files concerned, with links resolved.
	Paths   []string `json:"paths,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	Options []Option `json:"options"`
	// Fields make the ask a form, which is answered with [Values]. Its only option is to skip it.
	Fields []Field `json:"fields,omitempty"`
	// URL is a page for the host to open in the user's browser, if they allow that.
	URL string `json:"url,omitempty"`
}

// Chosen returns the option that an answer names: the one with that id, or else the first of that kind.
func (a AskOpened) Chosen(answer Answer) (Option, bool) {
	i := slices.IndexFunc(a.Options, func(o Option) bool { return o.Answer() == answer })
	if i < 0 {
		i = slices.IndexFunc(a.Options, func(o Option) bool { return o.Kind == answer })
	}
	if i < 0 {
		return Option{}, false
	}
	return a.Options[i], true
}

// An Option is one answer to an ask. Of those that share a kind the first
// must be the narrowest, as it is what a host that knows only kinds gets.
type Option struct {
	Kind  Answer `json:"kind"`
	Label string `json:"label"`
	// ID is unique within the ask. An option with none has its kind as its id.
	ID Answer `json:"id,omitempty"`
}

// Answer returns the answer that chooses the option.
func (o Option) Answer() Answer { return cmp.Or(o.ID, o.Kind) }

// An Answer is the id or the kind of the option that the user chose. Anything else is a refusal.
type Answer string

// The kinds of option.
const (
	AllowOnce   Answer = "allow_once"
	AllowAlways Answer = "allow_always"
	RejectOnce  Answer = "reject_once"
)

// AskClosed ends an ask.
type AskClosed struct {
	AskID string `json:"askId"`
	// Answer is the chosen option's kind. It is empty if the ask was withdrawn or went unanswered.
	Answer Answer `json:"answer,omitempty"`
	// OptionID is that option's id, if it has one of its own.
	OptionID Answer `json:"optionId,omitempty"`
}

// Notice tells the user something that is not part of the conversation.
type Notice struct {
	Severity Severity `json:"severity"`
	Title    string   `json:"title"`
	Detail   string   `json:"detail,omitempty"`
}

// A Severity ranks a [Notice].
type Severity string

// The severities.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
)

// Commands is the whole list of slash commands on offer.
type Commands struct {
	Commands []Command `json:"commands"`
}

// A Command is a slash command; its name has no slash.
type Command struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Hint        string `json:"hint,omitempty"`
}

package wire

import "encoding/json"

// A ToolCallUpdate changes a card that a [ToolCall] has announced.
// A zero field stays as it is; a list that is not nil replaces the old one whole.
type ToolCallUpdate struct {
	ID        string
	Name      string
	Title     string
	Kind      ToolKind
	Status    ToolStatus
	Locations []Location
	Content   []ToolContent
	// RawInput is written as it is, so it must be JSON on one line.
	RawInput json.RawMessage
	Meta     TerminalMeta
}

// A ToolCall announces a card. It needs a title.
type ToolCall ToolCallUpdate

// A ToolKind picks a card's icon and layout.
type ToolKind string

// The kinds that sluice uses.
const (
	KindRead    ToolKind = "read"
	KindEdit    ToolKind = "edit"
	KindSearch  ToolKind = "search"
	KindExecute ToolKind = "execute"
	KindThink   ToolKind = "think"
	KindFetch   ToolKind = "fetch"
	KindOther   ToolKind = "other"
)

// A ToolStatus says how far a call has come.
type ToolStatus string

// The statuses. There is none for a cancelled call: it has failed.
const (
	ToolPending    ToolStatus = "pending"
	ToolInProgress ToolStatus = "in_progress"
	ToolCompleted  ToolStatus = "completed"
	ToolFailed     ToolStatus = "failed"
)

// A Location is a file that the editor may follow a call to.
type Location struct {
	// Path is absolute.
	Path string `json:"path"`
	// Line counts from 1; 0 means the file as a whole.
	Line int `json:"line,omitempty"`
}

// TerminalMeta drives a terminal card, an extension that a client offers as
// _meta.terminal_output. Info is read only on a [ToolCall], the rest only on an update.
type TerminalMeta struct {
	Info   TerminalInfo   `json:"terminal_info,omitzero"`
	Output TerminalOutput `json:"terminal_output,omitzero"`
	Exit   TerminalExit   `json:"terminal_exit,omitzero"`
}

// TerminalInfo creates a terminal.
type TerminalInfo struct {
	ID  string `json:"terminal_id"`
	Cwd string `json:"cwd,omitempty"`
}

// TerminalOutput appends to a terminal.
type TerminalOutput struct {
	ID   string `json:"terminal_id"`
	Data string `json:"data"`
}

// TerminalExit ends a terminal. Both Code and Signal are nil if no command ran to its end.
type TerminalExit struct {
	ID     string  `json:"terminal_id"`
	Code   *uint32 `json:"exit_code"`
	Signal *string `json:"signal"`
}

func (ToolCall) name() string { return "tool_call" }

func (c ToolCall) appendMembers(o object) object { return ToolCallUpdate(c).appendMembers(o) }

func (ToolCallUpdate) name() string { return "tool_call_update" }

func (u ToolCallUpdate) appendMembers(o object) object {
	o = o.text("toolCallId", u.ID).optional("name", u.Name).optional("title", u.Title).
		optional("kind", string(u.Kind)).optional("status", string(u.Status))
	if u.Locations != nil {
		o = o.value("locations", u.Locations)
	}
	if u.Content != nil {
		o = append(o.key("content"), '[')
		for i, item := range u.Content {
			if i > 0 {
				o = append(o, ',')
			}
			o = item.appendItem(o)
		}
		o = append(o, ']')
	}
	if len(u.RawInput) > 0 {
		o = append(o.key("rawInput"), u.RawInput...)
	}
	if u.Meta != (TerminalMeta{}) {
		o = o.value("_meta", u.Meta)
	}
	return o
}

// MarshalJSON gives the form that a [PermissionRequest] carries.
func (u ToolCallUpdate) MarshalJSON() ([]byte, error) {
	return u.appendMembers(beginObject(nil)).end(), nil
}

// PermissionRequest is the params of session/request_permission.
type PermissionRequest struct {
	SessionID string             `json:"sessionId"`
	ToolCall  ToolCallUpdate     `json:"toolCall"`
	Options   []PermissionOption `json:"options"`
}

// AppendJSON encodes the request without reflection, as it may hold a whole file.
func (r PermissionRequest) AppendJSON(out []byte) []byte {
	o := beginObject(out).text("sessionId", r.SessionID).key("toolCall")
	return object(r.ToolCall.appendMembers(beginObject(o)).end()).value("options", orEmpty(r.Options)).end()
}

// A PermissionOption is one answer to a [PermissionRequest].
type PermissionOption struct {
	OptionID string `json:"optionId"`
	Name     string `json:"name"`
	Kind     string `json:"kind"`
}

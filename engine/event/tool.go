package event

import (
	"encoding/json"
	"unicode/utf8"

	"sluice/engine/event/rawjson"
)

// ToolCall commits a call. It has exactly one [Approval] and then one [ToolResult].
type ToolCall struct {
	// ToolCallID is sluice's own and unique in the session, which ProviderID need not be.
	ToolCallID string `json:"toolCallId"`
	ProviderID string `json:"providerId,omitempty"`
	Name       string `json:"name"`
	// Arguments is text, which may not be valid JSON.
	Arguments string `json:"arguments"`
	Seal      string `json:"seal,omitempty"`
	// Written is set if Name and Arguments are mended, and not as the model wrote them.
	Written WrittenCall `json:"written,omitzero"`
	// Via is set if the request lacks this tool, and names the one through which the model calls it.
	Via string `json:"via,omitempty"`
	// ParentID is set on a nested call: one that the running call with that id made, and not the model.
	// It has its result before its parent does, and the model's history leaves it out.
	ParentID string `json:"parentId,omitempty"`
}

// A WrittenCall is a call before its slips were mended.
type WrittenCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Approval records whether a call may run, and what decided that.
type Approval struct {
	ToolCallID string  `json:"toolCallId"`
	Allowed    bool    `json:"allowed"`
	By         Decider `json:"by"`
	// Detail is the mode, the rule or the reason.
	Detail string `json:"detail,omitempty"`
	// Arguments is set if a hook replaced the model's.
	Arguments string `json:"arguments,omitempty"`
}

// A Decider is what settled an [Approval].
type Decider string

// The deciders.
const (
	ByCheck  Decider = "check" // the call itself was wrong
	ByMode   Decider = "mode"
	ByRule   Decider = "rule"
	ByHook   Decider = "hook"
	ByUser   Decider = "user"
	ByNobody Decider = "nobody" // an ask went unanswered
	BySkip   Decider = "skip"   // an earlier call of the same reply was denied, or was an edit that failed
	ByGuard  Decider = "guard"
	ByCancel Decider = "cancel"
	ByCrash  Decider = "crash"
)

// ToolResult is a call's one result.
type ToolResult struct {
	ToolCallID string `json:"toolCallId"`
	// ParentID is that of the call.
	ParentID string  `json:"parentId,omitempty"`
	Outcome  Outcome `json:"outcome"`
	// Text and Images are what the model gets.
	Text   string `json:"text"`
	Images []Part `json:"images,omitempty"`
	// Advice quotes, in order, the parts of Text that are for the model alone. [ToolResult.Shown] leaves them out.
	Advice []string `json:"advice,omitempty"`
	// Refusals repeats the sentences of Text that say what the sandbox refused, which output cannot forge here.
	Refusals []string `json:"refusals,omitempty"`
	// Files are those that the call read or wrote.
	Files []File `json:"files,omitempty"`
	// Changes were made to files, in this order.
	Changes []Change `json:"changes,omitempty"`
	// Record says how far Changes can be relied on.
	Record Record `json:"record,omitzero"`
	// Exit is set if the call ran a command to its end.
	Exit *Exit `json:"exit,omitempty"`
	// Job is the number of the background job that the call started or looked at. Exit is then the job's.
	Job int `json:"job,omitempty"`
	// DurationMs is the time spent running, which ended at the event's time.
	DurationMs int64 `json:"durationMs,omitempty"`
}

// An Outcome says how a call ended.
type Outcome string

// The outcomes.
const (
	OutcomeOK        Outcome = "ok"
	OutcomeError     Outcome = "error"
	OutcomeDenied    Outcome = "denied"
	OutcomeCancelled Outcome = "cancelled"
	// OutcomeUnknown is given on load to a call whose process died.
	OutcomeUnknown Outcome = "unknown"
)

// A File is a file as a call left or saw it.
type File struct {
	Path string `json:"path"`
	// Line counts from 1; 0 means the file as a whole.
	Line int `json:"line,omitempty"`
	// Hash identifies the content as the model last saw it, so that a later write can tell if it has changed.
	Hash string `json:"hash,omitempty"`
}

// Bytes is file content in any encoding. In JSON it is a string if it is
// UTF-8, and {"base64": ...} otherwise, so that no byte is lost.
type Bytes string

type encodedBytes struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements [json.Marshaler].
func (b Bytes) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(b)) {
		return rawjson.AppendString(make([]byte, 0, len(b)+len(b)/4), string(b)), nil
	}
	return rawjson.Marshal(encodedBytes{[]byte(b)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (b *Bytes) UnmarshalJSON(data []byte) error {
	if len(data) == 0 || data[0] != '{' {
		return json.Unmarshal(data, (*string)(b))
	}
	var encoded encodedBytes
	err := json.Unmarshal(data, &encoded)
	*b = Bytes(encoded.Base64)
	return err
}

// Exit is how a command ended: by Signal if that is set, else with Code.
type Exit struct {
	Code   int    `json:"code"`
	Signal string `json:"signal,omitempty"`
}

// Todos is the model's whole todo list.
type Todos struct {
	Items []Todo `json:"items"`
}

// A Todo is one entry; its status is "pending", "in_progress" or "completed".
type Todo struct {
	Content string `json:"content"`
	Status  string `json:"status"`
}

package event

// Waiting says that the session, or a subagent of its, waits for a person; or, with Ended, that it
// no longer does. It brackets each ask, of which a reader of the journal would otherwise know nothing.
type Waiting struct {
	// Title is the ask's, or else the name of the tool that it is about.
	Title      string `json:"title,omitempty"`
	ToolCallID string `json:"toolCallId,omitempty"`
	// ChildID is set if the call is a subagent's.
	ChildID string `json:"childId,omitempty"`
	Ended   bool   `json:"ended,omitempty"`
}

// SteeringQueued keeps steering from when it is accepted. When its step comes, it is a [UserMessage] too.
type SteeringQueued struct {
	Content []Part `json:"content"`
	// Unchecked says that hooks have yet to pass it.
	Unchecked bool `json:"unchecked,omitempty"`
}

// SummaryRequest is a request that a compaction makes.
type SummaryRequest struct {
	RequestBegin
	// System is set if the request stands alone. Otherwise Prompt follows the conversation.
	System string `json:"system,omitempty"`
	Prompt string `json:"prompt"`
}

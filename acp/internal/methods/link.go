package methods

// LinkParams are those of elicitation/create, for a page to open in the user's browser.
type LinkParams struct {
	SessionID     string `json:"sessionId"`
	ToolCallID    string `json:"toolCallId,omitempty"`
	Mode          string `json:"mode"`
	ElicitationID string `json:"elicitationId"`
	Message       string `json:"message"`
	URL           string `json:"url"`
}

// LinkDoneParams are those of elicitation/complete.
type LinkDoneParams struct {
	ElicitationID string `json:"elicitationId"`
}

package netdiff

// These types are a diff as data. Their JSON is promised in docs/serve.md.

// A File is what became of one path.
type File struct {
	// Path is from the session's folder, if it lies there.
	Path string `json:"path"`
	// Notes say what its lines cannot, as in "deleted file", "moved from a.go" or "binary".
	Notes   []string `json:"notes,omitempty"`
	Added   int      `json:"added,omitempty"`
	Removed int      `json:"removed,omitempty"`
	// Hunks are the stretches that changed, with a few lines around each.
	Hunks [][]Line `json:"hunks,omitempty"`
	// By is the last to have changed it, as in [Line].
	By int `json:"by,omitempty"`
}

// A Line is one line of a hunk.
type Line struct {
	// Mark is "+", "-" or " ".
	Mark string `json:"mark"`
	// Number is its place in the new file, or where it would be. It is 0 if that is not on record.
	Number int    `json:"number,omitempty"`
	Text   string `json:"text"`
	// Unended marks a last line that has no newline.
	Unended bool `json:"unended,omitempty"`
	// By counts, from 1, which of a [Net]'s authors added or removed it.
	By int `json:"by,omitempty"`
}

// Net is a sum of changes.
type Net struct {
	Files   []File   `json:"files"`
	Authors []Author `json:"authors,omitempty"`
	// Unrecorded names the calls and the files whose changes may be missing.
	Unrecorded []string `json:"unrecorded,omitempty"`
}

// An Author is an event that has changes.
type Author struct {
	// SessionID may be a subagent's. Seq is the event's in that session's journal.
	SessionID string `json:"sessionId"`
	Seq       int64  `json:"seq"`
	// ToolCallID is empty for hooks that ran apart from any call.
	ToolCallID string `json:"toolCallId,omitempty"`
}

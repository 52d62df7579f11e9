package coalesce

import "sluice/engine/event"

// eventSize is about what a waiting event takes up besides its long strings.
// Counting it bounds a backlog of tiny events that cannot merge.
const eventSize = 200

// textSize adds up the strings of a payload that a model or a tool can make long.
func textSize(payload event.Payload) int {
	switch p := payload.(type) {
	case event.Streaming:
		return len(p.Delta) + len(p.Arguments)
	case event.ToolUpdated:
		return len(p.Output)
	case event.AssistantMessage:
		return len(p.Text) + len(p.Seal)
	case event.ToolCall:
		return len(p.Arguments) + len(p.Written.Arguments)
	case event.ToolResult:
		size := len(p.Text)
		for _, image := range p.Images {
			size += len(image.Data)
		}
		return size + changesSize(p.Changes)
	case event.FilesChanged:
		return changesSize(p.Changes)
	}
	return 0
}

func changesSize(changes []event.Change) (size int) {
	for _, change := range changes {
		size += len(change.Path) + len(change.Old) + len(change.New)
	}
	return size
}

package timeline

import (
	"sluice/engine/event"
	"sluice/engine/history"
)

// Seen lists the files as the model has seen them, oldest first, in the turns that stand.
// What it read in a turn that was taken back does not entitle it to overwrite a file.
func Seen(events []event.Event) (files []event.File) {
	undone := history.Undone(events)
	for _, e := range events {
		if result, ok := e.Payload.(event.ToolResult); ok && !undone[e.TurnID] {
			files = append(files, result.Files...)
		}
	}
	return files
}

package timeline

import (
	"sluice/engine/event"
	"sluice/engine/history"
)

// Seen holds, by path, the hash of each file as the model last saw it.
type Seen map[string]string

// SeenIn folds the turns that stand. What the model read in a turn that was
// taken back does not entitle it to overwrite a file.
func SeenIn(events []event.Event) Seen {
	seen, undone := Seen{}, history.Undone(events)
	for _, e := range events {
		if !undone[e.TurnID] {
			seen.Observe(e)
		}
	}
	return seen
}

// Observe folds in the next event. The model sees nothing of a nested call.
func (s Seen) Observe(e event.Event) {
	if result, _ := e.Payload.(event.ToolResult); result.ParentID == "" {
		s.add(e)
	}
}

func (s Seen) add(e event.Event) {
	if result, ok := e.Payload.(event.ToolResult); ok {
		for _, file := range result.Files {
			s[file.Path] = file.Hash
		}
	}
	for _, change := range changesIn(e) {
		// The model is told what a hook did, and need not read the file again for that.
		if change.Hook != "" && change.Before != "" && s[change.Path] == change.Before {
			s[change.Path] = change.After
		}
	}
}

// Files lists them, in no order.
func (s Seen) Files() (files []event.File) {
	for path, hash := range s {
		files = append(files, event.File{Path: path, Hash: hash})
	}
	return files
}

// LatestChanges lists the changes to the files that the latest turn edited: those of which the model can have had no news since.
func LatestChanges(events []event.Event) (changes []event.Change) {
	edited := Seen{}
	for _, e := range events {
		if _, starts := e.Payload.(event.TurnStart); starts {
			changes, edited = nil, Seen{}
		}
		edited.add(e)
		for _, change := range changesIn(e) {
			if _, known := edited[change.Path]; known && change.Kind == "" {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

func changesIn(e event.Event) []event.Change {
	switch p := e.Payload.(type) {
	case event.ToolResult:
		return p.Changes
	case event.FilesChanged:
		return p.Changes
	}
	return nil
}

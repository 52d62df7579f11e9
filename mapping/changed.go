package mapping

import (
	"fmt"
	"slices"
	"strings"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// A command may change thousands of files, and its card is first of all for its output.
const (
	maxCommandDiffs = 8
	maxCommandDiff  = 8 << 10
	maxCommandNames = 20
)

// commandChanges names the files that a command changed, and gives the first few diffs that are small.
// The names are plain text, since not every editor draws a diff on a command's card.
func (m *Mapper) commandChanges(changes []event.Change) []wire.ToolContent {
	var names []string
	var small []fileChange
	for i, f := range fileChanges(m.cwd, changes, nil) {
		if len(small) < maxCommandDiffs && f.instead() == "" && f.before != f.after && len(f.before)+len(f.after) <= maxCommandDiff {
			small = append(small, f)
		}
		name := [...]string{deletes: "Deleted ", adds: "Added ", edits: "Changed "}[f.action] + flat(f.name(m.cwd))
		switch change := changes[i]; {
		case f.continues, change.Kind == event.KindFolder && holdsAnother(changes, i):
		case change.Kind != "" || change.Chmod != event.Chmod{}:
			names = append(names, name+" ("+flat(f.summary)+")")
		default:
			names = append(names, name)
		}
	}
	if more := len(names) - maxCommandNames; more > 0 {
		names = append(names[:maxCommandNames], fmt.Sprintf("and %d more", more))
	}
	if names == nil {
		return nil
	}
	return append(codeBlock("", strings.Join(names, "\n")), m.diffs(small, len(names) > 1)...)
}

// holdsAnother reports whether the change to a folder is next to one beneath it, which says enough.
func holdsAnother(changes []event.Change, i int) bool {
	return slices.ContainsFunc(changes[max(i-1, 0):min(i+2, len(changes))], func(other event.Change) bool {
		rest, beneath := strings.CutPrefix(other.Path, changes[i].Path)
		return beneath && rest != "" && (rest[0] == '/' || rest[0] == '\\')
	})
}

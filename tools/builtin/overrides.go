package builtin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/tools/builtin/internal/workspace"
)

// Working says that, until done is called, what happens to files is the agent's work and not the user's.
func (f *Files) Working() (done func()) { return f.workspace.Command() }

// Watch has [Files.Overrides] cover stored changes too.
func (f *Files) Watch(changes []event.Change) { f.workspace.Watch(changes) }

var fates = map[workspace.Fate]string{
	workspace.Changed:  "changed",
	workspace.Reverted: "your change was taken back",
	workspace.Emptied:  "emptied, which is how an editor rejects a new file",
	workspace.Deleted:  "deleted",
}

// Overrides returns a note to the model on what others have done to the files that it changed, or "".
// Each is told once. With unsaved set, the editor is asked for its buffers too.
func (f *Files) Overrides(ctx context.Context, unsaved bool) string {
	const most = 20
	if unsaved {
		f.workspace.CheckBuffers(ctx)
	}
	overrides := slices.DeleteFunc(f.workspace.Overrides(), func(o workspace.Override) bool { return f.hasSeen(o.Known, o.Hash) })
	if len(overrides) == 0 {
		return ""
	}
	var note strings.Builder
	note.WriteString("The user, or a program of theirs, has changed these files since you did. Take that as meant, and read one again before you rely on it.")
	for _, o := range overrides[:min(len(overrides), most)] {
		fmt.Fprintf(&note, "\n- %q: %s", o.Short, fates[o.Fate])
	}
	if len(overrides) > most {
		fmt.Fprintf(&note, "\n- and %d more", len(overrides)-most)
	}
	return note.String()
}

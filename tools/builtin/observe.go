package builtin

import (
	"context"

	"sluice/engine/event"
)

// Observe runs something that may change any file, and then gives found the changes to each, even after
// a cancel. It returns those that cannot be undone. It reads no file that mayRead refuses.
// With an error, run has still been called, but what it changed is not known.
func (f *Files) Observe(ctx context.Context, mayRead func(path string) bool, run func(), found func([]event.Change)) (gaps []event.Gap, err error) {
	defer f.workspace.Command()()
	if err = f.snapshot.Begin(ctx, mayRead); err == nil {
		defer func() {
			left := map[string]string{}
			gaps, err = f.snapshot.End(mayRead, func(changes []event.Change) {
				left[changes[0].Path] = changes[len(changes)-1].After
				found(changes)
			})
			f.workspace.Claim(left)
		}()
	}
	run()
	return nil, err
}

// Close drops the copies that [Files.Observe] has made, for subagents too.
func (f *Files) Close() { f.snapshot.Close() }

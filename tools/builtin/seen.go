package builtin

import (
	"maps"

	"sluice/engine/event"
	"sluice/tools/builtin/internal/workspace"
)

// Remember notes what the model has seen of files, as stored results list them, oldest first.
func (f *Files) Remember(files []event.File) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, file := range files {
		f.seen[file.Path] = file.Hash
	}
}

// Forget drops all that was noted of what the model has seen.
func (f *Files) Forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.seen)
}

// Checkpoint returns a function that takes back all that is noted from now on of what the model has seen.
func (f *Files) Checkpoint() (restore func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	seen := maps.Clone(f.seen)
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.seen = seen
	}
}

// stale reports whether the model has seen the file, and as something other than it is.
func (f *Files) stale(path, hash string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.seen[path] != "" && hash != "" && f.seen[path] != hash
}

// seenAfter is the hash of what the model knows of a file once it has changed it. To change
// a part is not to see the rest, which a later write must not replace.
func (f *Files) seenAfter(edit workspace.Edit) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if seen := f.seen[edit.From.Known]; edit.From.Content != "" && edit.To.Exists && seen != edit.From.Hash() {
		return seen
	}
	return edit.To.Hash()
}

func (f *Files) hasSeen(path, hash string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return hash != "" && f.seen[path] == hash
}

// Advance takes changes to one file that the model is about to be told of. If it had
// seen the file as it was, it need not read it again, and Advance reports true.
func (f *Files) Advance(changes []event.Change) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	first, last := changes[0], changes[len(changes)-1]
	if first.Before == "" || f.seen[first.Path] != first.Before {
		return false
	}
	f.seen[first.Path] = last.After
	return true
}

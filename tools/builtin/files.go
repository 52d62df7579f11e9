package builtin

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/workspace"
)

// FilesConfig says where a session's files are.
type FilesConfig struct {
	// Cwd is the absolute path from which relative ones start.
	Cwd string
	// Directories are further roots of the workspace.
	Directories []string
	Editor      tools.Editor
	// Encodings gives the declarations now in force. If nil, there are none.
	Encodings func() tools.Encodings
	// Parent, if set, has the same folders and editor. The two then know each other's changes from the user's.
	Parent *Files
	// Env is unused: the file tools start no process.
	Env func() []string
}

// Files is one session's file tools, and their memory of what its model has seen.
// It is safe for concurrent use.
type Files struct {
	workspace *workspace.Workspace

	mu   sync.Mutex
	seen map[string]string // by path, the hash of what the model last read or wrote
}

// NewFiles returns a session's file tools. It does not touch the disk.
func NewFiles(config FilesConfig) *Files {
	if config.Parent != nil {
		return &Files{workspace: config.Parent.workspace, seen: map[string]string{}}
	}
	return &Files{
		workspace: workspace.New(config.Cwd, config.Directories, config.Editor, config.Encodings),
		seen:      map[string]string{},
	}
}

// Tools returns read, write, edit, apply_patch, grep and glob.
func (f *Files) Tools() []tools.Tool {
	return []tools.Tool{f.readTool(), f.writeTool(), f.editTool(), f.patchTool(), f.grepTool(), f.globTool()}
}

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

// stale reports whether the model has seen the file, and as something other than it is.
func (f *Files) stale(path, hash string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.seen[path] != "" && hash != "" && f.seen[path] != hash
}

// Restored says what became of each file in an undo or a redo.
type Restored struct {
	// Done are the files that are now as wanted, and Removed says which of them are gone.
	Done    []string
	Removed map[string]bool
	Kept    []Kept
}

// Kept is a file that was left alone.
type Kept struct{ Path, Why string }

// Revert takes back changes, which are given in the order in which they were
// made. A file's changes are taken back all together or not at all.
func (f *Files) Revert(ctx context.Context, changes []event.Change) Restored {
	var inverse []event.Change
	for _, change := range slices.Backward(changes) {
		inverse = append(inverse, change.Inverse())
	}
	restored := f.Reapply(ctx, inverse)
	slices.Reverse(restored.Done)
	slices.Reverse(restored.Kept)
	return restored
}

// Reapply makes changes again after [Files.Revert], on the same terms.
func (f *Files) Reapply(ctx context.Context, changes []event.Change) Restored {
	var paths []string
	byPath := map[string][]event.Change{}
	for _, change := range changes {
		if byPath[change.Path] == nil {
			paths = append(paths, change.Path)
		}
		byPath[change.Path] = append(byPath[change.Path], change)
	}
	restored := Restored{Removed: map[string]bool{}}
	for _, path := range paths {
		own := byPath[path]
		if err := f.replay(ctx, own); err != nil {
			restored.Kept = append(restored.Kept, Kept{path, err.Error()})
			continue
		}
		after := own[len(own)-1].After
		restored.Done, restored.Removed[path] = append(restored.Done, path), after == ""
		// The model's context moves with the file.
		if !f.stale(path, own[0].Before) {
			f.Remember([]event.File{{Path: path, Hash: after}})
		}
	}
	return restored
}

// replayTimeout gives up on one file. An undo is never cancelled, so an editor
// that does not answer would otherwise hold its session for ever.
const replayTimeout = time.Minute

func (f *Files) replay(ctx context.Context, changes []event.Change) error {
	ctx, stop := context.WithTimeout(ctx, replayTimeout)
	defer stop()
	err := f.workspace.Replay(ctx, changes)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errors.New("there was no answer from the editor for a minute")
	}
	return err
}

// redactor returns what must see a line before it is clipped.
func redactor(run tools.Runtime) func(string) string {
	if run.Redact == nil {
		return func(s string) string { return s }
	}
	return run.Redact
}

// pageSize bounds the body of a long result, leaving room to say how to go on.
const pageSize = tools.MaxResult - 2048

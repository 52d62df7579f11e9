package builtin

import (
	"path/filepath"
	"sync"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/snapshot"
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
	// StateDir is a private folder, for copies of files and for locks. Without
	// one, commands cannot be recorded, and only this process is kept from editing a file twice at once.
	StateDir string
	// Load supplies the text of a change that is stored, for an undo. It may be nil.
	Load func(event.Change) (event.Change, error)
	// Env is unused: the file tools start no process.
	Env func() []string
}

// Files is one session's file tools, and their memory of what its model has seen.
// It is safe for concurrent use.
type Files struct {
	workspace *workspace.Workspace
	snapshot  *snapshot.Snapshot
	load      func(event.Change) (event.Change, error)

	mu   sync.Mutex
	seen map[string]string // by path, the hash of what the model last read or wrote
}

// NewFiles returns a session's file tools. It does not touch the disk.
func NewFiles(config FilesConfig) *Files {
	f := &Files{load: config.Load, seen: map[string]string{}}
	if config.Parent != nil {
		f.workspace, f.snapshot = config.Parent.workspace, config.Parent.snapshot
		return f
	}
	f.workspace = workspace.New(config.Cwd, config.Directories, config.Editor, config.Encodings)
	if config.StateDir != "" {
		f.workspace.Locks = filepath.Join(config.StateDir, ".locks")
	}
	f.snapshot = snapshot.New(snapshot.Config{
		Roots: append([]string{config.Cwd}, config.Directories...), Private: config.StateDir,
		Encodings: f.workspace.Encodings, Limits: snapshot.DefaultLimits(),
	})
	return f
}

// Tools returns read, write, edit, apply_patch, grep and glob.
func (f *Files) Tools() []tools.Tool {
	return []tools.Tool{f.readTool(), f.writeTool(), f.editTool(), f.patchTool(), f.grepTool(), f.globTool()}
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

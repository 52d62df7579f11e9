package builtin

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/tools/builtin/internal/text"
	"sluice/tools/builtin/internal/workspace"
)

// Texts returns a file as it was before its latest changes, given oldest first, and as the user has it now.
// Each is UTF-8 with LF line ends, or nil if there is no file.
func (f *Files) Texts(ctx context.Context, name string, changes []event.Change) (before, now *string, err error) {
	path, err := f.workspace.Locate(name)
	if err != nil {
		return nil, nil, err
	}
	// If the disk has what the changes left, the editor need not open the file.
	file := workspace.File{State: savedState(path.Real)}
	if len(changes) == 0 || file.Hash() != changes[len(changes)-1].After {
		if file, err = f.workspace.Load(ctx, path); err != nil {
			return nil, nil, err
		}
	}
	earlier, err := stateBefore(file.State, changes)
	decode := func(state workspace.State) *string {
		s, _, isText := text.Decode(state.Content, path.Encoding)
		if !isText {
			err = errBinaryFile
		}
		if !state.Exists {
			return nil
		}
		return new(strings.ToValidUTF8(text.LF(s), "\ufffd"))
	}
	if before, now = decode(earlier), decode(file.State); err != nil {
		return nil, nil, path.Fault(err)
	}
	return before, now, nil
}

// savedState is what can be read of a file on the disk.
func savedState(path string) workspace.State {
	file, _, err := workspace.Open(path)
	if err != nil {
		return workspace.State{}
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, text.MaxSize)) // a part will not have the hash that is looked for
	return workspace.State{Exists: true, Content: string(content)}
}

var errChangedSince = errors.New("has been changed by something else as well")

// stateBefore takes changes back, in memory.
func stateBefore(state workspace.State, changes []event.Change) (workspace.State, error) {
	for _, change := range slices.Backward(changes) {
		switch end := change.Offset + len(change.New); {
		case change.Before == "":
			state = workspace.State{}
		case change.Chmod != event.Chmod{}:
		case change.Offset < 0 || end > len(state.Content) || state.Content[change.Offset:end] != string(change.New):
			return state, errChangedSince
		default:
			state = workspace.State{Exists: true, Content: state.Content[:change.Offset] + string(change.Old) + state.Content[end:]}
		}
	}
	return state, nil
}

package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"sluice/engine/event"
	"sluice/tools/builtin/internal/text"
)

const (
	// wholeFile is the size up to which a change holds the file whole.
	wholeFile    = 8 << 10
	contextLines = 3
)

// Change records the edit as one splice, over whole lines.
func (e Edit) Change() event.Change {
	before, after := e.From.Content, e.To.Content
	change := event.Change{Path: e.From.Known, Before: e.From.Hash(), After: e.To.Hash()}
	switch {
	case !e.To.Exists:
		change.Perm = uint32(e.From.Perm)
	case !e.From.Exists:
		change.Perm = uint32(e.To.Perm)
	}
	encoding := text.EncodingOf(cmp.Or(after, before), e.From.Encoding)
	if !text.IsUTF8(encoding) {
		change.Encoding = encoding
	}
	// UTF-16 stays whole, as its lines cannot be found byte by byte.
	if max(len(before), len(after)) > wholeFile && !text.IsUTF16(encoding) {
		head, tail := margins(before, after)
		change.Offset = head
		before, after = before[head:len(before)-tail], after[head:len(after)-tail]
	}
	change.Old, change.New = event.Bytes(before), event.Bytes(after)
	return change
}

// margins measures the whole lines that lie before and after a change and its context.
func margins(before, after string) (head, tail int) {
	head, tail = text.Shared(before, after)
	head = strings.LastIndexByte(before[:head], '\n') + 1
	rest := before[len(before)-tail:]
	if !endsLine(before[:len(before)-tail]) || !endsLine(after[:len(after)-tail]) {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	for range contextLines {
		head = strings.LastIndexByte(before[:max(head-1, 0)], '\n') + 1
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return head, len(rest)
}

func endsLine(s string) bool { return s == "" || s[len(s)-1] == '\n' }

// Line is the first line that the edit changes, or 0 if it makes or deletes the file.
func (e Edit) Line() int {
	if !e.From.Exists || !e.To.Exists {
		return 0
	}
	head, _ := text.Shared(e.From.Content, e.To.Content)
	return text.LineAt(e.From.Content, head)
}

// Invert returns the change that takes a change back.
func Invert(change event.Change) event.Change {
	change.Before, change.After = change.After, change.Before
	change.Old, change.New = change.New, change.Old
	return change
}

// Replay makes recorded changes to one file again, all or none, to the byte. A
// file that is already as they would leave it, or part of the way there, is no error.
func (w *Workspace) Replay(ctx context.Context, changes []event.Change) error {
	path, err := w.Locate(changes[0].Path)
	if err != nil {
		return err
	}
	if path.Known != path.Named && path.Real != path.Named {
		return errors.New("a link on its path now leads elsewhere")
	}
	unlock, err := Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	w.watcher.remove(path)
	file, err := w.Load(ctx, path)
	if err != nil || file.Hash() == changes[len(changes)-1].After {
		return err
	}
	state, err := w.replayed(file.State, changes)
	if err != nil || state.equal(file.State) && state.Perm == file.Perm {
		return err
	}
	if _, err := w.apply(ctx, []Edit{{file, state}}, true); err != nil {
		return err
	}
	if file.Exists && state.Exists && state.Perm != 0 && state.Perm != file.Perm { // deleted, then made again
		return os.Chmod(path.Real, state.Perm)
	}
	return nil
}

// replayed returns the state that changes lead to. One that does not fit is passed over,
// as the user may have taken it back in the editor, but the end must be the recorded one.
func (w *Workspace) replayed(state State, changes []event.Change) (_ State, err error) {
	for _, change := range changes {
		if from, fits := w.recorded(state, change.Before); fits {
			if state, err = from.after(change); err != nil {
				return state, err
			}
		}
	}
	state, fits := w.recorded(state, changes[len(changes)-1].After)
	if !fits {
		return state, errors.New("it has been changed since")
	}
	return state, nil
}

// recorded returns the state with that hash, if this one is it but for what an editor did.
func (w *Workspace) recorded(state State, hash string) (_ State, fits bool) {
	if state.Hash() == hash {
		return state, true
	}
	meant := state
	switch {
	case state.Content == "": // Zed rejects a new file by emptying it
		meant = State{}
	case w.editor.NoReload: // the final newline that it added in an earlier undo had to stay
		meant.Content = strings.TrimSuffix(strings.TrimSuffix(state.Content, "\n"), "\r")
	}
	return meant, meant.Hash() == hash
}

// after returns the state that a change leads to from this one, in which it began.
func (s State) after(change event.Change) (State, error) {
	if end := change.Offset + len(change.Old); change.Offset >= 0 && change.Offset <= end && end <= len(s.Content) {
		s.Content = s.Content[:change.Offset] + string(change.New) + s.Content[end:]
	}
	if !s.Exists {
		s.Perm = fs.FileMode(change.Perm).Perm()
	}
	if s.Exists = change.After != ""; s.Hash() != change.After {
		return s, errors.New("the record of its change is damaged")
	}
	return s, nil
}

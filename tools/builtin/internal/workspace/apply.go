package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sluice/tools"
	"sluice/tools/builtin/internal/text"
)

// An Edit takes a file from the state in which it was loaded to another.
type Edit struct {
	From File
	To   State
}

// Check finds what would stop edits, without making them.
func (w *Workspace) Check(edits []Edit) error {
	for _, edit := range edits {
		var err error
		switch {
		case len(edit.To.Content) > text.MaxSize:
			err = text.ErrTooLarge
		case edit.From.Unsaved && !w.throughEditor(edit):
			err = errUnsaved
		case edit.From.Exists:
			err = writable(edit.From.Real, edit.From.Perm)
		}
		if err != nil {
			return edit.From.Fault(err)
		}
	}
	return nil
}

// Apply makes all the edits or none. It returns them as they turned out, which
// differs from what was asked if the editor formats on saving. With an error, it
// returns those that could not be taken back.
func (w *Workspace) Apply(ctx context.Context, edits []Edit) ([]Edit, error) {
	made, err := w.apply(ctx, edits, false)
	w.watchEdits(made)
	return made, err
}

func (w *Workspace) apply(ctx context.Context, edits []Edit, exact bool) ([]Edit, error) {
	if err := w.Check(edits); err != nil {
		return nil, err
	}
	var made []Edit
	var folders []string
	for _, edit := range edits {
		if !edit.From.Exists {
			folders = append(folders, missingFolders(edit.From.Real)...)
		}
		now, err := edit.From.State, ctx.Err()
		if err == nil {
			now, err = w.store(ctx, edit, exact)
		}
		if err == nil || !now.equal(edit.From.State) {
			made = append(made, Edit{edit.From, now})
		}
		if err != nil {
			defer w.disk.removeFolders(folders)
			return w.rollBack(ctx, made, edit.From.Fault(err))
		}
	}
	return made, nil
}

// store makes one edit. Even with an error, it returns the state that it left.
func (w *Workspace) store(ctx context.Context, edit Edit, exact bool) (State, error) {
	if edit.From.equal(edit.To) && !edit.From.Unsaved {
		return edit.To, nil
	}
	if !edit.From.Exists {
		if err := w.disk.makeFolders(edit.From.Real); err != nil {
			return edit.From.State, err
		}
	}
	if !w.throughEditor(edit) {
		return w.writeDisk(edit)
	}
	ctx, stop := withGrace(ctx)
	defer stop()
	now, err := w.writeBuffer(ctx, edit, exact)
	if err != nil && ctx.Err() != nil { // it may yet be written, and an undo passes over a change that was not
		return edit.To, errUnanswered
	}
	return now, err
}

var errUnanswered = errors.New("the editor was given the change and has not answered, so it may still make it")

var errChanged = tools.Advise(errors.New("changed while it was being written"), "read it again")

func (w *Workspace) writeDisk(edit Edit) (State, error) {
	from, to := edit.From, edit.To
	now, err := readState(from.Real)
	switch {
	case err != nil:
	case from.Check() != nil:
		err = errRelinked
	case from.Unsaved:
		err = errUnsaved
	case !now.equal(from.State):
		err = errChanged
	case !to.Exists:
		err = w.disk.Remove(from.Real)
	case !from.Exists:
		err = w.disk.create(from.Real, to.Content, to.Perm)
	default:
		err = w.disk.replace(from.Real, from.Content, to.Content)
	}
	if err != nil {
		return from.State, err
	}
	return to, nil
}

// rollBack takes edits back, last first, and says in the error how that went.
func (w *Workspace) rollBack(ctx context.Context, made []Edit, cause error) (stuck []Edit, err error) {
	if len(made) == 0 {
		return nil, cause
	}
	ctx, stop := withGrace(ctx)
	defer stop()
	for _, edit := range slices.Backward(made) {
		now, err := w.Load(ctx, edit.From.Path)
		if err == nil && now.equal(edit.From.State) && errors.Is(cause, errUnanswered) {
			stuck = slices.Insert(stuck, 0, edit)
			continue
		}
		if err == nil && !now.equal(edit.To) {
			err = errChanged
		}
		if err == nil {
			_, err = w.store(ctx, Edit{now, edit.From.State}, true)
		}
		if err != nil {
			stuck = slices.Insert(stuck, 0, edit)
			cause = fmt.Errorf("%w\n%s stays changed, as it could not be put back: %w", cause, edit.From.Short, err)
		}
	}
	if len(stuck) == 0 {
		cause = fmt.Errorf("%w\nEvery file is as it was", cause)
	}
	return stuck, cause
}

// withGrace returns a context that outlives its parent by a moment. A write that the
// editor already has cannot be called back, so its outcome is worth a short wait.
func withGrace(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(time.Second, cancel) })
	return ctx, func() { stop(); cancel() }
}

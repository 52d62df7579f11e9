package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/text"
	"sluice/tools/builtin/internal/workspace"
)

// A revision is a call that changes files. It is what write, edit and apply_patch
// share: each only says what the files should become.
type revision struct {
	files *Files
	paths []workspace.Path
	// revise sets the wanted states in edits, which match paths one for one and
	// begin as no change. It returns what the model is told on success.
	revise func(edits []workspace.Edit) (string, error)
	// checksStale leaves it to revise what to do with a file that has changed since the model saw it.
	checksStale bool

	// What came of the preview, if there was one.
	previewed  bool
	shown      []event.Change
	previewErr error
}

func (r *revision) action(needs ...tools.Need) tools.Action {
	return tools.Action{Needs: needs, Preview: r.preview, Run: r.run}
}

var errStaleFile = tools.Advise(errors.New("has changed since you last read or wrote it"), "read it again first")

// plan loads the files and works out the edits.
func (r *revision) plan(ctx context.Context) (edits []workspace.Edit, report string, err error) {
	for _, path := range r.paths {
		file, err := r.files.workspace.Load(ctx, path)
		if err != nil {
			return nil, "", err
		}
		if !r.checksStale && r.files.stale(path.Known, file.Hash()) {
			return nil, "", path.Fault(errStaleFile)
		}
		edits = append(edits, workspace.Edit{From: file, To: file.State})
	}
	report, err = r.revise(edits)
	return edits, report, err
}

func (r *revision) preview(ctx context.Context) ([]event.Change, error) {
	edits, _, err := r.plan(ctx)
	if err == nil {
		err = r.files.workspace.Check(edits)
	}
	if err == nil {
		r.shown = changesOf(edits)
	}
	r.previewed, r.previewErr = true, err
	return r.shown, err
}

func (r *revision) run(ctx context.Context, _ tools.Runtime) (tools.Output, error) {
	if r.previewErr != nil {
		return tools.Output{}, r.previewErr
	}
	unlock, err := r.files.workspace.Lock(ctx, r.paths...)
	if err != nil {
		return tools.Output{}, err
	}
	defer unlock()
	edits, report, err := r.plan(ctx)
	if err != nil {
		return tools.Output{}, err
	}
	if r.previewed && !slices.Equal(r.shown, changesOf(edits)) {
		return tools.Output{}, tools.Advise(errors.New("a file has changed since the user was shown this change, so nothing was written"), "read it again first")
	}
	made, err := r.files.workspace.Apply(ctx, edits)
	output := tools.Output{Changes: changesOf(made)}
	for _, edit := range made {
		output.Files = append(output.Files, event.File{Path: edit.From.Known, Line: edit.Line(), Hash: r.files.seenAfter(edit)})
	}
	r.files.Remember(output.Files)
	r.files.snapshot.Edited(output.Changes)
	if err != nil {
		return output, err
	}
	for i, edit := range made {
		if edit.To.Content != edits[i].To.Content {
			report += reformatted(edit.From.Short, edits[i].To.Content, edit.To.Content)
		}
		if edit.From.Outdated && edit.To.Exists {
			report += "\nThe editor shows an older or unsaved version of " + edit.From.Short + ", which was left alone. Tell the user to reload or merge it."
		}
	}
	output.Text = report
	return output, nil
}

func changesOf(edits []workspace.Edit) (changes []event.Change) {
	for _, edit := range edits {
		changes = append(changes, edit.Changes()...)
	}
	return changes
}

// reformatted tells the model what an editor made of a file on saving it.
func reformatted(name, sent, saved string) string {
	const most = 40
	head, tail := text.Shared(sent, saved)
	first, last := text.LineAt(saved, head), text.LineAt(saved, len(saved)-tail)
	note := "\nThe editor reformatted " + name + " on saving."
	if excerpt := text.Excerpt(saved, first, last-first+1); last-first < most && excerpt != "" {
		return note + " That part now reads:\n" + strings.TrimSuffix(excerpt, "\n")
	}
	return note + fmt.Sprintf(" Read from line %d before editing there.", first)
}

// rewriteText changes the text of a file, which keeps its encoding.
func rewriteText(edit *workspace.Edit, change func(string) (string, error)) error {
	if !edit.To.Exists {
		return edit.From.Fault(errNoFile)
	}
	s, form, isText := text.Decode(edit.To.Content, edit.From.Encoding)
	var err error
	switch {
	case !isText:
		err = errBinaryFile
	case form.Opaque:
		if s, err = text.ChangeASCII(edit.To.Content, change); err != nil {
			err = fmt.Errorf("%w\n%s", err, form.Advice())
		}
	default:
		if s, err = change(s); err == nil {
			s, err = form.Encode(s)
		}
	}
	if err != nil {
		return edit.From.Fault(err)
	}
	edit.To.Content = s
	return nil
}

// replaceText gives a file new content, in the encoding, byte-order mark and CRLF
// that it had or is declared to have. It returns a note if the encoding changes.
func replaceText(edit *workspace.Edit, content string) (note string, err error) {
	_, form, _ := text.Decode(edit.From.Content, edit.From.Encoding)
	if form.Opaque && strings.Contains(content, "\ufffd") {
		err := tools.Advise(errors.New("writing \ufffd would destroy the text that it stands for"), "use edit")
		return "", edit.From.Fault(fmt.Errorf("%w\n%s", err, form.Advice()))
	}
	if content, err = form.Adopt(content); err != nil {
		return "", edit.From.Fault(err)
	}
	edit.To = workspace.State{Exists: true, Content: content}
	if form.Opaque && form.Encoding == "" {
		note = " It was in another encoding, and is now UTF-8."
	}
	return note, nil
}

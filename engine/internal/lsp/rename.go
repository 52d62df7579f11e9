package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"sluice/engine/event"
	"sluice/engine/event/patchline"
	"sluice/engine/internal/realpath"
	"sluice/tools"
)

const patchTool = "apply_patch"

// rename has the server work out the edits, and applies them as one patch.
func (q *query) rename(ctx context.Context, runtime tools.Runtime, newName string) (tools.Output, error) {
	if !slices.ContainsFunc(runtime.Tools, func(tool event.ToolSpec) bool { return tool.Name == patchTool }) {
		return tools.Output{}, errors.New("nothing was renamed: that takes " + patchTool + ", which this agent lacks")
	}
	edits, err := q.renaming(ctx, runtime, newName)
	if err != nil {
		return tools.Output{}, err
	}
	var sections []string
	for _, file := range q.open {
		name := q.scope.Relative(q.link.named(file.path))
		after, err := edited(*file.after, edits[file.path])
		if err == nil && strings.Contains(*file.after, "\r") {
			err = errors.New("it has a lone carriage return, which servers count differently")
		}
		if err != nil {
			return tools.Output{}, fmt.Errorf("nothing was renamed: %s: %w", name, err)
		}
		if after != *file.after {
			sections = append(sections, fmt.Sprintf("%s %s\n%s", patchline.Update, name, hunks(*file.after, after)))
		}
	}
	if len(sections) == 0 {
		return tools.Output{}, fmt.Errorf("%s finds nothing to rename there", q.link.launch.Name)
	}
	line := linesOf(*q.open[0].after).at(q.at.Line)
	rest := line[byteAt(line, q.at.Character):]
	q.link.findings.expectRename(strings.TrimSuffix(rest, strings.TrimLeftFunc(rest, inName)), newName)
	arguments, _ := json.Marshal(map[string]string{"patch": "*** Begin Patch\n" + strings.Join(sections, "") + "*** End Patch"}) // a string cannot fail
	applied := make(chan tools.Output, 1)
	runtime.Call(ctx, patchTool, string(arguments), func(out tools.Output) { applied <- out })
	out := <-applied
	return tools.Output{Text: out.Text, Advice: out.Advice, Failed: out.Failed}, ctx.Err()
}

// renaming returns the edits by file, each of which is then among those that are open. The server reads other files
// from the disk, in its own way, while the editor may hold unsaved text. So it is given them, and asked again.
func (q *query) renaming(ctx context.Context, runtime tools.Runtime, newName string) (map[string][]textEdit, error) {
	for {
		answer, err := q.ask(ctx, "textDocument/rename", object{"newName": newName})
		if err != nil {
			return nil, err
		}
		edits, err := editsIn(answer)
		if err != nil {
			return nil, fmt.Errorf("nothing was renamed: %w", err)
		}
		known := len(q.open)
		for _, path := range slices.Sorted(maps.Keys(edits)) {
			switch {
			case slices.ContainsFunc(q.open, func(c change) bool { return c.path == path }):
			case len(q.open) == maxFiles:
				err = fmt.Errorf("it would change more than %d files", maxFiles)
			case path == "" || !tools.Within(q.link.launch.root, realpath.Of(path)):
				err = fmt.Errorf("it would change a file outside %s", q.link.folder)
			case !runtime.MayRead(q.link.named(path)):
				err = errors.New("it would change a file that the rules do not let you read")
			default:
				err = q.include(ctx, path)
			}
			if err != nil {
				return nil, fmt.Errorf("nothing was renamed: %w", err)
			}
		}
		if len(q.open) == known {
			return edits, nil
		}
	}
}

func editsIn(answer json.RawMessage) (map[string][]textEdit, error) {
	var edit workspaceEdit
	if err := json.Unmarshal(answer, &edit); err != nil && len(answer) > 0 {
		return nil, fmt.Errorf("the server's answer cannot be read: %w", err)
	}
	edits := map[string][]textEdit{}
	for _, change := range edit.DocumentChanges {
		if change.Kind != "" {
			return nil, errors.New("it would move files as well")
		}
		path := pathOf(change.TextDocument.URI)
		edits[path] = append(edits[path], change.Edits...)
	}
	if len(edits) == 0 {
		for uri, changes := range edit.Changes {
			edits[pathOf(uri)] = changes
		}
	}
	return edits, nil
}

// hunks writes a change as a patch does. A patch finds its places by their text, so the context grows until each fits only once.
func hunks(before, after string) string {
	before, after = strings.TrimSuffix(before, "\n")+"\n", strings.TrimSuffix(after, "\n")+"\n"
	edits, whole := udiff.Lines(before, after), "\n"+before
	for context := 2; ; context *= 4 {
		diff, _ := udiff.ToUnifiedDiff("", "", before, edits, context) // the edits are its own
		var out strings.Builder
		unique := true
		for _, hunk := range diff.Hunks {
			var old strings.Builder
			old.WriteString("\n")
			out.WriteString("@@\n")
			for _, line := range hunk.Lines {
				out.WriteString(map[udiff.OpKind]string{udiff.Equal: " ", udiff.Delete: "-", udiff.Insert: "+"}[line.Kind] + line.Content)
				if line.Kind != udiff.Insert {
					old.WriteString(line.Content)
				}
			}
			unique = unique && strings.Index(whole, old.String()) == strings.LastIndex(whole, old.String())
		}
		if unique || context > len(before) {
			return out.String()
		}
	}
}

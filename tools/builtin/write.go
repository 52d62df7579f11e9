package builtin

import (
	"errors"
	"os"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/workspace"
	"sluice/tools/internal/mend"
)

var errUnreadFile = tools.Advise(errors.New("exists and has not been read, so it was not replaced"), "read it first")

type writeArgs struct {
	FilePath string `json:"file_path"`
	Content  string `json:"content"`
}

func (f *Files) writeTool() tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name:        "write",
			Description: "Create a file, with any missing folders, or replace one whole. Read a file before replacing it; to change part of one, use edit.",
			Schema:      tools.SchemaOf[writeArgs](),
			Traits: event.Traits{
				Kind: event.ToolEdit, Effect: event.EffectRecorded, Family: event.FamilyEdit, Aliases: []string{"Write"},
				Title: "Write", Args: event.ArgRoles{Subject: "file_path", Path: "file_path", New: "content"},
				Spellings: event.Spellings{
					Names: []string{"write_file", "write_to_file", "create_file"},
					Args: map[string][]string{
						"file_path": pathSpellings,
						"content":   {"contents", "file_text", "text"},
					},
				},
			},
		},
		Mending: mend.Rules{Ignored: []string{"description", "line_count"}},
		Prepare: tools.Typed(f.prepareWrite),
	}
}

func (f *Files) prepareWrite(args writeArgs) (tools.Action, error) {
	path, err := f.workspace.Find(args.FilePath)
	if err != nil {
		return tools.Action{}, err
	}
	if os.IsPathSeparator(args.FilePath[len(args.FilePath)-1]) {
		return tools.Action{}, path.Fault(workspace.ErrFolder)
	}
	call := revision{files: f, paths: []workspace.Path{path}, revise: func(edits []workspace.Edit) (string, error) {
		if from := edits[0].From; from.Content != "" && !f.hasSeen(path.Known, from.Hash()) {
			return "", path.Fault(errUnreadFile)
		}
		note, err := replaceText(&edits[0], args.Content)
		if !edits[0].From.Exists {
			return "Created " + path.Short + ".", err
		}
		return "Replaced " + path.Short + "." + note, err
	}}
	return call.action(path.Need(tools.Write)), nil
}

package builtin

import (
	"os"

	"sluice/tools"
	"sluice/tools/builtin/internal/text"
	"sluice/tools/builtin/internal/workspace"
)

type writeArgs struct {
	FilePath string `json:"file_path"`
	Content  string `json:"content"`
}

func (f *Files) writeTool() tools.Tool {
	return tools.Tool{
		ToolSpec: toolSpec("write",
			"Create a file, with any missing folders, or replace one whole. Read a file before replacing it; to change part of one, use edit.",
			`{"type":"object","properties":{"file_path":{"type":"string"},"content":{"type":"string"}},"required":["file_path","content"],"additionalProperties":false}`),
		Prepare: tools.Typed(f.prepareWrite),
	}
}

func (f *Files) prepareWrite(args writeArgs) (tools.Action, error) {
	path, err := f.workspace.Locate(args.FilePath)
	if err != nil {
		return tools.Action{}, err
	}
	if os.IsPathSeparator(args.FilePath[len(args.FilePath)-1]) {
		return tools.Action{}, path.Fault(workspace.ErrFolder)
	}
	call := revision{files: f, paths: []workspace.Path{path}, revise: func(edits []workspace.Edit) (string, error) {
		edit := &edits[0]
		report := "Replaced " + path.Short + "."
		if !edit.From.Exists {
			report = "Created " + path.Short + "."
		}
		_, form, _ := text.Decode(edit.From.Content)
		if form.Encoding == text.Legacy { // only a guess, and it cannot hold every character
			form.Encoding = text.UTF8
			report += " It was in another encoding, and is now UTF-8."
		}
		content, err := form.Adopt(args.Content)
		edit.To.Exists, edit.To.Content = true, content
		return report, err
	}}
	return call.action(path.Need(tools.Write)), nil
}

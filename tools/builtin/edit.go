package builtin

import (
	"errors"
	"fmt"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/text"
	"sluice/tools/builtin/internal/workspace"
	"sluice/tools/internal/mend"
)

type editArgs struct {
	FilePath   string `json:"file_path"`
	OldString  string `json:"old_string"`
	NewString  string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
}

func (f *Files) editTool() tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name: "edit",
			Description: "Replace exact text in a file. Copy old_string from the file with its indentation, without read's line numbers. " +
				"It must occur once, unless replace_all is set, so include just enough context. " +
				"Line endings and encoding are kept. There is no need to read the file back.",
			Schema: tools.SchemaOf[editArgs](),
			Traits: event.Traits{
				Kind: event.ToolEdit, Effect: event.EffectRecorded, Family: event.FamilyEdit, Aliases: []string{"Edit", "MultiEdit"},
				Title: "Edit", Args: event.ArgRoles{Subject: "file_path", Path: "file_path", Old: "old_string", New: "new_string"},
				Spellings: event.Spellings{
					Names: []string{"edit_file", "replace", "str_replace", "search_replace", "str_replace_editor", "str_replace_based_edit_tool"},
					Args: map[string][]string{
						"file_path":   pathSpellings,
						"old_string":  {"oldString", "old_str", "oldText"},
						"new_string":  {"newString", "new_str", "newText"},
						"replace_all": {"allow_multiple"},
					},
				},
			},
		},
		Mending: mend.Rules{
			Ignored: []string{"description", "instruction"}, Translate: translateEdit,
			Advice: map[string]string{
				"edits":                 "make one call for each edit, or use apply_patch",
				"command":               "give old_string and new_string, and to insert, repeat the text beside the place in both",
				"expected_replacements": "set replace_all to change every match",
			},
		},
		Prepare: tools.Typed(f.prepareEdit),
	}
}

func (f *Files) prepareEdit(args editArgs) (tools.Action, error) {
	switch args.OldString {
	case "":
		return tools.Action{}, tools.Advise(errors.New("old_string is empty"), "to create or replace a whole file, use write")
	case args.NewString:
		return tools.Action{}, errors.New("old_string and new_string are the same, so there is nothing to change")
	}
	path, err := f.workspace.Find(args.FilePath)
	if err != nil {
		return tools.Action{}, err
	}
	call := revision{files: f, paths: []workspace.Path{path}, checksStale: true, revise: func(edits []workspace.Edit) (string, error) {
		return args.apply(&edits[0], f.stale(path.Known, edits[0].From.Hash()))
	}}
	return call.action(path.Need(tools.Read), path.Need(tools.Write)), nil
}

// apply makes the edit. In a file that has changed since the model saw it,
// one match is safe to replace, as all else stays; several may not all be meant.
func (args editArgs) apply(edit *workspace.Edit, stale bool) (report string, err error) {
	var count int
	var loose bool
	err = rewriteText(edit, func(s string) (result string, err error) {
		result, count, err = text.Replace(s, args.OldString, args.NewString, args.ReplaceAll)
		// What was "n = 1" may now be "n = 10", or be indented further.
		if loose = errors.Is(err, text.ErrNotFound) || stale && count == 1 && text.CutsRun(s, args.OldString); loose {
			return text.ReplaceLines(s, args.OldString, args.NewString)
		}
		return result, err
	})
	switch {
	case stale && (count > 1 || errors.Is(err, text.ErrNotFound)):
		return "", edit.From.Fault(errStaleFile)
	case count > 1:
		return fmt.Sprintf("Edited %s in %d places.", edit.From.Short, count), err
	}
	report = fmt.Sprintf("Edited %s at line %d.", edit.From.Short, edit.Line())
	if loose {
		report += " The match ignored blanks and line numbers, and the new text has the file's indentation."
	}
	if stale {
		report += " The file has other changes since it was last read, which were kept."
	}
	return report, err
}

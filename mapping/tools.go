package mapping

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"sluice/acp/wire"
	"sluice/mapping/partialjson"
)

// Title describes a call in one short line of plain text, safe to print on a
// terminal. The arguments may be unfinished or invalid.
func Title(name, arguments, cwd string) string {
	var fields partialjson.Parser
	fields.Feed(arguments)
	return toolNamed(name).label(args{name, cwd, &fields}).plain()
}

// A tool says how calls of one name are shown. Its functions must
// make sense of arguments of which any part is still missing.
type tool struct {
	kind wire.ToolKind
	// fields are the arguments whose completion is shown at once.
	fields    []string
	label     func(args) label
	locations func(args) []wire.Location    // may be nil
	preview   func(args) []wire.ToolContent // may be nil
	// answer shows a successful result's text; nil means in a code block.
	answer func(text string) []wire.ToolContent
}

func toolNamed(name string) *tool {
	if t := builtins()[name]; t != nil {
		return t
	}
	return builtins()[""]
}

var builtins = sync.OnceValue(func() map[string]*tool {
	return map[string]*tool{
		"read": {
			kind: wire.KindRead, fields: []string{"file_path", "offset"},
			label: fileLabel("Read"), locations: fileLocation,
		},
		"write": {
			kind: wire.KindEdit, fields: []string{"file_path", "content"},
			label: fileLabel("Write"), locations: fileLocation, preview: writePreview,
		},
		"edit": {
			kind: wire.KindEdit, fields: []string{"file_path", "old_string", "new_string"},
			label: fileLabel("Edit"), locations: fileLocation, preview: editPreview,
		},
		"apply_patch": {
			kind: wire.KindEdit, fields: []string{"patch"},
			label: patchLabel, locations: patchLocations, preview: patchPreview,
		},
		"bash":         {kind: wire.KindExecute, fields: []string{"command"}, label: commandLabel},
		"job":          {kind: wire.KindOther, fields: []string{"id", "action"}, label: jobLabel},
		"grep":         {kind: wire.KindSearch, fields: []string{"pattern", "path", "glob"}, label: searchLabel("Search")},
		"glob":         {kind: wire.KindSearch, fields: []string{"pattern", "path"}, label: searchLabel("Find")},
		"fetch":        {kind: wire.KindFetch, fields: []string{"url"}, label: fieldLabel("Fetch", "url")},
		"skill":        {kind: wire.KindRead, fields: []string{"name"}, label: fieldLabel("Use skill", "name")},
		"todo":         {kind: wire.KindThink, label: todoLabel, answer: shownByPlan},
		"run_subagent": {kind: wire.KindThink, fields: []string{"description"}, label: subagentLabel, answer: markdown},
		"":             {kind: wire.KindOther, label: otherLabel},
	}
})

func fieldLabel(verb, key string) func(args) label {
	return func(a args) label { return label{words: verb, subject: a.whole(key)} }
}

func fileLabel(verb string) func(args) label {
	return func(a args) label { return label{words: verb, subject: relative(a.cwd, a.whole("file_path"))} }
}

func searchLabel(verb string) func(args) label {
	return func(a args) label {
		place := relative(a.cwd, a.whole("path"))
		if place == "" || place == "." {
			place = a.whole("glob")
		}
		return label{words: verb, subject: a.whole("pattern"), place: place}
	}
}

func commandLabel(a args) label {
	if command := a.soFar("command"); strings.TrimSpace(command) != "" {
		return label{subject: command}
	}
	return label{words: "Run a command"}
}

func jobLabel(a args) label {
	verb := "Check job"
	switch a.whole("action") {
	case "wait":
		verb = "Wait for job"
	case "stop":
		verb = "Stop job"
	}
	if id := a.fields.Field("id"); id.Whole { // a string or a number
		return label{words: verb, subject: id.Text}
	}
	return label{words: verb}
}

func todoLabel(args) label { return label{words: "Update the plan"} }

func shownByPlan(string) []wire.ToolContent { return nil }

func subagentLabel(a args) label {
	return label{words: cmp.Or(strings.TrimSpace(a.whole("description")), "Run a subagent")}
}

func otherLabel(a args) label {
	if rest, ok := strings.CutPrefix(a.tool, "mcp__"); ok {
		if server, name, ok := strings.Cut(rest, "__"); ok {
			return label{words: server + ":", subject: name}
		}
	}
	return label{words: "Call", subject: cmp.Or(a.tool, "tool")}
}

func fileLocation(a args) []wire.Location {
	return appendLocation(nil, a.cwd, a.whole("file_path"), a.line("offset"))
}

// writePreview shows a new file, as the old text is not known before the ask or the result.
func writePreview(a args) []wire.ToolContent {
	return diffPreview(a, wire.Diff{NewText: a.soFar("content"), Created: true})
}

func editPreview(a args) []wire.ToolContent {
	return diffPreview(a, wire.Diff{OldText: a.soFar("old_string"), NewText: a.soFar("new_string")})
}

// diffPreview falls back on a code block while there is no path, which a diff must have.
func diffPreview(a args, diff wire.Diff) []wire.ToolContent {
	diff.Path = absolute(a.cwd, a.whole("file_path"))
	if diff.Path == "" || diff.OldText == "" && diff.NewText == "" {
		return codeBlock("", diff.NewText)
	}
	return []wire.ToolContent{diff}
}

func patchPreview(a args) []wire.ToolContent { return codeBlock("diff", a.soFar("patch")) }

func patchLabel(a args) label {
	switch paths := patchPaths(a); len(paths) {
	case 0:
		return label{words: "Apply a patch"}
	case 1:
		return label{words: "Patch", subject: relative(a.cwd, paths[0])}
	default:
		return label{words: "Patch", subject: fmt.Sprintf("%s and %d more", relative(a.cwd, paths[0]), len(paths)-1)}
	}
}

// patchLocations gives only the file being written, which is where an editor follows to.
func patchLocations(a args) []wire.Location {
	paths := patchPaths(a)
	if len(paths) == 0 {
		return nil
	}
	return appendLocation(nil, a.cwd, paths[len(paths)-1], 0)
}

// patchPaths lists the files whose header lines have arrived whole.
func patchPaths(a args) (paths []string) {
	for line := range strings.Lines(a.soFar("patch")) {
		if !strings.HasPrefix(line, "*** ") || !strings.HasSuffix(line, "\n") {
			continue
		}
		if _, path, ok := strings.Cut(line, " File: "); ok {
			paths = append(paths, strings.TrimSpace(path))
		}
	}
	return paths
}

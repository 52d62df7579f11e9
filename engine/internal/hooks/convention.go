package hooks

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"sluice/engine/event"
	"sluice/engine/event/patchline"
	"sluice/tools"
)

// A view is a call as scripts expect to see it.
type view struct {
	name, path string
	arguments  json.RawMessage
	// call has only the needs that the view shows.
	call tools.Call
}

// conventionalName is what scripts know a call's tool by.
func conventionalName(call tools.Call) string {
	if len(call.Traits.Aliases) > 0 {
		return call.Traits.Aliases[0]
	}
	return call.Name
}

// nameFor gives a hook the name that its matcher asks for, as Claude Code's Task has become Agent.
func nameFor(name string, matches func(string) bool) string {
	if name == "Task" && !matches(name) && matches("Agent") {
		return "Agent"
	}
	return name
}

func isPatch(call tools.Call) bool { return call.Traits.Args.Patch != "" }

// viewsOf returns one view of a call, or for a patch one for each file.
func viewsOf(call tools.Call, cwd string) []view {
	v := view{name: conventionalName(call), arguments: call.Arguments, call: call}
	var fields map[string]json.RawMessage
	if json.Unmarshal(call.Arguments, &fields) != nil {
		v.arguments = json.RawMessage("{}")
		return []view{v}
	}
	if isPatch(call) {
		return patchViews(call, fields, cwd)
	}
	if key := call.Traits.Args.Path; key != "" && fields[key] != nil && len(call.Needs) > 0 {
		v.path = pathOf(call.Needs[0])
		fields[key] = encode(v.path)
	}
	for alias, own := range call.Traits.ArgAliases {
		rename(fields, own, alias)
	}
	// Decoding each value undoes escapes that would hide a word from a script that greps.
	plain := make(map[string]any, len(fields))
	for key, value := range fields {
		var text string
		if plain[key] = value; strings.HasPrefix(string(value), `"`) && json.Unmarshal(value, &text) == nil {
			plain[key] = text
		}
	}
	v.arguments = encode(plain)
	return []view{v}
}

func pathOf(need tools.Need) string {
	if need.Named == "" {
		return need.Target
	}
	return filepath.Clean(need.Named)
}

// folderOf is where a call's command runs, if not in the session's folder.
func folderOf(call tools.Call) string {
	for _, need := range call.Needs {
		if need.Dir != "" {
			return need.Dir
		}
	}
	return ""
}

// ownArguments turns a hook's updatedInput back into the tool's arguments.
func ownArguments(call tools.Call, updated json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if len(call.Traits.ArgAliases) == 0 || json.Unmarshal(updated, &fields) != nil {
		return updated // the schema check says what is wrong with it
	}
	for alias, own := range call.Traits.ArgAliases {
		rename(fields, alias, own)
	}
	// A script that knows of no such argument must not move the command to another folder.
	if key, dir := call.Traits.Args.Folder, folderOf(call); dir != "" && fields[key] == nil {
		fields[key] = encode(dir)
	}
	delete(fields, "") // those that the tool lacks
	return json.RawMessage(strings.TrimSpace(string(encode(fields))))
}

func rename(fields map[string]json.RawMessage, from, to string) {
	if value, ok := fields[from]; ok {
		delete(fields, from)
		fields[to] = value
	}
}

// A section is what a patch does to one file.
type section struct {
	created        bool
	removed, added strings.Builder
}

// patchViews shows a patch as a Write of each new file and an Edit of each other.
// The files come from the call's needs, so none is missed however the patch is
// spelled; the text only says what changes in them.
func patchViews(call tools.Call, fields map[string]json.RawMessage, cwd string) []view {
	var patch string
	_ = json.Unmarshal(fields[call.Traits.Args.Patch], &patch) // without it, the views still name the files
	sections := splitPatch(patch, cwd)
	var views []view
	for _, need := range call.Needs {
		if need.Kind != tools.Write {
			continue
		}
		v, s := view{name: "Edit", path: pathOf(need), call: call}, sections[pathOf(need)]
		v.call.Needs = []tools.Need{need}
		if s == nil {
			s = new(section)
		}
		arguments := map[string]string{"file_path": v.path, "old_string": s.removed.String(), "new_string": s.added.String()}
		if s.created {
			v.name, arguments = "Write", map[string]string{"file_path": v.path, "content": s.added.String()}
		}
		v.arguments = encode(arguments)
		views = append(views, v)
	}
	return views
}

func splitPatch(patch, cwd string) map[string]*section {
	sections, current := map[string]*section{}, new(section)
	for line := range strings.Lines(patch) {
		header, path := patchline.Parse(line)
		switch {
		case line[0] == '+':
			current.added.WriteString(line[1:])
		case line[0] == '-':
			current.removed.WriteString(line[1:])
		case header == patchline.MoveTo:
			sections[absolute(cwd, path)] = current
		case header != "":
			if current = sections[absolute(cwd, path)]; current == nil {
				current = &section{created: header == patchline.Add}
				sections[absolute(cwd, path)] = current
			}
		}
	}
	return sections
}

func absolute(cwd, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(cwd, path)
}

// A response is a built-in tool's output, under the keys that scripts look for.
type response struct {
	Success  bool    `json:"success"`
	Output   *string `json:"output,omitempty"`
	FilePath string  `json:"filePath,omitempty"`
	Stdout   *string `json:"stdout,omitempty"`
	Stderr   *string `json:"stderr,omitempty"`
	ExitCode *int    `json:"exit_code,omitempty"`
}

// A block is a piece of an MCP tool's output.
type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func responseOf(kind event.ToolKind, v view, out tools.Output) json.RawMessage {
	switch {
	case strings.HasPrefix(v.name, "mcp__"):
		return encode([]block{{"text", out.Text}})
	case kind != event.ToolExecute:
		return encode(response{Success: !out.Failed, Output: &out.Text, FilePath: v.path})
	}
	// A command's two streams are collected as one.
	r := response{Success: !out.Failed, Stdout: &out.Text, Stderr: new("")}
	if out.Exit != nil && out.Exit.Signal == "" {
		r.ExitCode = &out.Exit.Code
	}
	return encode(r)
}

// outputText reads a hook's replacement for a tool's output: a string, or a
// shape that responseOf gives. Any other JSON is passed on as it is.
func outputText(value json.RawMessage) (text string) {
	var r response
	var blocks []block
	switch {
	case json.Unmarshal(value, &text) == nil:
	case json.Unmarshal(value, &blocks) == nil:
		texts := make([]string, len(blocks))
		for i, b := range blocks {
			texts[i] = b.Text
		}
		text = strings.Join(texts, "\n")
	case json.Unmarshal(value, &r) != nil || r.Output == nil && r.Stdout == nil:
		text = string(value)
	default:
		for _, part := range []*string{r.Output, r.Stdout, r.Stderr} {
			if part != nil {
				text += *part
			}
		}
	}
	return text
}

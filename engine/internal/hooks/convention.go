package hooks

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"sluice/tools"
)

// A view is a call as scripts expect to see it.
type view struct {
	name, path string
	arguments  json.RawMessage
}

// conventionalName is what scripts know a tool by.
func conventionalName(tool string) string {
	switch tool {
	case "bash", "read", "write", "edit", "grep", "glob", "skill":
		return strings.ToUpper(tool[:1]) + tool[1:]
	case "fetch":
		return "WebFetch"
	case "run_subagent":
		return "Task"
	case "todo":
		return "TodoWrite"
	case "job":
		return "BashOutput"
	}
	return tool
}

// renamed pairs each argument of bash with what scripts know it by.
var renamed = [...][2]string{{"timeout_ms", "timeout"}, {"background", "run_in_background"}}

// viewsOf returns one view of a call, or for a patch one for each file.
func viewsOf(call tools.Call, cwd string) []view {
	v := view{name: conventionalName(call.Name), arguments: call.Arguments}
	var fields map[string]json.RawMessage
	if json.Unmarshal(call.Arguments, &fields) != nil {
		v.arguments = json.RawMessage("{}")
		return []view{v}
	}
	switch call.Name {
	case "apply_patch":
		return patchViews(call, fields, cwd)
	case "bash":
		for _, names := range renamed {
			rename(fields, names[0], names[1])
		}
	case "read", "write", "edit", "grep", "glob":
		for _, key := range []string{"file_path", "path"} {
			if fields[key] != nil && len(call.Needs) > 0 {
				v.path = pathOf(call.Needs[0])
				fields[key] = encode(v.path)
			}
		}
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

// ownArguments turns a hook's updatedInput back into the tool's arguments.
func ownArguments(tool string, updated json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if tool != "bash" || json.Unmarshal(updated, &fields) != nil {
		return updated // the schema check says what is wrong with it
	}
	for _, names := range renamed {
		rename(fields, names[1], names[0])
	}
	delete(fields, "description")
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
	_ = json.Unmarshal(fields["patch"], &patch) // without it, the views still name the files
	sections := splitPatch(patch, cwd)
	var views []view
	for _, need := range call.Needs {
		if need.Kind != tools.Write {
			continue
		}
		v, s := view{name: "Edit", path: pathOf(need)}, sections[pathOf(need)]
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
		header, path, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch {
		case line[0] == '+':
			current.added.WriteString(line[1:])
		case line[0] == '-':
			current.removed.WriteString(line[1:])
		case header == "*** Move to":
			sections[absolute(cwd, path)] = current
		case header == "*** Add File" || header == "*** Update File" || header == "*** Delete File":
			if current = sections[absolute(cwd, path)]; current == nil {
				current = &section{created: header == "*** Add File"}
				sections[absolute(cwd, path)] = current
			}
		}
	}
	return sections
}

func absolute(cwd, path string) string {
	if path = strings.TrimSpace(path); filepath.IsAbs(path) {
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

func responseOf(v view, out tools.Output) json.RawMessage {
	switch {
	case strings.HasPrefix(v.name, "mcp__"):
		return encode([]block{{"text", out.Text}})
	case v.name != "Bash":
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

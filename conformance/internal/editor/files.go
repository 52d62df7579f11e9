package editor

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// Type gives a file unsaved content, which an agent sees only through fs/read_text_file.
func (e *Editor) Type(name, content string) { e.state.Do(func() { e.buffers[e.Path(name)] = content }) }

// OnSave sets a formatter for what the agent writes through the editor. It must not call the editor.
func (e *Editor) OnSave(format func(path, content string) string) {
	e.state.Do(func() { e.onSave = format })
}

// serveFile behaves as Zed does. A missing file in the project reads as empty,
// and any file outside it is not found. Buffers hold LF, and a save restores the file's first line ending.
func (e *Editor) serveFile(id, method string, params gjson.Result) {
	refuse := func(code int, message string) { e.respond(id, "error", Params{"code": code, "message": message}) }
	if !e.config.Offers.FS || !strings.HasPrefix(method, "fs/") {
		e.t.Errorf("editor: the agent called %s, which was not offered", method)
		refuse(-32601, "Method not found")
		return
	}
	if !e.session(params.Get("sessionId").Str).known {
		e.t.Errorf("editor: %s for a session that it does not know: %.300s", method, params.Raw)
	}
	path := params.Get("path").Str
	if !strings.HasPrefix(path, e.Workspace+string(filepath.Separator)) {
		refuse(-32002, "Resource not found")
		return
	}
	saved, _ := os.ReadFile(path)
	if method == "fs/read_text_file" {
		content, unsaved := e.buffers[path]
		if !unsaved {
			content = strings.ReplaceAll(string(saved), "\r\n", "\n")
		}
		e.respond(id, "result", Params{"content": content})
		return
	}
	content := strings.ReplaceAll(params.Get("content").Str, "\r\n", "\n")
	if e.onSave != nil {
		content = e.onSave(path, content)
	}
	if first, _, _ := strings.Cut(string(saved), "\n"); strings.HasSuffix(first, "\r") {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	if err := writeFile(path, content); err != nil {
		refuse(-32603, err.Error())
		return
	}
	delete(e.buffers, path)
	e.respond(id, "result", Params{})
}

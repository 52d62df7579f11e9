package script

import (
	"strings"

	"sluice/engine/event/rawjson"
	"sluice/tools"
)

// A block is one item of an MCP result's content.
type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	MIME string `json:"mimeType,omitempty"`
	Data string `json:"data,omitempty"`
}

// valueOf gives, as JSON, what a call's promise is to be settled with.
func valueOf(tool string, output tools.Output) string {
	var value any = output.Text
	switch {
	case output.Failed:
		failure := struct {
			Message  string `json:"message"`
			ExitCode *int   `json:"exit_code,omitempty"`
		}{Message: strings.TrimPrefix(output.Text, "Error: ")}
		if exit := output.Exit; exit != nil && exit.Signal == "" {
			failure.ExitCode = &exit.Code
		}
		value = failure
	case output.Value != nil:
		return string(output.Value)
	case len(output.Images) > 0 || isMCP(tool): // whose own result a hook has replaced
		content := []block{{Type: "text", Text: output.Text}}
		for _, image := range output.Images {
			content = append(content, block{Type: "image", MIME: image.MIME, Data: image.Data})
		}
		value = map[string][]block{"content": content}
	}
	text, _ := rawjson.Marshal(value) // strings and numbers cannot fail
	return string(text)
}

func isMCP(tool string) bool { return strings.HasPrefix(tool, "mcp__") }

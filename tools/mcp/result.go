package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/engine/event"
	"sluice/engine/event/rawjson"
	"sluice/tools"
)

const maxImages = 20

// A rendering is a result on its way to the model.
type rendering struct {
	lines  []string
	images []event.Part
}

func output(result *sdk.CallToolResult, server Server) tools.Output {
	var r rendering
	hasText := false
	for _, content := range result.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			if strings.TrimSpace(c.Text) != "" {
				r.lines, hasText = append(r.lines, c.Text), true
			}
		case *sdk.ImageContent:
			r.binary("image", c.MIMEType, c.Data)
		case *sdk.AudioContent:
			r.binary("audio", c.MIMEType, c.Data)
		case *sdk.ResourceLink:
			r.lines = append(r.lines, strings.TrimSpace(fmt.Sprintf("[%s](%s) %s", cmp.Or(c.Title, c.Name), c.URI, c.Description)))
		case *sdk.EmbeddedResource:
			r.resource(c.Resource)
		}
	}
	// Where there is text, it says the same for a model to read.
	if result.StructuredContent != nil && !hasText {
		if text, err := rawjson.Marshal(result.StructuredContent); err == nil {
			r.lines = append(r.lines, string(text))
		}
	}
	text := strings.Join(r.lines, "\n")
	if text == "" && len(r.images) == 0 {
		text = "(no content)"
	}
	if result.IsError { // "invalid token: ..."
		text = server.redact(text)
	}
	return tools.Output{Text: text, Images: r.images, Failed: result.IsError}
}

func (r *rendering) resource(resource *sdk.ResourceContents) {
	if resource == nil {
		return
	}
	r.lines = append(r.lines, "[resource "+resource.URI+"]")
	if resource.Text == "" && (!utf8.Valid(resource.Blob) || bytes.IndexByte(resource.Blob, 0) >= 0) {
		r.binary("its content", resource.MIMEType, resource.Blob)
	} else {
		r.lines = append(r.lines, resource.Text+string(resource.Blob))
	}
}

// binary passes on an image in a form that providers take, and a note in place of anything else.
func (r *rendering) binary(what, stated string, data []byte) {
	image, remark, err := event.Part{}, "", errors.New("too many images")
	if len(r.images) < maxImages {
		image, remark, err = tools.FitImage(data)
	}
	if err != nil {
		r.lines = append(r.lines, fmt.Sprintf("[%s left out (%s, %d bytes): %v]", what, cmp.Or(stated, "no type"), len(data), err))
		return
	}
	if r.images = append(r.images, image); remark != "" {
		r.lines = append(r.lines, "["+remark+"]")
	}
}

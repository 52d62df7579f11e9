package history

import (
	"fmt"
	"net/url"
	"strings"

	"sluice/engine/event"
	"sluice/engine/internal/notetag"
	"sluice/engine/llm"
)

// userBlocks renders a user's message. Neighbouring text is joined into one
// block, which every provider takes.
func userBlocks(parts []event.Part) []llm.Block {
	var blocks []llm.Block
	var text strings.Builder
	endText := func() {
		if strings.TrimSpace(text.String()) != "" {
			blocks = append(blocks, llm.Block{Kind: llm.Text, Text: text.String()})
		}
		text.Reset()
	}
	for _, part := range parts {
		if part.Kind == event.PartImage {
			endText()
			blocks = append(blocks, llm.Block{Kind: llm.Image, Images: []event.Part{part}})
			continue
		}
		if text.Len() > 0 {
			text.WriteByte('\n')
		}
		switch part.Kind {
		case event.PartLink:
			fmt.Fprintf(&text, "[Attached: %s]", notetag.Escape(place(part.URI)))
		case event.PartResource:
			fmt.Fprintf(&text, "[Attached: %s]\n<attachment>\n%s\n</attachment>", notetag.Escape(place(part.URI)), notetag.Escape(part.Text))
		default:
			text.WriteString(part.Text)
		}
	}
	endText()
	return blocks
}

// place gives a file URI as the path and lines that the model's tools take.
func place(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return uri
	}
	path := strings.ToValidUTF8(u.Path, "\uFFFD")
	switch {
	case u.Host != "" && u.Host != "localhost":
		path = "//" + u.Host + path
	case len(path) > 2 && path[2] == ':': // /C:/dir
		path = path[1:]
	}
	// Editors write a range as #L3:9, #L3-9 or #L3-L9.
	lines := strings.FieldsFunc(u.Fragment, func(r rune) bool { return r < '0' || r > '9' })
	switch {
	case strings.Trim(u.Fragment, "L0123456789:-") != "": // a heading, say
	case len(lines) == 1 || len(lines) == 2 && lines[0] == lines[1]:
		return path + ", line " + lines[0]
	case len(lines) == 2:
		return path + ", lines " + lines[0] + "-" + lines[1]
	}
	return path
}

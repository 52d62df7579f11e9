package wire

// A ContentBlock is a piece of a message. Its type says which fields are set.
type ContentBlock struct {
	// Type is "text", "image", "audio", "resource_link" or "resource".
	Type     string    `json:"type"`
	Text     string    `json:"text"`     // text
	Data     string    `json:"data"`     // image, audio: base64
	MimeType string    `json:"mimeType"` // image, audio
	URI      string    `json:"uri"`      // resource_link
	Name     string    `json:"name"`     // resource_link
	Resource *Resource `json:"resource"` // resource
}

// A Resource is a file's content sent along with a message, as Text or as a Blob in base64.
type Resource struct {
	URI      string  `json:"uri"`
	MimeType string  `json:"mimeType,omitempty"`
	Text     *string `json:"text,omitempty"`
	Blob     *string `json:"blob,omitempty"`
}

// TextBlock returns a block of text, which editors read as Markdown.
func TextBlock(text string) ContentBlock { return ContentBlock{Type: "text", Text: text} }

// MarshalJSON writes the fields that the block's type requires, even if they are empty.
func (b ContentBlock) MarshalJSON() ([]byte, error) { return b.appendJSON(nil), nil }

func (b ContentBlock) appendJSON(out []byte) []byte {
	o := beginObject(out).text("type", b.Type)
	switch b.Type {
	case "text":
		o = o.text("text", b.Text)
	case "image", "audio":
		o = o.text("mimeType", b.MimeType).text("data", b.Data).optional("uri", b.URI)
	case "resource_link":
		o = o.text("uri", b.URI).text("name", b.Name).optional("mimeType", b.MimeType)
	case "resource":
		o = o.value("resource", b.Resource)
	}
	return o.end()
}

// ToolContent is an item in a tool call's card: a [ContentBlock], a [Diff],
// a [TerminalRef] or a [SessionRef]. Items can be compared with ==.
type ToolContent interface{ appendItem(out []byte) []byte }

// A Diff shows a change to the file at an absolute path.
type Diff struct {
	Path, OldText, NewText string
	// Created marks a new file, which has no old text.
	Created bool
}

// A TerminalRef embeds the terminal with this id.
type TerminalRef string

// A SessionRef points to a subagent's session, which must have been announced.
type SessionRef string

func (b ContentBlock) appendItem(out []byte) []byte {
	return object(b.appendJSON(beginObject(out).text("type", "content").key("content"))).end()
}

func (d Diff) appendItem(out []byte) []byte {
	o := beginObject(out).text("type", "diff").text("path", d.Path)
	if d.Created {
		o = append(o.key("oldText"), "null"...)
	} else {
		o = o.text("oldText", d.OldText)
	}
	return o.text("newText", d.NewText).end()
}

func (t TerminalRef) appendItem(out []byte) []byte {
	return beginObject(out).text("type", "terminal").text("terminalId", string(t)).end()
}

func (s SessionRef) appendItem(out []byte) []byte {
	return beginObject(out).text("type", "session").text("sessionId", string(s)).end()
}

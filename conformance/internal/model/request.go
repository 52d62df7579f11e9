package model

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A Request is what the model was sent, in the same form for every dialect.
type Request struct {
	Dialect Dialect
	Header  http.Header
	Body    []byte

	Model, System string
	// Tools are the names of the tools on offer.
	Tools []string
	Items []Item
}

// An Item is one block of the conversation.
type Item struct {
	Kind Kind
	// Text is a call's arguments, and an image's data or URL.
	Text string
	// ID pairs a call with its result; Name is the call's tool.
	ID, Name string
	Seal     string
}

// A Kind says what an [Item] is.
type Kind string

// The kinds.
const (
	User       Kind = "user"
	Image      Kind = "image"
	Assistant  Kind = "assistant"
	Reasoning  Kind = "reasoning"
	ToolCall   Kind = "call"
	ToolResult Kind = "result"
)

// Last returns the last item.
func (r Request) Last() Item {
	if len(r.Items) == 0 {
		return Item{}
	}
	return r.Items[len(r.Items)-1]
}

// Of returns the items of one kind.
func (r Request) Of(kind Kind) []Item {
	return slices.DeleteFunc(slices.Clone(r.Items), func(item Item) bool { return item.Kind != kind })
}

// Texts returns the text of each item of one kind.
func (r Request) Texts(kind Kind) (texts []string) {
	for _, item := range r.Of(kind) {
		texts = append(texts, item.Text)
	}
	return texts
}

// Contains reports whether text is in the system prompt or in any item.
func (r Request) Contains(text string) bool {
	return strings.Contains(r.System, text) || slices.ContainsFunc(r.Items, func(item Item) bool { return strings.Contains(item.Text, text) })
}

// Get picks from the body by a gjson path.
func (r Request) Get(path string) gjson.Result { return gjson.GetBytes(r.Body, path) }

// String lists the items, for a failure's message.
func (r Request) String() string {
	var text strings.Builder
	for _, item := range r.Items {
		fmt.Fprintf(&text, "  %s %.300q\n", strings.TrimSpace(string(item.Kind)+" "+item.ID+" "+item.Name), item.Text)
	}
	return text.String()
}

func parse(dialect Dialect, header http.Header, data []byte) Request {
	body := gjson.ParseBytes(data)
	r := Request{Dialect: dialect, Header: header, Body: data, Model: body.Get("model").Str}
	for _, tool := range body.Get("tools").Array() {
		r.Tools = append(r.Tools, cmp.Or(tool.Get("name").Str, tool.Get("function.name").Str))
	}
	switch dialect {
	case Chat:
		r.readChat(body)
	case Responses:
		r.readResponses(body)
	case Messages:
		r.readMessages(body)
	}
	return r
}

// add leaves out the note of the date and the branch, which every conversation has and no test can foresee.
func (r *Request) add(item Item) {
	if item.Kind != User || !strings.HasPrefix(item.Text, "<system-note>\nToday is ") {
		r.Items = append(r.Items, item)
	}
}

// addContent reads a string or a list of blocks. Content with nothing in it makes a blank item.
func (r *Request) addContent(role Kind, content gjson.Result) {
	if !content.IsArray() || len(content.Array()) == 0 {
		r.add(Item{Kind: role, Text: content.Str})
		return
	}
	for _, block := range content.Array() {
		r.addBlock(role, block)
	}
}

// addBlock knows the blocks of all dialects, whose types do not clash.
func (r *Request) addBlock(role Kind, block gjson.Result) {
	switch block.Get("type").Str {
	case "image", "image_url", "input_image":
		r.add(Item{Kind: Image, Text: cmp.Or(block.Get("source.data").Str, block.Get("image_url.url").Str, block.Get("image_url").Str)})
	case "thinking", "redacted_thinking":
		r.add(Item{Kind: Reasoning, Text: block.Get("thinking").Str, Seal: block.Get("signature").Str + block.Get("data").Str})
	case "tool_use":
		r.add(Item{Kind: ToolCall, ID: block.Get("id").Str, Name: block.Get("name").Str, Text: block.Get("input").Raw})
	case "tool_result":
		r.addResult(block)
	default:
		r.add(Item{Kind: role, Text: block.Get("text").Str})
	}
}

// Package body writes request bodies. A body is built for every step, over the
// whole history, so it is appended byte by byte and never goes through reflection.
package body

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/valyala/fastjson"

	"sluice/engine/event"
	"sluice/engine/event/rawjson"
	"sluice/engine/llm"
)

// A Buffer is JSON text being written.
type Buffer []byte

// For returns a buffer that is likely to hold r without growing.
func For(r llm.Request) Buffer {
	const framing = 128 // the keys and brackets around one tool or block
	size := 4*framing + len(r.System)
	for _, tool := range r.Tools {
		size += framing + len(tool.Description) + len(tool.Schema)
	}
	for _, message := range r.Messages {
		for _, block := range message.Blocks {
			size += framing + len(block.Text) + len(block.Seal)
			for _, image := range block.Images {
				size += framing + len(image.Data)
			}
		}
	}
	return make(Buffer, 0, size+size/8)
}

// Raw appends JSON text as it is.
func (b *Buffer) Raw(text string) *Buffer {
	*b = append(*b, text...)
	return b
}

// Next begins an element or a member with the given JSON text, after a comma unless it is the first.
func (b *Buffer) Next(text string) *Buffer {
	if last := (*b)[len(*b)-1]; last != '[' && last != '{' {
		*b = append(*b, ',')
	}
	return b.Raw(text)
}

// Quote appends the parts, joined, as one JSON string.
func (b *Buffer) Quote(parts ...string) *Buffer {
	out := append(*b, '"')
	for _, part := range parts {
		// Each part's opening quote lands on the last byte, which is then put back.
		end := len(out) - 1
		last := out[end]
		out = rawjson.AppendString(out[:end], part)
		out[end] = last
		out = out[:len(out)-1]
	}
	*b = append(out, '"')
	return b
}

// Int appends a number.
func (b *Buffer) Int(n int) *Buffer {
	*b = strconv.AppendInt(*b, int64(n), 10)
	return b
}

// DataURL appends an image as a string.
func (b *Buffer) DataURL(image event.Part) *Buffer {
	return b.Quote("data:", image.MIME, ";base64,", image.Data)
}

// Tools appends the member "tools", if there are any. Each tool's name,
// description and schema, under schemaKey, go between before and after.
func (b *Buffer) Tools(tools []event.ToolSpec, before, schemaKey, after string) {
	if len(tools) == 0 {
		return
	}
	b.Raw(`,"tools":[`)
	for _, tool := range tools {
		b.Next(before).Next(`"name":`).Quote(tool.Name).Next(`"description":`).Quote(tool.Description).
			Next("").Quote(schemaKey).Raw(":").schema(tool.Schema).Raw(after)
	}
	b.Raw(`]`)
}

// schema appends a tool's schema. OpenAI refuses one that lists no properties, not even none.
func (b *Buffer) schema(schema []byte) *Buffer {
	if bytes.Contains(schema, []byte(`"properties":`)) {
		*b = append(*b, schema...)
		return b
	}
	if len(schema) <= len("{}") {
		schema = []byte(`{"type":"object"}`)
	}
	*b = append(*b, schema[:len(schema)-1]...)
	return b.Next(`"properties":{}}`)
}

// Value appends a parsed value. fastjson's own encoder does not always write JSON.
func (b *Buffer) Value(v *fastjson.Value) *Buffer {
	switch v.Type() {
	case fastjson.TypeString:
		return b.Quote(string(v.GetStringBytes()))
	case fastjson.TypeArray:
		b.Raw("[")
		for _, element := range v.GetArray() {
			b.Next("").Value(element)
		}
		return b.Raw("]")
	case fastjson.TypeObject:
		b.Raw("{")
		v.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			b.Next("").Quote(string(key)).Raw(":").Value(member)
		})
		return b.Raw("}")
	}
	*b = v.MarshalTo(*b)
	return b
}

// Text returns a parsed value as JSON text.
func Text(v *fastjson.Value) []byte { return *new(Buffer).Value(v) }

// IsJSON reports whether text is JSON that begins with prefix. A seal comes back
// from a file, so it is checked before it goes into a body as it is.
func IsJSON(text, prefix string) bool {
	return strings.HasPrefix(text, prefix) && rawjson.CheckDepth(text) == nil && gjson.Valid(text)
}

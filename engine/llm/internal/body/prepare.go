package body

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/valyala/fastjson"

	"sluice/engine/llm"
)

// Prepare makes the changes to an endpoint and a request that are the same in every dialect.
func Prepare(e llm.Endpoint, r llm.Request) (llm.Endpoint, llm.Request) {
	if e.Changes.Has(llm.NoEffort) {
		e.Effort = ""
	}
	if e.Changes.Has(llm.NoCacheHints) {
		r.CacheKey = ""
	}
	if limit, _ := strconv.Atoi(e.Changes.Get(llm.LowerLimit).Value()); limit > 0 && (e.MaxOutput == 0 || limit < e.MaxOutput) {
		e.MaxOutput = limit
	}
	if e.Changes.Has(llm.NoReasoning) {
		r.Messages = withoutReasoning(r.Messages, len(r.Messages))
	} else if last := e.Changes.Get(llm.NoOldReasoning).Value(); last != "" {
		r.Messages = withoutReasoning(r.Messages, 1+lastIndex(r.Messages, func(seal string) bool { return sealID(seal) == last }))
	}
	if e.Changes.Has(llm.NoImages) {
		r.Messages = withoutImages(r.Messages)
	}
	if e.Changes.Has(llm.AlternateRoles) {
		r.Messages = alternating(r.Messages)
	}
	if strings.Contains(strings.ToLower(e.Model), "kimi") {
		r.Tools = slices.Clone(r.Tools)
		for i := range r.Tools {
			r.Tools[i].Schema = withLoneRefs(r.Tools[i].Schema)
		}
	}
	return e, r
}

// LastSeal returns a short name for the last seal of reasoning, or "".
func LastSeal(messages []llm.Message) (id string) {
	lastIndex(messages, func(seal string) bool {
		id = sealID(seal)
		return true
	})
	return id
}

func sealID(seal string) string { return Digest(seal, 12) }

// lastIndex returns the index of the last message with reasoning whose seal matches, or -1.
func lastIndex(messages []llm.Message, match func(seal string) bool) int {
	for i, message := range slices.Backward(messages) {
		if slices.ContainsFunc(message.Blocks, func(b llm.Block) bool { return b.Kind == llm.Reasoning && b.Seal != "" && match(b.Seal) }) {
			return i
		}
	}
	return -1
}

// withoutReasoning returns a copy in which the first n messages have no reasoning.
func withoutReasoning(messages []llm.Message, n int) []llm.Message {
	messages = slices.Clone(messages)
	for i, message := range messages[:n] {
		messages[i].Blocks = slices.DeleteFunc(slices.Clone(message.Blocks), func(b llm.Block) bool { return b.Kind == llm.Reasoning })
	}
	return messages
}

// alternating returns a copy in which each run of the user's messages is one, and none follows
// a tool's. The images of a result are sent as the user's, so they move into the run behind it.
func alternating(messages []llm.Message) (out []llm.Message) {
	user := func(blocks []llm.Block) {
		last := len(out) - 1
		if last >= 0 && out[last].Role == llm.User {
			out[last].Blocks = slices.Concat(out[last].Blocks, blocks)
			return
		}
		if last >= 0 && out[last].Role == llm.Tool {
			out = append(out, llm.Message{Role: llm.Assistant, Blocks: []llm.Block{{Kind: llm.Text, Text: "(continuing)"}}})
		}
		out = append(out, llm.Message{Role: llm.User, Blocks: blocks})
	}
	for _, message := range messages {
		if message.Role == llm.User {
			user(message.Blocks)
			continue
		}
		message.Blocks = slices.Clone(message.Blocks)
		out = append(out, message)
		if images := ResultImages(message.Blocks); message.Role == llm.Tool && images != nil {
			for i, result := range message.Blocks {
				message.Blocks[i].Text, message.Blocks[i].Images = ResultText(result), nil
			}
			user(images)
		}
	}
	return out
}

// withoutImages returns a copy with a note in the place of each image.
func withoutImages(messages []llm.Message) []llm.Message {
	const note = "[An image was left out here, because this model takes none.]"
	messages = slices.Clone(messages)
	for i := range messages {
		blocks := slices.Clone(messages[i].Blocks)
		for j, block := range blocks {
			if block.Kind == llm.Image {
				blocks[j] = llm.Block{Kind: llm.Text, Text: note}
			} else if len(block.Images) > 0 {
				blocks[j].Text, blocks[j].Images = block.Text+"\n"+note, nil
			}
		}
		messages[i].Blocks = blocks
	}
	return messages
}

// withLoneRefs removes what stands beside each $ref below the root, which Moonshot refuses.
func withLoneRefs(schema []byte) []byte {
	if !bytes.Contains(schema, []byte(`"$ref"`)) {
		return schema
	}
	root, err := fastjson.ParseBytes(schema)
	if err != nil {
		return schema
	}
	var strip func(*fastjson.Value)
	strip = func(v *fastjson.Value) {
		for _, element := range v.GetArray() {
			strip(element)
		}
		var names []string
		v.GetObject().Visit(func(name []byte, member *fastjson.Value) {
			names = append(names, string(name))
			strip(member)
		})
		if v == root || v.GetStringBytes("$ref") == nil { // a property may be called $ref
			return
		}
		for _, name := range names {
			if name != "$ref" {
				v.Del(name)
			}
		}
	}
	strip(root)
	return Text(root)
}

// Merge puts the user's fields, a JSON object, at the start of a body, in place
// of any of the same names. One that is null is left out.
func Merge(body []byte, fields string) []byte {
	if fields == "" {
		return body
	}
	out, taken := append(make(Buffer, 0, len(body)+len(fields)), '{'), map[string]bool{}
	add := func(name, value gjson.Result) bool {
		if !taken[name.Str] && value.Type != gjson.Null {
			out.Next(name.Raw).Raw(":").Raw(value.Raw)
		}
		taken[name.Str] = true
		return true
	}
	gjson.Parse(fields).ForEach(add)
	gjson.ParseBytes(body).ForEach(add)
	return *out.Raw("}")
}

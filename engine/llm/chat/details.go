package chat

import (
	"slices"

	"github.com/valyala/fastjson"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/body"
)

// details gathers reasoning_details, which must go back whole and in order.
// An entry's text comes in fragments that share an index, its signature last.
type details []detail

type detail struct {
	kind   string
	index  int
	fields []field
}

// A field is a member of a detail: a string's text, or any other value's JSON.
type field struct {
	name   string
	value  []byte
	quoted bool
}

// add takes a fragment and returns its readable text, if it has any.
func (d *details) add(fragment *fastjson.Value) []byte {
	members := fragment.GetObject()
	if members == nil {
		return nil
	}
	kind, index := string(fragment.GetStringBytes("type")), fragment.GetInt("index")
	if n := len(*d); n == 0 || fragment.Exists("data") || (*d)[n-1].kind != kind || (*d)[n-1].index != index {
		*d = append(*d, detail{kind: kind, index: index})
	}
	members.Visit((*d)[len(*d)-1].merge)
	if text := fragment.GetStringBytes("text"); len(text) > 0 {
		return text
	}
	return fragment.GetStringBytes("summary")
}

func (d *detail) merge(name []byte, v *fastjson.Value) {
	const maxFields = 32 // keeps the search short, whatever a server sends
	if v.Type() == fastjson.TypeNull {
		return
	}
	i := slices.IndexFunc(d.fields, func(f field) bool { return f.name == string(name) })
	if i < 0 {
		if i = len(d.fields); i == maxFields {
			return
		}
		d.fields = append(d.fields, field{name: string(name)})
	}
	f, text := &d.fields[i], v.GetStringBytes()
	switch f.quoted = v.Type() == fastjson.TypeString; {
	case !f.quoted:
		f.value = body.Text(v)
	case f.name == "text" || f.name == "summary":
		f.value = append(f.value, text...)
	case len(text) > 0:
		f.value = append(f.value[:0], text...)
	}
}

// json returns the entries as an array, or "" if there are none.
func (d details) json() string {
	if len(d) == 0 {
		return ""
	}
	out := body.Buffer("[")
	for _, entry := range d {
		out.Next("{")
		for _, f := range entry.fields {
			if out.Next("").Quote(f.name).Raw(":"); f.quoted {
				out.Quote(string(f.value))
			} else {
				out.Raw(string(f.value))
			}
		}
		out.Raw("}")
	}
	return string(*out.Raw("]"))
}

// sealedDetails returns the details of a message's reasoning as one array, or "".
func sealedDetails(blocks []llm.Block) string {
	var seals []string
	for _, block := range blocks {
		if block.Kind == llm.Reasoning && body.IsJSON(block.Seal, "[") {
			seals = append(seals, block.Seal)
		}
	}
	if len(seals) == 1 {
		return seals[0]
	}
	var all details // a signature may have come after the reply went on, in a block of its own
	for _, seal := range seals {
		entries, _ := fastjson.Parse(seal) // checked above
		for _, entry := range entries.GetArray() {
			all.add(entry)
		}
	}
	return all.json()
}

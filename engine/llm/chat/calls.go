package chat

import (
	"bytes"
	"slices"

	"github.com/valyala/fastjson"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/body"
	"sluice/engine/llm/internal/reply"
)

// A fragment is one entry of tool_calls. By the book, index says which call it
// belongs to, and only the first has an id and a name. In practice any of the
// three may be missing, repeated, or the same for every call.
type fragment struct {
	index               int // noIndex if there is none
	id, name, arguments []byte
}

const noIndex = -1

type call struct {
	*reply.Block
	// namedAgain is set if the name came again once the arguments were whole.
	namedAgain bool
}

// A callTable finds the call that a fragment belongs to.
type callTable struct {
	whole   bool // the response is not streamed, so each fragment is a call
	byIndex map[int]*call
	byID    map[string]*call
	last    *call
}

func (d *decoder) call(v, function *fastjson.Value) {
	f := readFragment(v, function)
	c := d.calls.find(f)
	if c == nil || d.calls.whole || c.isFollowedBy(f) {
		if len(f.id)+len(f.name)+len(f.arguments) == 0 {
			return
		}
		if c != nil && len(f.name) == 0 {
			f.name = []byte(c.Name())
		}
		d.write(d.tags.flush())
		d.begin(llm.Call)
		c = &call{Block: d.current}
		d.calls.add(c, f)
	}
	if extra := v.Get("extra_content"); extra.GetObject() != nil {
		c.Seal = string(body.Text(extra))
	}
	c.take(f)
	if c.Block != d.current && c.Whole() {
		c.Close()
	}
}

func readFragment(v, function *fastjson.Value) fragment {
	f := fragment{index: noIndex, id: v.GetStringBytes("id"), name: function.GetStringBytes("name")}
	if index := v.Get("index"); index != nil && index.Type() == fastjson.TypeNumber {
		f.index = index.GetInt()
	}
	switch arguments := function.Get("arguments"); {
	case arguments == nil || arguments.Type() == fastjson.TypeNull:
	case arguments.Type() == fastjson.TypeString:
		f.arguments = arguments.GetStringBytes()
	default:
		f.arguments = body.Text(arguments)
	}
	return f
}

// find returns the call that f most likely continues, or nil.
func (t *callTable) find(f fragment) *call {
	indexed, named := t.byIndex[f.index], t.byID[string(f.id)]
	switch {
	case f.index == noIndex && named == nil:
		return t.last
	case f.index == noIndex, indexed != nil && named != nil && indexed.CallID != named.CallID:
		return named
	case indexed == nil && len(f.id)+len(f.name) == 0 && t.last != nil && !t.last.Whole():
		return t.last // the index counts fragments, not calls
	}
	return indexed
}

func (t *callTable) add(c *call, f fragment) {
	if t.last == nil {
		t.byIndex, t.byID = map[int]*call{}, map[string]*call{}
	}
	t.last, t.byIndex[f.index] = c, c
	if len(f.id) > 0 {
		t.byID[string(f.id)] = c
	}
}

// isFollowedBy reports whether f, though it points at c, begins another call.
func (c *call) isFollowedBy(f fragment) bool {
	named, opens := len(f.name) > 0, bytes.HasPrefix(bytes.TrimSpace(f.arguments), []byte("{"))
	otherID := len(f.id) > 0 && c.CallID != "" && string(f.id) != c.CallID
	switch {
	case c.Name() == "":
		return otherID
	case named && string(f.name) != c.Name():
		return len(f.id) > 0 || c.Text() != "" // or else it is the rest of the name
	case named && otherID:
		return c.Whole() || opens || len(f.arguments) == 0 // or else each fragment has a new id
	}
	return (named || c.namedAgain) && opens && c.Whole() && c.Text() != "{}" && !c.repeats(f)
}

// repeats reports whether f is the whole call over again, as some servers send it at the end.
func (c *call) repeats(f fragment) bool {
	if !c.Whole() || !bytes.HasPrefix(f.arguments, []byte("{")) || len(f.arguments) < len(c.Text())/2 {
		return false
	}
	if string(f.arguments) == c.Text() {
		return true
	}
	before, err := fastjson.Parse(c.Text())
	again, err2 := fastjson.ParseBytes(f.arguments)
	return err == nil && err2 == nil && slices.Equal(body.Text(before), body.Text(again))
}

func (c *call) take(f fragment) {
	if c.CallID == "" {
		c.CallID = string(f.id)
	}
	if len(f.name) > 0 && string(f.name) != c.Name() {
		c.SetName(c.Name() + string(f.name))
	}
	c.namedAgain = c.namedAgain || len(f.name) > 0 && c.Whole()
	switch {
	case c.Text() == "" && (string(f.arguments) == "{}" || string(f.arguments) == "null"):
		c.Fallback = "{}" // some gateways open every call so, and then stream the real arguments
	case !c.repeats(f):
		c.Write(f.arguments)
	}
}

// Package mend puts right the slips in a model's call that have only one meaning,
// and says in one sentence what is wrong with a call that still does not fit.
//
// Mending never fails. What it cannot be sure of stays as the model wrote it, for
// [Check] to refuse. It works on the JSON text, so a value that it leaves alone
// keeps its bytes, and a number is never rounded.
package mend

import (
	"strings"

	"github.com/tidwall/gjson"

	"sluice/engine/event"
)

// A Tool is what mending needs to know of one.
type Tool struct {
	event.ToolSpec
	Rules
}

// Rules deal with what other agents' versions of a tool take and this one lacks.
// As everywhere here, names match whatever their case and punctuation.
type Rules struct {
	// Ignored arguments make no difference to what a call does.
	Ignored []string
	// Translate, if set, restates such arguments in the tool's own, where that is
	// exact. It may name another tool that does what the call asks. It is given no nulls.
	Translate func(*Call)
	// Advice says what to do in place of an argument that is refused, as in "use glob".
	Advice map[string]string
}

// A Call is a call while it is being mended.
type Call struct {
	// Tool is the tool that is to run it.
	Tool string
	Object
	written string
}

// Named reports whether the model called the tool by one of these names.
func (c *Call) Named(names ...string) bool { return among(bare(c.written), names) }

// Mend returns the name and the arguments that a call was meant to have.
func Mend(tools []Tool, name, arguments string) (string, string) {
	tool, ok := Find(tools, name)
	if !ok {
		return name, arguments
	}
	call := Call{Tool: tool.Name, written: name}
	if call.Object, ok = tool.unwrap(arguments); !ok {
		return tool.Name, arguments
	}
	if translated, ok := tool.translate(call, tools); ok {
		call = translated
		tool, _ = Find(tools, call.Tool)
	}
	f := tool.fitter()
	return tool.Name, f.members(call.Object, f.root)
}

// translate applies the tool's rules, and then those of the tool that it hands
// the call to, if any. It reports false if that one is not on offer.
func (t Tool) translate(call Call, tools []Tool) (Call, bool) {
	call.Object = call.clone()
	t.restate(&call)
	for _, next := range tools {
		if next.Name == call.Tool {
			if next.Name != t.Name {
				next.restate(&call)
			}
			return call, next.Name == call.Tool
		}
	}
	return call, false
}

func (t Tool) restate(call *Call) {
	if f := t.fitter(); t.Translate != nil && f.root != nil {
		call.removeIf(func(m member) bool { return m.value.Type == gjson.Null })
		f.respell(&call.Object, f.root)
		t.Translate(call)
	}
}

// unwrap finds the object of arguments in the wrappings that models put around it.
func (t Tool) unwrap(arguments string) (Object, bool) {
	if strings.HasPrefix(strings.TrimSpace(arguments), `"`) {
		value, ok := parse(arguments)
		if !ok {
			return Object{}, false
		}
		arguments = value.Str
	}
	switch trimmed, patch := strings.TrimSpace(arguments), t.Traits.Args.Patch; {
	case trimmed == "":
		arguments = "{}"
	case patch != "" && strings.HasPrefix(trimmed, "*** Begin Patch"):
		arguments = "{" + quote(patch) + ":" + quote(trimmed) + "}"
	}
	o, ok := parseObject(arguments)
	// A lone wrapper cannot be a call of a tool that requires something else.
	if root := t.fitter().root; len(o.members) == 1 && root != nil && len(root.Required) > 0 {
		if only := o.members[0]; only.value.IsObject() && among(only.name, wrappers) && root.Properties[only.name] == nil {
			return parseObject(only.value.Raw)
		}
	}
	return o, ok
}

var wrappers = []string{"arguments", "args", "parameters", "params", "input"}

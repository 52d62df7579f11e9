package script

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/engine/event"
	"sluice/engine/event/rawjson"
)

// A catalog is the tools that a script can call, by their names in JavaScript.
type catalog struct {
	identifiers []string
	specs       map[string]event.ToolSpec // also by the tools' own names
}

func newCatalog(specs []event.ToolSpec) catalog {
	c := catalog{identifiers: make([]string, 0, len(specs)), specs: make(map[string]event.ToolSpec, len(specs))}
	for _, spec := range specs {
		c.specs[spec.Name] = spec
	}
	for _, spec := range specs {
		name := identifier(spec.Name)
		if _, taken := c.specs[name]; taken {
			name = spec.Name
		}
		c.identifiers, c.specs[name] = append(c.identifiers, name), spec
	}
	return c
}

func identifier(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '$' {
			return r
		}
		return '_'
	}, name)
}

// list is ALL_TOOLS, as JSON.
func (c catalog) list() string {
	type entry struct {
		Name        string `json:"name"`
		Description string `json:"description"`
	}
	entries := make([]entry, len(c.identifiers))
	for i, name := range c.identifiers {
		entries[i] = entry{name, c.specs[name].Description}
	}
	text, _ := rawjson.Marshal(entries) // strings cannot fail
	return string(text)
}

// describe gives a tool's signature in TypeScript, or "" if there is no such tool.
func (c catalog) describe(name string) string {
	spec, ok := c.specs[name]
	if !ok {
		return ""
	}
	result := "string"
	if isMCP(spec.Name) {
		result = "{content: {type: string, text?: string}[], structuredContent?: unknown}"
	}
	access := "." + name
	if identifier(name) != name {
		access = fmt.Sprintf("[%q]", name)
	}
	w := typeWriter{root: gjson.ParseBytes(spec.Schema), left: maxTypes}
	return fmt.Sprintf("%stools%s(args: %s): Promise<%s>", comment(spec.Description, ""), access, w.typeOf(w.root, ""), result)
}

// maxTypes bounds the parts of one signature, and maxDepth its nesting, since references may go round.
const maxTypes, maxDepth = 500, 8

// A typeWriter turns a JSON Schema into a TypeScript type.
type typeWriter struct {
	root        gjson.Result
	left, depth int
}

func (w *typeWriter) typeOf(schema gjson.Result, indent string) string {
	if w.left--; w.left < 0 || w.depth == maxDepth {
		return "unknown"
	}
	w.depth++
	defer func() { w.depth-- }()

	each := func(members gjson.Result, between string, write func(gjson.Result) string) string {
		var parts []string
		for _, member := range members.Array() {
			parts = append(parts, write(member))
		}
		return cmp.Or(strings.Join(parts, between), "unknown")
	}
	literal := func(value gjson.Result) string { return value.Raw }
	nested := func(member gjson.Result) string { return w.typeOf(member, indent) }
	field := schema.Map()
	switch {
	case field["$ref"].Exists():
		target := w.root
		for _, key := range strings.Split(field["$ref"].Str, "/")[1:] {
			target = target.Get(gjson.Escape(key))
		}
		return nested(target)
	case field["const"].Exists():
		return field["const"].Raw
	case field["enum"].Exists():
		return each(field["enum"], " | ", literal)
	case field["properties"].Exists():
	case field["anyOf"].Exists():
		return each(field["anyOf"], " | ", nested)
	case field["oneOf"].Exists():
		return each(field["oneOf"], " | ", nested)
	case field["allOf"].Exists():
		return each(field["allOf"], " & ", nested)
	}
	if !field["type"].Exists() && field["properties"].Exists() {
		return w.object(field, indent)
	}
	return each(field["type"], " | ", func(kind gjson.Result) string {
		switch kind.Str {
		case "string", "boolean", "null", "number":
			return kind.Str
		case "integer":
			return "number"
		case "array":
			return "Array<" + nested(field["items"]) + ">"
		case "object":
			return w.object(field, indent)
		}
		return "unknown"
	})
}

func (w *typeWriter) object(field map[string]gjson.Result, indent string) string {
	var members strings.Builder
	inner, required := indent+"  ", field["required"].Array()
	for key, property := range field["properties"].ForEach {
		name := key.Str
		if identifier(name) != name {
			name = key.Raw
		}
		if !slices.ContainsFunc(required, func(r gjson.Result) bool { return r.Str == key.Str }) {
			name += "?"
		}
		fmt.Fprintf(&members, "%s%s%s: %s;\n", comment(property.Get("description").Str, inner), inner, name, w.typeOf(property, inner))
	}
	switch others := field["additionalProperties"]; {
	case members.Len() > 0:
		return "{\n" + members.String() + indent + "}"
	case others.Type == gjson.False:
		return "{}"
	default:
		return "Record<string, " + w.typeOf(others, indent) + ">"
	}
}

func comment(text, indent string) (lines string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines += indent + "// " + strings.TrimSpace(line) + "\n"
	}
	return lines
}

package mcp

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// normalize rewrites what older drafts and careless servers put in a schema.
func normalize(root object) {
	walk(root, modernize)
	// All are judged before any goes, so the order of the walk does not matter.
	var broken []object
	walk(root, func(schema object) {
		steps := maxBranches
		if ref, ok := schema["$ref"]; ok && (lookUp(root, ref) == nil || loops(root, schema, &steps)) {
			broken = append(broken, schema)
		}
	})
	for _, schema := range broken {
		delete(schema, "$ref")
	}
}

func modernize(schema object) {
	for _, key := range []string{"$schema", "$id", "$dynamicRef"} {
		delete(schema, key)
	}
	if list(schema["required"]) == nil {
		delete(schema, "required")
	}
	for _, key := range []string{"exclusiveMinimum", "exclusiveMaximum"} {
		if _, isNumber := schema[key].(json.Number); !isNumber {
			delete(schema, key)
		}
	}
	if tuple := list(schema["items"]); tuple != nil {
		schema["prefixItems"], schema["items"] = tuple, object{}
		delete(schema, "additionalItems")
	}
	if kind := schema["type"]; schema["items"] == nil && (kind == "array" || slices.Contains(list(kind), any("array"))) {
		schema["items"] = object{}
	}
}

// walk visits a schema and then every schema in it.
func walk(value any, visit func(object)) {
	if schema, ok := value.(object); ok {
		visit(schema)
		for _, part := range append(sameValue(schema), innerValues(schema)...) {
			walk(part, visit)
		}
	}
}

// loops reports whether references lead on and on without entering the value,
// which would overflow a validator's stack.
func loops(root object, value any, steps *int) bool {
	schema, ok := value.(object)
	if !ok {
		return false
	}
	*steps--
	return *steps < 0 || slices.ContainsFunc(append(sameValue(schema), lookUp(root, schema["$ref"])), func(next any) bool {
		return loops(root, next, steps)
	})
}

// sameValue lists the parts of a schema that describe the value itself.
func sameValue(s object) []any {
	return slices.Concat([]any{s["not"], s["if"], s["then"], s["else"]},
		list(s["allOf"]), list(s["anyOf"]), list(s["oneOf"]), namedValues(s, "dependentSchemas", "dependencies"))
}

// innerValues lists the rest of its parts.
func innerValues(s object) []any {
	return slices.Concat([]any{
		s["items"], s["additionalItems"], s["unevaluatedItems"], s["contains"], s["contentSchema"],
		s["additionalProperties"], s["unevaluatedProperties"], s["propertyNames"],
	}, list(s["prefixItems"]), namedValues(s, "properties", "patternProperties", "$defs", "definitions"))
}

// namedValues lists the values in the objects under some keys.
func namedValues(schema object, keys ...string) (values []any) {
	for _, key := range keys {
		named, _ := schema[key].(object)
		values = slices.AppendSeq(values, maps.Values(named))
	}
	return values
}

// lookUp returns what a $ref names within root, or nil.
func lookUp(root object, ref any) any {
	text, _ := ref.(string)
	steps := strings.Split(text, "/")
	if steps[0] != "#" {
		return nil
	}
	var at any = root
	for _, step := range steps[1:] {
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(list(at)) {
			at = list(at)[i]
			continue
		}
		named, _ := at.(object)
		at = named[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
	}
	return at
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

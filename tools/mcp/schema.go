package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"sluice/engine/event/rawjson"
)

const (
	maxSchema = 64 << 10
	// maxBranches bounds the work on alternatives that refer to one another.
	maxBranches = 200
)

// An object is a JSON object as [decode] gives it.
type object = map[string]any

// adaptSchema returns a tool's schema in a form that providers accept; one that
// they refuse would fail every request. The result may allow more than the
// original, which does no harm, as the server checks its own arguments.
func adaptSchema(text string) (json.RawMessage, error) {
	var original object
	if err := checkSize(text); err != nil {
		return nil, err
	}
	if err := decode(text, &original); err != nil && text != "" && text != "true" {
		return nil, fmt.Errorf("its schema is not valid: %w", err)
	}
	f := flattener{root: original}
	shape, ok := f.flatten(original)
	if !ok {
		return nil, errors.New("its arguments are not an object")
	}
	schema := object{"type": "object", "properties": shape.properties}
	if len(shape.required) > 0 {
		schema["required"] = shape.required
	}
	kept := []string{"description", "$defs", "definitions"}
	if f.branches == 1 { // nothing was merged, so these still mean what they meant
		kept = append(kept, "additionalProperties", "patternProperties")
	}
	for _, key := range kept {
		if value := original[key]; value != nil {
			schema[key] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(shape.properties)) {
		if undotted := strings.ReplaceAll(name, ".", "_"); name == "" || len(name) > maxName || plain(name) != undotted {
			return nil, fmt.Errorf("providers refuse an argument named %q", name)
		}
	}
	normalize(schema)
	adapted, _ := rawjson.Marshal(schema) // it was decoded from JSON
	if err := checkSize(string(adapted)); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(adapted, new(jsonschema.Schema)); err != nil {
		return nil, fmt.Errorf("its schema is not valid: %w", err)
	}
	return adapted, nil
}

func checkSize(schema string) error {
	if len(schema) > maxSchema {
		return fmt.Errorf("its schema is larger than %d KiB", maxSchema>>10)
	}
	if err := rawjson.CheckDepth(schema); err != nil {
		return fmt.Errorf("its schema is not valid: %w", err)
	}
	return nil
}

// A shape is the arguments that a schema describes.
type shape struct {
	properties object
	required   []any
}

// A flattener folds $ref, allOf, anyOf and oneOf, which providers refuse at the
// top of a schema, into one shape.
type flattener struct {
	root     object
	branches int
}

// flatten reports false for a schema that allows no object.
func (f *flattener) flatten(value any) (shape, bool) {
	schema, _ := value.(object)
	if f.branches++; f.branches > maxBranches {
		schema = nil
	}
	if kind := schema["type"]; kind != nil && kind != "object" && !slices.Contains(list(kind), any("object")) {
		return shape{}, false
	}
	s := shape{properties: object{}}
	properties, _ := schema["properties"].(object)
	s.add(shape{properties, list(schema["required"])})

	parts := list(schema["allOf"])
	if target := lookUp(f.root, schema["$ref"]); target != nil {
		parts = slices.Concat(parts, []any{target})
	}
	for _, part := range parts {
		other, ok := f.flatten(part)
		if !ok {
			return shape{}, false
		}
		s.add(other)
	}
	if branches := slices.Concat(list(schema["anyOf"]), list(schema["oneOf"])); len(branches) > 0 {
		other, ok := f.either(branches)
		s.add(other)
		return s, ok
	}
	return s, true
}

// either has the properties of any branch, and requires what all of them require.
func (f *flattener) either(branches []any) (s shape, found bool) {
	s.properties = object{}
	for _, branch := range branches {
		other, ok := f.flatten(branch)
		if !ok {
			continue
		}
		if found {
			s.required = slices.DeleteFunc(s.required, func(name any) bool { return !slices.Contains(other.required, name) })
			other.required = nil
		}
		s.add(other)
		found = true
	}
	return s, found
}

// add merges other in. A property that is described twice may be either.
func (s *shape) add(other shape) {
	for name, schema := range other.properties {
		if have, ok := s.properties[name]; ok && !reflect.DeepEqual(have, schema) {
			schema = object{"anyOf": []any{have, schema}}
		}
		s.properties[name] = schema
	}
	for _, name := range other.required {
		if _, ok := name.(string); ok && !slices.Contains(s.required, name) {
			s.required = append(s.required, name)
		}
	}
}

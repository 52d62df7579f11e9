package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"sluice/engine/event/rawjson"
)

// checkArguments holds a call's arguments against its tool's schema.
func checkArguments(schema, arguments json.RawMessage) error {
	if err := rawjson.Check(arguments); err != nil {
		return err
	}
	if !gjson.ValidBytes(arguments) { // encoding/json is slower, but says what is wrong
		return fmt.Errorf("they are not valid JSON: %w", json.Unmarshal(arguments, new(any)))
	}
	value, err := valueOf(gjson.ParseBytes(arguments))
	if err != nil {
		return err
	}
	object, ok := value.(map[string]any)
	if !ok {
		return errors.New("they are not a JSON object")
	}
	resolved := resolve(schema)
	if resolved == nil {
		return nil // an MCP server's own affair
	}
	// Many models write null for an optional argument that they mean to leave out.
	maps.DeleteFunc(object, func(key string, value any) bool {
		return value == nil && !slices.Contains(resolved.Schema().Required, key)
	})
	return resolved.Validate(object)
}

// valueOf decodes valid JSON, and refuses an object with a key twice. Parsers
// disagree on which counts, so the user could be shown one value while another runs.
func valueOf(text gjson.Result) (_ any, err error) {
	switch {
	case text.IsArray():
		list := []any{}
		text.ForEach(func(_, member gjson.Result) bool {
			var value any
			value, err = valueOf(member)
			list = append(list, value)
			return err == nil
		})
		return list, err
	case text.IsObject():
		object := map[string]any{}
		text.ForEach(func(key, member gjson.Result) bool {
			if _, repeated := object[key.Str]; repeated {
				err = fmt.Errorf("they have the key %q twice", key.Str)
			} else {
				object[key.Str], err = valueOf(member)
			}
			return err == nil
		})
		return object, err
	}
	return text.Value(), nil
}

// schemas caches [resolve] by the schema's text.
var schemas sync.Map

// resolve returns nil for a schema that cannot be used.
func resolve(text json.RawMessage) *jsonschema.Resolved {
	if cached, ok := schemas.Load(string(text)); ok {
		return cached.(*jsonschema.Resolved)
	}
	var schema jsonschema.Schema
	var resolved *jsonschema.Resolved
	if json.Unmarshal(text, &schema) == nil {
		resolved, _ = schema.Resolve(nil)
	}
	schemas.Store(string(text), resolved)
	return resolved
}

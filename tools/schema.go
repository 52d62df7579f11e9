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
	if err := rawjson.CheckDepth(arguments); err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal(arguments, &value); err != nil {
		return fmt.Errorf("they are not valid JSON: %w", err)
	}
	object, ok := value.(map[string]any)
	if !ok {
		return errors.New("they are not a JSON object")
	}
	// Parsers disagree on which of two equal keys counts, so the user could
	// be shown one value while another runs.
	if key, found := repeatedKey(gjson.ParseBytes(arguments)); found {
		return fmt.Errorf("they have the key %q twice", key)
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

func repeatedKey(value gjson.Result) (key string, found bool) {
	if value.Type != gjson.JSON {
		return "", false
	}
	seen, isObject := map[string]bool{}, value.IsObject()
	value.ForEach(func(name, member gjson.Result) bool {
		if key, found = name.Str, isObject && seen[name.Str]; !found {
			seen[name.Str] = true
			key, found = repeatedKey(member)
		}
		return !found
	})
	return key, found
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

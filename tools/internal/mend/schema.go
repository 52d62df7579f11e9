package mend

import (
	"cmp"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
)

type schema = jsonschema.Schema

// schemas caches [resolve] by the schema's text.
var schemas sync.Map

// resolve returns nil for a schema that cannot be used.
func resolve(text json.RawMessage) *jsonschema.Resolved {
	if cached, ok := schemas.Load(string(text)); ok {
		return cached.(*jsonschema.Resolved)
	}
	var s schema
	var resolved *jsonschema.Resolved
	if json.Unmarshal(text, &s) == nil {
		resolved, _ = s.Resolve(nil)
	}
	schemas.Store(string(text), resolved)
	return resolved
}

// A form is one type that a value may have, with the schema that then describes it.
type form struct {
	kind string
	*schema
}

// formsOf lists what s allows, following references and alternatives. It returns nil if it cannot tell.
func formsOf(root, s *schema) (forms []form) {
	const maxBranches = 64 // references may go round
	for queue, i := []*schema{s}, 0; i < len(queue); i++ {
		switch s := queue[i]; {
		case s == nil || len(queue) > maxBranches:
			return nil
		case s.Type != "":
			forms = append(forms, form{s.Type, s})
		case len(s.Types) > 0:
			for _, kind := range s.Types {
				forms = append(forms, form{kind, s})
			}
		case s.Ref != "":
			queue = append(queue, cmp.Or(root.Defs[strings.TrimPrefix(s.Ref, "#/$defs/")], root.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")]))
		case len(s.AnyOf)+len(s.OneOf) > 0:
			queue = slices.Concat(queue, s.AnyOf, s.OneOf)
		case len(s.AllOf) == 1:
			queue = append(queue, s.AllOf[0])
		default:
			return nil
		}
	}
	return forms
}

// matching returns the forms whose type the value has.
func matching(forms []form, value gjson.Result) []form {
	kind := kindOf(value)
	return slices.DeleteFunc(slices.Clone(forms), func(f form) bool {
		return f.kind != kind && (f.kind != "number" || kind != "integer")
	})
}

func kindOf(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "object"
	case value.IsArray():
		return "array"
	case value.IsBool():
		return "boolean"
	case value.Type == gjson.String:
		return "string"
	case value.Type == gjson.Null:
		return "null"
	case value.Num == math.Trunc(value.Num):
		return "integer"
	}
	return "number"
}

// isClosed reports whether an object may have only the members that s names.
func isClosed(s *schema) bool {
	return len(s.PatternProperties) == 0 && reflect.DeepEqual(s.AdditionalProperties, &schema{Not: &schema{}})
}

// isMap reports whether s expects members whose names are data.
func isMap(s *schema) bool {
	return len(s.PatternProperties) > 0 || s.AdditionalProperties != nil && !isClosed(s) && !reflect.DeepEqual(s.AdditionalProperties, &schema{})
}

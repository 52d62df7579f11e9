package tools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"sluice/engine/event/rawjson"
)

// SchemaOf returns the JSON Schema of a struct of arguments, in the compact form
// and the field order that every request pays for. It reads these tags:
//
//	json:"name,omitempty"  the name; without omitempty or omitzero, the argument is required
//	description:"text"
//	enum:"a,b,c"
//	minimum:"0"
//	type:"integer"         for a float64, which unlike an int takes 2.0 and 1e3, as JSON Schema does
//
// Other arguments are refused, unless a blank field has the tag additionalProperties:"true".
// It panics on a field that is not a string, boolean, number, slice or struct, or a pointer to one.
func SchemaOf[Args any]() json.RawMessage {
	t := reflect.TypeFor[Args]()
	schema, known := schemas.Load(t)
	if !known {
		schema, _ = schemas.LoadOrStore(t, string(appendSchema(nil, t, "")))
	}
	return json.RawMessage(schema.(string))
}

// schemas has each type's schema, since the tools are described anew for every step.
var schemas sync.Map

func appendSchema(out []byte, t reflect.Type, tag reflect.StructTag) []byte {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	out = rawjson.AppendString(append(out, `{"type":`...), cmp.Or(tag.Get("type"), jsonType(t)))
	if values := tag.Get("enum"); values != "" {
		out = appendList(out, "enum", strings.Split(values, ","))
	}
	if minimum := tag.Get("minimum"); minimum != "" {
		out = append(out, `,"minimum":`+minimum...)
	}
	if description := tag.Get("description"); description != "" {
		out = rawjson.AppendString(append(out, `,"description":`...), description)
	}
	if t.Kind() == reflect.Slice {
		out = appendSchema(append(out, `,"items":`...), t.Elem(), "")
	} else if t.Kind() == reflect.Struct {
		out = appendProperties(out, t)
	}
	return append(out, '}')
}

func appendProperties(out []byte, t reflect.Type) []byte {
	var required []string
	separator, closed := "", `,"additionalProperties":false`
	out = append(out, `,"properties":{`...)
	for _, field := range reflect.VisibleFields(t) {
		if field.Tag.Get("additionalProperties") == "true" {
			closed = ""
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !field.IsExported() || field.Anonymous || name == "-" {
			continue
		}
		if name = cmp.Or(name, field.Name); !strings.Contains(options, "omit") {
			required = append(required, name)
		}
		out = append(rawjson.AppendString(append(out, separator...), name), ':')
		out, separator = appendSchema(out, field.Type, field.Tag), ","
	}
	if out = append(out, '}'); required != nil {
		out = appendList(out, "required", required)
	}
	return append(out, closed...)
}

func appendList(out []byte, key string, values []string) []byte {
	list, _ := json.Marshal(values) // strings cannot fail
	return fmt.Appendf(out, `,"%s":%s`, key, list)
}

func jsonType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.String:
		return "string"
	case kind == reflect.Bool:
		return "boolean"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return "integer"
	case kind == reflect.Float32 || kind == reflect.Float64:
		return "number"
	case kind == reflect.Slice:
		return "array"
	case kind == reflect.Struct:
		return "object"
	}
	panic(fmt.Sprintf("tools: an argument of type %v has no schema", t))
}

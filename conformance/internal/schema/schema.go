// Package schema holds an agent's lines against ACP's published v1 schema.
//
// It is stricter than the schema, which lets a misspelt optional key pass:
// here each key must be one that the schema names, outside _meta and free-form values.
package schema

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
)

//go:embed testdata/schema.json
var published []byte

// A protocol is the schema with a new root: an object with a property for each
// kind of message. The published root admits any extension, so it proves little.
type protocol struct {
	root     *jsonschema.Schema
	resolved *jsonschema.Resolved
}

var load = sync.OnceValues(func() (p protocol, err error) {
	var original jsonschema.Schema
	if err := json.Unmarshal(published, &original); err != nil {
		return p, err
	}
	messages := map[string]*jsonschema.Schema{"error": {Ref: "#/$defs/Error"}}
	for name, definition := range original.Defs {
		method, _ := definition.Extra["x-method"].(string)
		response, agentHandles := strings.HasSuffix(name, "Response"), definition.Extra["x-side"] == "agent"
		switch {
		case method == "" || response != agentHandles: // not the agent's to send
		case response:
			messages["result of "+method] = &jsonschema.Schema{Ref: "#/$defs/" + name}
		default:
			messages["params of "+method] = &jsonschema.Schema{Ref: "#/$defs/" + name}
		}
	}
	p.root = &jsonschema.Schema{Defs: original.Defs, Properties: messages}
	p.resolved, err = p.root.Resolve(nil)
	return p, err
})

// Check checks a line from the agent. For a response, asked is its request's method.
// Of an extension, and of `sluice engine`'s session/event, it checks only the envelope.
func Check(line []byte, asked string) error {
	var message map[string]any
	if err := json.Unmarshal(line, &message); err != nil {
		return err
	}
	if !utf8.Valid(line) || message["jsonrpc"] != "2.0" {
		return errors.New("it is not JSON-RPC 2.0 in UTF-8")
	}
	has := func(keys ...string) bool {
		return len(message) == len(keys)+1 && !slices.ContainsFunc(keys, func(key string) bool { _, ok := message[key]; return !ok })
	}
	method, _ := message["method"].(string)
	switch {
	case has("id", "error"):
		return check("error", message["error"])
	case has("id", "result"):
		if strings.HasPrefix(asked, "_") {
			return nil
		}
		return check("result of "+asked, message["result"])
	case has("method", "params"), has("id", "method", "params"):
		if strings.HasPrefix(method, "_") || method == "session/event" {
			return nil
		}
		return check("params of "+method, message["params"])
	}
	return errors.New("it is neither a request, a notification nor a response")
}

func check(kind string, value any) error {
	p, err := load()
	if err != nil {
		return err
	}
	definition := p.root.Properties[kind]
	if definition == nil {
		return fmt.Errorf("the schema has no %s from an agent", kind)
	}
	if err := p.resolved.Validate(map[string]any{kind: value}); err != nil {
		return err
	}
	return p.knownKeys(kind, value, definition)
}

// knownKeys checks that some one of the schemas names each key in value.
func (p protocol) knownKeys(path string, value any, schemas ...*jsonschema.Schema) (err error) {
	schemas = p.applicable(value, schemas)
	descend := func(pick func(*jsonschema.Schema) *jsonschema.Schema) (found []*jsonschema.Schema) {
		for _, s := range schemas {
			if inner := pick(s); inner != nil {
				found = append(found, inner)
			}
		}
		return found
	}
	switch value := value.(type) {
	case []any:
		items := descend(func(s *jsonschema.Schema) *jsonschema.Schema { return s.Items })
		for i, item := range value {
			err = errors.Join(err, p.knownKeys(fmt.Sprint(path, ".", i), item, items...))
		}
	case map[string]any:
		if !slices.ContainsFunc(schemas, func(s *jsonschema.Schema) bool { return s.Properties != nil }) {
			return nil // free-form, as _meta and rawInput are
		}
		for key, member := range value {
			named := descend(func(s *jsonschema.Schema) *jsonschema.Schema { return cmp.Or(s.Properties[key], mapValues(s)) })
			if named == nil {
				return fmt.Errorf("%s.%s is not in the schema", path, key)
			}
			err = errors.Join(err, p.knownKeys(path+"."+key, member, named...))
		}
	}
	return err
}

// applicable adds all that the schemas refer to, less the variants whose tag is not the value's.
func (p protocol) applicable(value any, schemas []*jsonschema.Schema) (all []*jsonschema.Schema) {
	for _, s := range schemas {
		if otherVariant(s, value) {
			continue
		}
		parts := slices.Concat(s.AllOf, s.AnyOf, s.OneOf)
		if name, ok := strings.CutPrefix(s.Ref, "#/$defs/"); ok {
			parts = append(parts, p.root.Defs[name])
		}
		all = append(append(all, s), p.applicable(value, parts)...)
	}
	return all
}

// mapValues returns the schema of an object's values, if its keys are the sender's to choose.
func mapValues(s *jsonschema.Schema) *jsonschema.Schema {
	if s.AdditionalProperties != nil && s.AdditionalProperties.Ref != "" {
		return s.AdditionalProperties
	}
	return nil
}

func otherVariant(s *jsonschema.Schema, value any) bool {
	object, _ := value.(map[string]any)
	for key, property := range s.Properties {
		if property.Const != nil && *property.Const != object[key] {
			return true
		}
	}
	return false
}

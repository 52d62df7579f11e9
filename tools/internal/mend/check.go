package mend

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"sluice/engine/event/rawjson"
)

// Check holds a call's arguments, exactly as they are, against its tool's schema.
// The error is one sentence that tells the model what to change.
func Check(tool Tool, arguments json.RawMessage) error {
	if err := rawjson.Check(arguments); err != nil {
		return fmt.Errorf("the arguments must be simpler: %w", err)
	}
	if !gjson.ValidBytes(arguments) { // encoding/json is slower, but says what is wrong
		return fmt.Errorf("the arguments are not valid JSON (%w); send them again as one whole object", json.Unmarshal(arguments, new(any)))
	}
	parsed := gjson.ParseBytes(arguments)
	if !parsed.IsObject() {
		return errors.New("the arguments are not a JSON object; give each one by its name")
	}
	value, err := valueOf(parsed)
	if err != nil {
		return err
	}
	resolved := resolve(tool.Schema)
	if resolved == nil {
		return nil // an MCP server's own affair
	}
	if err := resolved.Validate(value); err != nil {
		e := explainer{tool: tool, root: resolved.Schema()}
		return errors.New(cmp.Or(e.object("", parsed, e.root), brokenRule(err)))
	}
	return nil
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
				err = fmt.Errorf("the arguments have the key %.100q twice; give it once", key.Str)
			} else {
				object[key.Str], err = valueOf(member)
			}
			return err == nil
		})
		return object, err
	}
	return text.Value(), nil
}

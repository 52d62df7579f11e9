// Package form turns the schema of a server's question into fields, and the user's answers into its values.
package form

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"sluice/engine/event"
)

// A Form is a question that is being answered.
type Form struct {
	// Answers holds the values that have been taken, as the schema types them.
	Answers map[string]any
	open    []field
}

type field struct {
	event.Field
	schema   gjson.Result
	required bool
	values   []any // of the choices
}

// New reads a flat schema of strings, numbers, booleans and choices.
func New(schema string) *Form {
	f, required := &Form{Answers: map[string]any{}}, map[string]bool{}
	for _, name := range gjson.Get(schema, "required").Array() {
		required[name.Str] = true
	}
	for name, property := range gjson.Get(schema, "properties").ForEach {
		if property.IsObject() {
			f.open = append(f.open, newField(name.Str, property, required[name.Str]))
		}
	}
	return f
}

// Open returns the fields that have yet to be answered.
func (f *Form) Open() (fields []event.Field) {
	for _, field := range f.open {
		fields = append(fields, field.Field)
	}
	return fields
}

// Take keeps the answers that fit, and leaves the other fields open.
func (f *Form) Take(values event.Values) {
	f.open = slices.DeleteFunc(f.open, func(field field) bool {
		value, ok := field.value(values[field.Name])
		if ok && value != nil {
			f.Answers[field.Name] = value
		}
		return ok
	})
}

func newField(name string, schema gjson.Result, required bool) field {
	f := field{schema: schema, required: required}
	f.Name, f.Title, f.Multiple = name, cmp.Or(schema.Get("title").Str, name), schema.Get("type").Str == "array"
	choices := schema
	if f.Multiple {
		choices = schema.Get("items")
	}
	titles := choices.Get("enumNames").Array()
	for i, value := range choices.Get("enum").Array() {
		if i < len(titles) {
			f.offer(titles[i].Str, value)
		} else {
			f.offer("", value)
		}
	}
	for _, option := range slices.Concat(choices.Get("oneOf").Array(), choices.Get("anyOf").Array()) {
		f.offer(option.Get("title").Str, option.Get("const"))
	}
	if schema.Get("type").Str == "boolean" && f.Choices == nil {
		f.offer("Yes", gjson.Parse("true"))
		f.offer("No", gjson.Parse("false"))
	}
	f.Text = f.Choices == nil
	if f.Description = schema.Get("description").Str; len(f.hints()) > 0 {
		f.Description = strings.TrimSpace(cmp.Or(f.Description, f.Title) + " (" + strings.Join(f.hints(), ", ") + ")")
	}
	return f
}

// offer adds a choice. Its label must be unlike the others.
func (f *field) offer(title string, value gjson.Result) {
	label := cmp.Or(title, value.String())
	if f.choice(label) >= 0 {
		label += " (" + value.String() + ")"
	}
	f.Choices, f.values = append(f.Choices, event.Choice{Label: label}), append(f.values, exact(value))
}

func (f field) choice(label string) int {
	return slices.IndexFunc(f.Choices, func(c event.Choice) bool { return c.Label == label })
}

// hints say in words what a field cannot enforce.
func (f field) hints() (hints []string) {
	preset := f.schema.Get("default")
	if f.required && !preset.Exists() {
		hints = append(hints, "required")
	}
	if kind := map[string]string{"integer": "a whole number", "number": "a number"}[f.schema.Get("type").Str]; kind != "" && f.Text {
		hints = append(hints, kind)
	}
	for _, rule := range [][2]string{
		{"format", "%s"}, {"minimum", "at least %s"}, {"maximum", "at most %s"}, {"minItems", "pick %s or more"}, {"maxItems", "pick up to %s"},
		{"minLength", "%s or more characters"}, {"maxLength", "up to %s characters"}, {"pattern", "matching %s"},
	} {
		if limit := f.schema.Get(rule[0]); limit.Exists() {
			hints = append(hints, fmt.Sprintf(rule[1], limit))
		}
	}
	var presets []string
	for _, value := range preset.Array() {
		if i := slices.Index(f.values, exact(value)); i >= 0 {
			presets = append(presets, f.Choices[i].Label)
		} else {
			presets = append(presets, value.String())
		}
	}
	if shown := strings.Join(presets, " and "); shown != "" {
		hints = append(hints, "if left blank: "+shown)
	}
	return hints
}

// value returns an answer in the schema's type, or nil for a blank, and reports whether it fits.
func (f field) value(answers []string) (value any, ok bool) {
	var values []any
	for _, answer := range answers {
		switch kind, i := f.schema.Get("type").Str, f.choice(answer); {
		case i >= 0:
			values = append(values, f.values[i])
		case (kind == "integer" || kind == "number") && json.Valid([]byte(answer)):
			values = append(values, exact(gjson.Parse(answer)))
		default:
			values = append(values, answer)
		}
	}
	switch preset := f.schema.Get("default"); {
	case values == nil && preset.Exists() && !preset.IsArray():
		return exact(preset), true
	case values == nil:
		return preset.Value(), preset.Exists() || !f.required
	case f.Multiple:
		return values, f.allows(values)
	}
	return values[0], f.allows(values[0])
}

// allows checks the rules that a flat schema may have. Any other, such as a $ref, is the server's own affair.
func (f field) allows(value any) bool {
	var schema jsonschema.Schema
	if json.Unmarshal([]byte(f.schema.Get("{type,minimum,maximum,minLength,maxLength,pattern,minItems,maxItems}").Raw), &schema) != nil {
		return true
	}
	resolved, err := schema.Resolve(nil)
	return err != nil || resolved.Validate(value) == nil
}

// exact returns a scalar's value, with a whole number unrounded. Anything else is given as its text.
func exact(value gjson.Result) any {
	if whole, err := strconv.ParseInt(strings.TrimSpace(value.Raw), 10, 64); err == nil {
		return whole
	}
	if value.Type == gjson.JSON {
		return value.Raw
	}
	return value.Value()
}

package event

import (
	"fmt"
	"slices"
)

// A Field is one question of a form. Any may be left unanswered.
type Field struct {
	// Name is unique within the form.
	Name string `json:"name"`
	// Title is a word or two, and Description a sentence. Both are plain text.
	Title       string   `json:"title"`
	Description string   `json:"description,omitempty"`
	Choices     []Choice `json:"choices,omitempty"`
	// Multiple lets the user pick more than one choice.
	Multiple bool `json:"multiple,omitempty"`
	// Text lets the user write an answer, with or without picking a choice.
	Text bool `json:"text,omitempty"`
}

// A Choice is an answer that a [Field] offers. Its label is unique there, and is its value.
type Choice struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// Values are the answers to a form, by the names of its fields.
type Values map[string][]string

// Split parts a field's values into the choices that were picked and the text that was written.
func (f Field) Split(values []string) (picked, written []string) {
	for _, value := range values {
		switch {
		case !slices.ContainsFunc(f.Choices, func(c Choice) bool { return c.Label == value }):
			written = append(written, value)
		case !slices.Contains(picked, value):
			picked = append(picked, value)
		}
	}
	return picked, written
}

// Check says why the values are no answer to a form with those fields.
func (v Values) Check(fields []Field) error {
	for name, values := range v {
		i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
		if i < 0 {
			return fmt.Errorf("the form has no field %.100q", name)
		}
		switch picked, written := fields[i].Split(values); {
		case len(written) > 0 && !fields[i].Text:
			return fmt.Errorf("%.100q is not a choice of the field %q", written[0], name)
		case len(picked) > 1 && !fields[i].Multiple && !fields[i].Text: // text may happen to be another choice's label
			return fmt.Errorf("the field %q takes one choice, not %d", name, len(picked))
		}
	}
	return nil
}

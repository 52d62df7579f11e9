package mapping

import (
	"slices"
	"strings"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// textSuffix names the text box that goes with a field's choices, since a property cannot be both.
const textSuffix = "_custom"

func hasTextBox(field event.Field) bool { return field.Text && len(field.Choices) > 0 }

// Form is [Mapper.Permission] for an [event.AskOpened] that has fields.
func (m *Mapper) Form(e event.Event) wire.FormRequest {
	ask, _ := e.Payload.(event.AskOpened)
	request := wire.FormRequest{SessionID: e.SessionID, Message: ask.Reason}
	if c := m.threadOf(e.Origin).askedAbout(ask); c != nil {
		request.ToolCallID = c.id
	}
	for _, field := range ask.Fields {
		property := wire.FormProperty{Name: field.Name, Title: field.Title, Description: field.Description, Multiple: field.Multiple}
		for _, choice := range field.Choices {
			property.Options = append(property.Options, wire.FormOption{Const: choice.Label, Title: choice.Label, Description: choice.Description})
		}
		request.Properties = append(request.Properties, property)
		if hasTextBox(field) {
			request.Properties = append(request.Properties, wire.FormProperty{Name: field.Name + textSuffix, Title: "Other"})
		}
	}
	return request
}

// FormValues turns the answers to a form's properties into those to its fields.
// It leaves out what is blank, and what was not asked for.
func FormValues(fields []event.Field, answers func(property string) []string) event.Values {
	values := event.Values{}
	for _, field := range fields {
		given := answers(field.Name)
		if hasTextBox(field) { // otherwise that name may be another field's
			given = slices.Concat(given, answers(field.Name+textSuffix))
		}
		for _, answer := range given {
			if strings.TrimSpace(answer) != "" {
				values[field.Name] = append(values[field.Name], answer)
			}
		}
	}
	return values
}

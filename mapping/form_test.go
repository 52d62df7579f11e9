package mapping

import (
	"reflect"
	"testing"

	"sluice/engine/event"
)

func TestAFieldNamedLikeATextBoxAnswersOnlyForItself(t *testing.T) {
	fields := []event.Field{{Name: "colour", Choices: []event.Choice{{Label: "other"}}}, {Name: "colour_custom", Text: true}}
	answers := event.Values{"colour": {"other"}, "colour_custom": {"teal"}}
	if got := FormValues(fields, func(property string) []string { return answers[property] }); !reflect.DeepEqual(got, answers) {
		t.Errorf("got %v, want %v", got, answers)
	}
}

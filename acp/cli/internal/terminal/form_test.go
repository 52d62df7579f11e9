package terminal

import (
	"testing"

	"sluice/engine/event"
)

func FuzzATypedAnswerFitsItsField(f *testing.F) {
	for _, line := range []string{"", "1", "2, 1", "0", "3", "-1", "1 more thing", "99999999999999999999"} {
		f.Add(line, false, false)
		f.Add(line, true, true)
	}
	f.Fuzz(func(t *testing.T, line string, multiple, text bool) {
		field := event.Field{Name: "f", Choices: []event.Choice{{Label: "A"}, {Label: "B"}}, Multiple: multiple, Text: text}
		values, taken := parseAnswer(field, line)
		if err := (event.Values{"f": values}).Check([]event.Field{field}); err != nil || !taken && values != nil {
			t.Errorf("%q gave %q, %v: %v", line, values, taken, err)
		}
	})
}

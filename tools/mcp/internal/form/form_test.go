package form

import (
	"encoding/json"
	"testing"

	"sluice/engine/event"
)

var cases = []struct {
	property, description string
	answers               []string
	want                  string // "null" if the field stays open
}{
	{`{"type":"string","title":"Mail","format":"email"}`, "Mail (required, email)", []string{"a@b.c"}, `"a@b.c"`},
	{`{"type":"string"}`, "x (required)", nil, "null"},
	{`{"type":"string","default":"main"}`, "x (if left blank: main)", nil, `"main"`},
	{`{"type":"string","maxLength":2}`, "x (required, up to 2 characters)", []string{"123"}, "null"},
	{`{"type":"integer","description":"Its id"}`, "Its id (required, a whole number)", []string{" 1893456712345678901 "}, "1893456712345678901"},
	{`{"type":"integer"}`, "x (required, a whole number)", []string{"1.5"}, "null"},
	{`{"type":"number","minimum":1}`, "x (required, a number, at least 1)", []string{"0.5"}, "null"},
	{`{"type":"number"}`, "x (required, a number)", []string{"0.5"}, "0.5"},
	{`{"type":"boolean","default":true}`, "x (if left blank: Yes)", []string{"No"}, "false"},
	{`{"type":"string","enum":["s","l"],"enumNames":["Small","Large"]}`, "x (required)", []string{"Large"}, `"l"`},
	{`{"type":"string","oneOf":[{"const":"1","title":"Ann"},{"const":"2","title":"Ann"}]}`, "x (required)", []string{"Ann (2)"}, `"2"`},
	{`{"type":"array","items":{"anyOf":[{"const":"a","title":"A"},{"const":"b","title":"B"}]}}`, "x (required)", []string{"A", "B"}, `["a","b"]`},
	{`{"type":"array","items":{"enum":["a","b"]},"default":["b"]}`, "x (if left blank: b)", nil, `["b"]`},
}

func requiring(property string) *Form {
	return New(`{"required":["x"],"properties":{"x":` + property + `}}`)
}

func TestAnswersTakeTheSchemasTypes(t *testing.T) {
	for _, c := range cases {
		f := requiring(c.property)
		if got := f.Open()[0].Description; got != c.description {
			t.Errorf("%s is described as %q", c.property, got)
		}
		f.Take(event.Values{"x": c.answers})
		if got, _ := json.Marshal(f.Answers["x"]); string(got) != c.want || (len(f.Open()) == 1) != (c.want == "null") {
			t.Errorf("%s took %q as %s, and left %v", c.property, c.answers, got, f.Open())
		}
	}
}

func FuzzForm(f *testing.F) {
	for _, c := range cases {
		f.Add(c.property, "1")
	}
	f.Fuzz(func(t *testing.T, property, answer string) {
		form := requiring(property)
		for _, field := range form.Open() {
			if field.Text == (len(field.Choices) > 0) {
				t.Errorf("%s gives %+v", property, field)
			}
		}
		form.Take(event.Values{"x": {answer}})
	})
}

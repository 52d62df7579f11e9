package tools

import "testing"

func TestSchemaOf(t *testing.T) {
	type shared struct {
		Dry *bool `json:"dry,omitzero"`
	}
	type args struct {
		Steps []struct {
			Way string `json:"way" enum:"up,down"`
		} `json:"steps" description:"In \"order\""`
		Count float64 `json:"count,omitempty" type:"integer" minimum:"1"`
		Size  int
		Skip  string `json:"-"`
		shared
		_ struct{} `additionalProperties:"true"`
	}
	const want = `{"type":"object","properties":{"steps":{"type":"array","description":"In \"order\"","items":` +
		`{"type":"object","properties":{"way":{"type":"string","enum":["up","down"]}},"required":["way"],"additionalProperties":false}},` +
		`"count":{"type":"integer","minimum":1},"Size":{"type":"integer"},"dry":{"type":"boolean"}},"required":["steps","Size"]}`
	if got := string(SchemaOf[args]()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := string(SchemaOf[struct{}]()); got != `{"type":"object","properties":{},"additionalProperties":false}` {
		t.Errorf("no arguments give %s", got)
	}
}

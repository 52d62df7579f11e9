package wire_test

import (
	"encoding/json"
	"testing"

	"sluice/acp/wire"
)

func TestContentBlocksReadBackAsWritten(t *testing.T) {
	for _, want := range []string{
		`{"type":"text","text":""}`,
		`{"type":"image","mimeType":"image/png","data":"AAAA"}`,
		`{"type":"resource_link","uri":"file:///a","name":"a"}`,
		`{"type":"resource","resource":{"uri":"file:///empty","text":""}}`,
		`{"type":"resource","resource":{"uri":"file:///a","mimeType":"image/png","blob":"AAAA"}}`,
	} {
		var block wire.ContentBlock
		if err := json.Unmarshal([]byte(want), &block); err != nil {
			t.Fatal(err)
		}
		if got, err := json.Marshal(block); string(got) != want {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}

package mend

import (
	"encoding/json"
	"strings"
	"testing"
)

// Arguments are checked with one parser and decoded for the tool with another, so the two must agree on what is JSON.
func FuzzCheck(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":null}],"c":"\ud83d\u00e9"}`, `{"a":1,"a":2}`, `{"a":01}`, "{\"a\":\"\n\"}", ` {} `, `{}x`, `[]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, arguments string) {
		err := Check(toolWith("any", `{"type":"object"}`), json.RawMessage(arguments))
		isObject := json.Valid([]byte(arguments)) && strings.HasPrefix(strings.TrimSpace(arguments), "{")
		switch {
		case err == nil && !isObject:
			t.Errorf("%q passes", arguments)
		case err != nil && isObject && !strings.Contains(err.Error(), "twice") && !strings.Contains(err.Error(), "more than"):
			t.Errorf("%q fails: %v", arguments, err)
		}
	})
}

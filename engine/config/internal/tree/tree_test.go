package tree

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"sluice/engine/event/rawjson"
)

func TestBothFormatsGiveOneShape(t *testing.T) {
	fromYAML, err1 := YAML("---\na: &x [1, true, ~]\nb:\n  c d: *x\n---\n")
	fromJSON, err2 := JSON("{\n\"a\": [1, true, null],\n\"b\": {\n\"c d\": [1, true, null]}}")
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	for _, n := range []*Node{fromYAML, fromJSON} {
		const want = `{a: [1, true, null], b: {"c d": [1, true, null]}} 4`
		if got := fmt.Sprint(n, n.Get("b").Get("c d").Line); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestErrorsGiveTheLineAtFault(t *testing.T) {
	bomb := []byte("a0: &a0 [x, x]\n")
	for i := range 60 {
		bomb = fmt.Appendf(bomb, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct {
		parse      func(string) (*Node, error)
		text, want string
	}{
		{YAML, "a: 1\nb:\n  c: 1\n  d: 2\n e: 3\nf: 4\n", "5: did not find expected key"},
		{YAML, "a: 1\nb: c: d\ne: 1\n", "2: mapping values are not allowed"},
		{YAML, "a: 1\nb: 'open\nc: 1\nd: 1\n", "2: found unexpected end of stream"},
		{YAML, "a: 1\nb: 2\nc: *\nd: 1\n", "3: did not find expected alphabetic"},
		{YAML, "a: 1\nb: \x01\nc: 1\n", "2: control characters"},
		{YAML, "a: 1\nb: *nothing\nc: 1\n", "2: unknown anchor"},
		{YAML, "a: 1\nb:\u00a02\nc: 3\n", "no-break space"},
		{YAML, "```yaml\na: 1\n```\n", "1: a Markdown fence"},
		{YAML, "a: &a [*a, *a]", "1: nested more than 256"},
		{YAML, string(bomb), "aliases make the file too large"},
		{JSON, "{\n\"a\": 1\n\"b\": 2}", "3: invalid character"},
		{JSON, "{\n\"a\": 1,\n\n}", "2: JSON allows no comma before '}'"},
		{JSON, "{\n// note\n}", "2: invalid character '/'"},
		{JSON, "{}\n{}", "2: invalid character '{' after top-level value"},
		{JSON, "{\n\"a\": [", "2: unexpected end"},
		{JSON, strings.Repeat("[", 300), "1: the JSON is nested more than 256"},
	} {
		if _, err := c.parse(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a": [1, null, {"b": "\u00e9"}],}`)
	f.Fuzz(func(t *testing.T, text string) {
		_, err := JSON(text)
		valid := json.Valid([]byte(text)) && rawjson.CheckDepth(text) == nil || strings.TrimSpace(text) == ""
		if valid != (err == nil) {
			t.Errorf("valid is %v, but the error is %v", valid, err)
		}
	})
}

// FuzzEdit checks that whatever is saved reads back as it was given, or is refused.
func FuzzEdit(f *testing.F) {
	f.Add("# note\na: &x [1]\n\nb: *x # too\n", "Bash(echo 'a: b')")
	f.Add("{a: 1}", " two\n\tlines\n")
	f.Add("", "null")
	f.Add("", "\x9a")
	f.Fuzz(func(t *testing.T, text, value string) {
		if before, err := YAML(text); err != nil || before.Kind == List || before.Kind == Text {
			return
		}
		edited, err := Edit(text, func(root Editable) { root.Set("new", value) })
		if err != nil {
			return
		}
		if after, err := YAML(edited); err == nil && after.Get("new").Text != value {
			t.Errorf("%q came back from %q as %v", value, edited, after.Get("new"))
		}
	})
}

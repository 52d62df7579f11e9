package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

func nested(depth int, core string) string {
	return strings.Repeat("[", depth) + core + strings.Repeat("]", depth)
}

func TestCheckDepth(t *testing.T) {
	for name, test := range map[string]struct {
		text string
		want error
	}{
		"at the limit":            {nested(MaxDepth, ""), nil},
		"past it":                 {nested(MaxDepth, "{}"), errTooDeep},
		"never closed":            {strings.Repeat("{", MaxDepth+1), errTooDeep},
		"wide":                    {nested(1, strings.Repeat("{},", 1000)+"0"), nil},
		"in a string":             {`"\"` + nested(1000, "") + `"`, nil},
		"after a backslash":       {`["\\",` + nested(MaxDepth, "") + `]`, errTooDeep},
		"closers buy no credit":   {strings.Repeat("]", 1000) + nested(MaxDepth+1, ""), errTooDeep},
		"cut off after an escape": {strings.Repeat(" ", MaxDepth) + `"\`, nil},
	} {
		for _, got := range []error{CheckDepth(test.text), CheckDepth([]byte(test.text))} {
			if !errors.Is(got, test.want) {
				t.Errorf("%s: got %v, want %v", name, got, test.want)
			}
		}
	}
}

func TestCheckCountsValuesOutsideStrings(t *testing.T) {
	list := func(n int) string { return "[0" + strings.Repeat(",0", n-1) + "]" }
	if err := errors.Join(Check(list(maxValues)), Check(`"`+list(2*maxValues)+`"`), CheckDepth(list(2*maxValues))); err != nil {
		t.Error(err)
	}
	if err := Check(list(maxValues + 1)); !errors.Is(err, errTooMany) {
		t.Errorf("got %v", err)
	}
}

// FuzzCheckDepth compares with the depth that the standard tokenizer reaches.
func FuzzCheckDepth(f *testing.F) {
	for _, seed := range []string{`1`, `{"a":["[[[[\"["]}`, `[[{}]]`, `[[[[]]]]`, `["\\",[[[]]]]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, core string) {
		text := nested(MaxDepth-3, core)
		got := CheckDepth(text)
		if !json.Valid([]byte(text)) {
			return
		}
		tokens, depth, deepest := json.NewDecoder(strings.NewReader(text)), 0, 0
		tokens.UseNumber()
		for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
			switch token {
			case json.Delim('['), json.Delim('{'):
				depth++
			case json.Delim(']'), json.Delim('}'):
				depth--
			}
			deepest = max(deepest, depth)
		}
		if (got != nil) != (deepest > MaxDepth) {
			t.Fatalf("depth %d gave %v", deepest, got)
		}
	})
}

func FuzzAppendString(f *testing.F) {
	for _, seed := range []string{"", "plain", "\"\\\n\r\t\x00\x1f\x7f", "é🦦\ufffd", "\u2028\u2029", "cut \xf0\x9f\xa6", "\xed\xa0\x80"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		quoted, kept := bytes.CutPrefix(AppendString([]byte("before"), s), []byte("before"))
		if !kept || !utf8.Valid(quoted) || bytes.ContainsAny(quoted, "\n\r\u2028\u2029") {
			t.Fatalf("%q is not one line of UTF-8 after what was there", quoted)
		}
		var back string
		// Going through runes puts U+FFFD for each bad byte.
		if err := json.Unmarshal(quoted, &back); err != nil || back != string([]rune(s)) {
			t.Fatalf("%q read back as %q, %v", s, back, err)
		}
	})
}

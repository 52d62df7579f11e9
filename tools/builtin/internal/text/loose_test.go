package text

import (
	"strings"
	"testing"
)

var looseEdits = []struct{ name, s, old, replacement, want, refusal string }{
	{"spaces for tabs", "if a {\n\tb()\n}\n", "    b()\n", "    if c {\n        b()\n    }\n", "if a {\n\tif c {\n\t\tb()\n\t}\n}\n", ""},
	{"shifted", "def f():\n    if a:\n        b\n", "if a:\n  b", "if a:\n  for c:\n    b\nd", "def f():\n    if a:\n        for c:\n            b\n    d\n", ""},
	{"repeated lines stay", "a  = 1 \nb  = 2\nc\t= 3\n", "a = 1\nb = 2\nc = 3", "a = 1\nb = 4\nc = 3", "a  = 1 \nb = 4\nc\t= 3\n", ""},
	{"line numbers", "a\n\tb\n\nc\n", "2\t\tb\n3\t\n4\tc", "2\t\tB\n\tnew\n4\tc", "a\n\tB\n\tnew\nc\n", ""},
	{"arrows", "a\nb", "     2→b\n", "c\n", "a\nc", ""},
	{"crlf", "\ta\r\n\tb\r\n", "  a\n  b", "  a\n  x\n  b", "\ta\r\n\tx\r\n\tb\r\n", ""},
	{"deletion", "a\n\tb\nc\n", "  b\n", "", "a\nc\n", ""},
	{"twice", "\ta\n\t\ta\n", "  a", "  b", "", "more than once"},
	{"other nesting", "if a:\n\tb\nc\n", "if a:\n  b\n  c", "if a:\n  b\n  d", "", "indentation"},
	{"flattened", "\tif a:\n\tb\n", "if a:\n  b", "if a:\n  c", "", "indentation"},
	{"unknown outer level", "\t\ta\n", "    a", "    a\n  b", "", "indentation"},
	{"numbered data", "7\ta\n", "1\t7\ta", "8\ta", "", "not found"},
	{"part of a line", "x = f(a,  b)\n", "f(a, b)", "g()", "", "blanks differ"},
	{"similar", "one\ntwo\nthree\n", "one\ntwa\nthree", "x", "", "line 2 is not"},
	{"joined words", "a b\n", "ab", "x", "", "line 1 is not"},
	{"quotes", "it’s\n", "it's", "x", "", "look the same"},
	{"case", "Name\n", "name", "x", "", "letter case"},
	{"made already", "a = 2\n", "a = 1", "a = 2", "", "already"},
	{"apart", "a\n\nb\n", "a\nb", "x", "", "not together"},
	{"blanks", "a\n\nb\n", "  \n", "x", "", "only blanks"},
}

func TestReplaceLines(t *testing.T) {
	for _, c := range looseEdits {
		got, err := ReplaceLines(c.s, c.old, c.replacement)
		if got != c.want || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %q and %v", c.name, got, err)
		}
	}
}

// Blanks aside, a loose edit does what an exact one would do, and it keeps CRLF.
func FuzzReplaceLines(f *testing.F) {
	for _, c := range looseEdits {
		f.Add(c.s, c.old, c.replacement)
	}
	words := strings.NewReplacer(" ", "", "\t", "", "\n", "").Replace
	f.Fuzz(func(t *testing.T, s, old, replacement string) {
		got, err := ReplaceLines(s, old, replacement)
		if _, numbered := withoutNumbers(splitLines(LF(old))); err != nil || numbered || strings.Contains(LF(s)+old+replacement, "\r") {
			return
		}
		lines, size, fits := strings.Split(LF(s), "\n"), len(splitLines(old)), false
		for i := 0; i+size <= len(lines); i++ {
			before, after := strings.Join(lines[:i], "\n"), strings.Join(lines[i+size:], "\n")
			fits = fits || words(strings.Join(lines[i:i+size], "")) == words(old) && words(LF(got)) == words(before+replacement+after) &&
				strings.HasPrefix(LF(got), before) && strings.HasSuffix(LF(got), after)
		}
		if !fits {
			t.Errorf("got %q", got)
		}
		if _, form, _ := Decode(s, ""); form.CRLF && strings.Count(got, "\n") != strings.Count(got, "\r\n") {
			t.Errorf("%q has a bare LF", got)
		}
	})
}

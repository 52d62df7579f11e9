package snippet

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSnippets(t *testing.T) {
	for _, c := range [][2]string{
		{Clip("aé", 2), "a"}, {Clip("aé", 3), "aé"}, {Clip("a", -1), ""}, {Clip("\x80\x80\x80\x80\x80\x80", 5), "\x80\x80\x80\x80\x80"},
		{Shorten("abcdef", 6), "abcdef"}, {Shorten("abcdef", 5), "ab…"},
		{Code("a\nb"), "`a b`"}, {Code("a`b"), "``a`b``"}, {Code("`a"), "`` `a ``"},
		{Block("go", "a\n"), "```go\na\n```"}, {Block("", "````"), "`````\n````\n`````"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func FuzzSnippets(f *testing.F) {
	f.Add("日本``語\n```", uint8(4))
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		clipped := Clip(text, int(limit))
		if len(clipped) > int(limit) || len(clipped) < min(len(text), int(limit)-3) ||
			!strings.HasPrefix(text, clipped) || utf8.ValidString(text) && !utf8.ValidString(clipped) {
			t.Errorf("clipped to %q", clipped)
		}
		if ticks, _, _ := strings.Cut(Block("", text), "\n"); strings.Contains(text, ticks) {
			t.Errorf("the text can close %s", ticks)
		}
	})
}

package text

import (
	"io"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"", "a\r\n", BOM + "é", BOM + BOM, "\x80\x81\xe9", "éé\xff", "\xff\xfea\x00", "\xfe\xff\xd8\x00", "\xff\xfea"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		if s, form, ok := Decode(raw); ok {
			if again, err := form.Encode(s); again != raw || err != nil {
				t.Errorf("%q came back as %q (%v)", raw, again, err)
			}
		}
		if shown := Excerpt(raw, 1, 9); !utf8.ValidString(shown) {
			t.Errorf("%q is shown as %q", raw, shown)
		}
	})
}

// Whatever a file's line ends, a replacement does to it what it would do with LF.
func FuzzReplace(f *testing.F) {
	f.Add("a\r\nb\nc\r\n", "b\nc", "x\ny\nc")
	f.Add("a\r\na\r\n", "\na", "")
	f.Add("\r\n", "\n", "\n\n")
	f.Fuzz(func(t *testing.T, s, old, replacement string) {
		if old == "" || strings.Contains(LF(s)+old+replacement, "\r") {
			return
		}
		got, count, err := Replace(s, old, replacement, true)
		if count != strings.Count(LF(s), old) || (err == nil) != (count > 0) {
			t.Fatalf("%d matches and %v", count, err)
		}
		if want := strings.ReplaceAll(LF(s), old, replacement); err == nil && LF(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if _, form, _ := Decode(s); form.CRLF && strings.Count(got, "\n") != strings.Count(got, "\r\n") {
			t.Errorf("%q has a bare LF", got)
		}
	})
}

func TestStream(t *testing.T) {
	for raw, want := range map[string]string{"é": "é", BOM + "é": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é", "a\x00": ""} {
		r, ok := Stream(strings.NewReader(raw))
		if got, err := io.ReadAll(r); ok != (want != "") || ok && string(got) != want || err != nil {
			t.Errorf("%q gave %q, %v and %v", raw, got, ok, err)
		}
	}
}

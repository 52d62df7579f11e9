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
		for _, declared := range []string{"", "utf-8", "gbk", "shift_jis", "iso-2022-jp", "utf-16be"} {
			if s, form, ok := Decode(raw, declared); ok && !form.Opaque {
				if again, err := form.Encode(s); again != raw || err != nil {
					t.Errorf("in %q, %q came back as %q (%v)", declared, raw, again, err)
				}
			}
		}
		if shown := Excerpt(raw, 1, 9); !utf8.ValidString(shown) {
			t.Errorf("%q is shown as %q", raw, shown)
		}
	})
}

// A change that is let through does to the bytes what it would do to the characters.
func FuzzChangeASCII(f *testing.F) {
	f.Add("表\\ア A", `\`, `\\`)
	f.Add("ア A", "A", "B")
	f.Add("订单 a\n", " a", "b")
	f.Add("a 😀0", "a", "b")
	f.Fuzz(func(t *testing.T, s, old, replacement string) {
		if old == "" || len(nonASCII(old+replacement)) > 0 || !utf8.ValidString(s) {
			return
		}
		replace := func(s string) (string, error) { return strings.ReplaceAll(s, old, replacement), nil }
		for _, form := range []Form{{Encoding: "shift_jis"}, {Encoding: "gb18030"}, {Encoding: "big5"}, {Encoding: "windows-1252"}} {
			raw, err := form.Encode(s)
			if err != nil {
				continue
			}
			want, _ := form.Encode(strings.ReplaceAll(s, old, replacement))
			if got, err := ChangeASCII(raw, replace); err == nil && got != want {
				t.Errorf("in %s, got %q, want %q", form.Encoding, got, want)
			}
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
		if _, form, _ := Decode(s, ""); form.CRLF && strings.Count(got, "\n") != strings.Count(got, "\r\n") {
			t.Errorf("%q has a bare LF", got)
		}
	})
}

func TestStream(t *testing.T) {
	for raw, want := range map[string]string{"\xa8\xa6": "é", BOM + "é": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é", "a\x00": ""} {
		r, ok := Stream(strings.NewReader(raw), "gbk")
		if got, err := io.ReadAll(r); ok != (want != "") || ok && string(got) != want || err != nil {
			t.Errorf("%q gave %q, %v and %v", raw, got, ok, err)
		}
	}
}

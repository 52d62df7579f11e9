package tools

import (
	"path/filepath"
	"testing"
)

func TestTheLastEncodingToPickAFileHolds(t *testing.T) {
	base := filepath.Join(t.TempDir(), "pro[ject]")
	var encodings Encodings
	for _, pair := range [][2]string{{"*.{c,h}", "GB2312"}, {"jp/", "sjis"}, {"./new.c", "utf8"}, {"**/old/*", "latin1"}} {
		encoding, err := ParseEncoding(pair[0], pair[1], base)
		if err != nil {
			t.Fatal(err)
		}
		encodings = append(encodings, encoding)
	}
	for name, want := range map[string]string{
		"a.c": "gbk", "x/new.c": "gbk", "new.c": "utf-8", "jp/x/a.c": "shift_jis", "a.go": "", "old/a": "windows-1252", "../old/a": "",
	} {
		if got := encodings.Of(filepath.Join(base, name)); got != want {
			t.Errorf("%s is in %q, want %q", name, got, want)
		}
	}
}

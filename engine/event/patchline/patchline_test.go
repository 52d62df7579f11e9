package patchline

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"*** Add File: C:\\a é.go\r\n": "*** Add File:|C:\\a é.go",
		"*** Move to:b":                "*** Move to:|b",
		"*** Delete File: \n":          "|",
		" *** Update File: context":    "|",
		"*** End of File":              "|",
	} {
		if header, path := Parse(line); string(header)+"|"+path != want {
			t.Errorf("%q gave %q and %q, want %q", line, header, path, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("*** Update File: a:b\n")
	f.Fuzz(func(t *testing.T, line string) {
		var wantHeader Header
		var wantPath string
		for _, header := range []Header{Add, Delete, Update, MoveTo} {
			if rest, ok := strings.CutPrefix(line, string(header)); ok && strings.TrimSpace(rest) != "" {
				wantHeader, wantPath = header, strings.TrimSpace(rest)
			}
		}
		if header, path := Parse(line); header != wantHeader || path != wantPath {
			t.Errorf("got %q and %q, want %q and %q", header, path, wantHeader, wantPath)
		}
	})
}

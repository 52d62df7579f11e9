package tools

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/htmlindex"
)

// An Encoding declares how the files that a glob picks store their text.
type Encoding struct {
	// Glob is matched against a file's name or, if it has a slash, against its path from Base.
	Glob, Base string
	// Name is one of the WHATWG Encoding Standard's, such as gbk.
	Name string
}

// ParseEncoding checks a declaration, whose label may be any that the standard knows.
func ParseEncoding(glob, label, base string) (Encoding, error) {
	if glob == "" || !doublestar.ValidatePattern(glob) || strings.ContainsAny(glob[:1], "!~") {
		return Encoding{}, fmt.Errorf("%q is not a glob such as '*.c' or 'legacy/**'", glob)
	}
	encoding, _ := htmlindex.Get(label)
	name, err := htmlindex.Name(encoding)
	if err != nil || name == "replacement" { // the standard's name for those that it will not decode
		return Encoding{}, fmt.Errorf("%q is not a known encoding; use a name such as gbk, big5, shift_jis, euc-kr or windows-1252", label)
	}
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	return Encoding{Glob: glob, Base: base, Name: name}, nil
}

// Encodings are declarations, weakest first.
type Encodings []Encoding

// Of returns the name of the encoding declared for an absolute path, or "".
func (e Encodings) Of(path string) string {
	for _, declared := range slices.Backward(e) {
		if declared.picks(path) {
			return declared.Name
		}
	}
	return ""
}

func (e Encoding) picks(path string) bool {
	if !strings.Contains(e.Glob, "/") {
		return doublestar.MatchUnvalidated(e.Glob, filepath.Base(path))
	}
	rel, _ := filepath.Rel(e.Base, path)
	glob := strings.TrimPrefix(strings.TrimPrefix(e.Glob, "./"), "/")
	return Within(e.Base, path) && doublestar.MatchUnvalidated(glob, filepath.ToSlash(rel))
}

// Package patchline reads the lines of a patch that name files, so that cards,
// hooks and the tool that applies the patch agree on which files those are.
package patchline

import "strings"

// A Header is how such a line starts.
type Header string

// The headers.
const (
	Add    Header = "*** Add File:"
	Delete Header = "*** Delete File:"
	Update Header = "*** Update File:"
	MoveTo Header = "*** Move to:"
)

// Parse returns a line's header and path, or nothing if it names no file.
func Parse(line string) (Header, string) {
	before, path, _ := strings.Cut(line, ":")
	if path = strings.TrimSpace(path); path != "" {
		switch header := Header(line[:len(before)+1]); header {
		case Add, Delete, Update, MoveTo:
			return header, path
		}
	}
	return "", ""
}

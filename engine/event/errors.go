package event

import (
	"maps"
	"slices"
	"strings"
)

// ErrorsFound says what language servers make of the session's changes, for each file of which that has changed.
type ErrorsFound struct {
	Files []FileErrors `json:"files"`
}

// FileErrors replaces all that was said of a file before.
type FileErrors struct {
	Path string `json:"path"`
	// Server names the language server.
	Server string `json:"server,omitempty"`
	// Errors are those that the file has and did not have before the session's changes. More counts any that are left out.
	Errors []CodeError `json:"errors,omitempty"`
	More   int         `json:"more,omitempty"`
	// Unchecked says that the server has not answered since the file changed, so Errors may be out of date.
	Unchecked bool `json:"unchecked,omitempty"`
}

// A CodeError is one error in a file.
type CodeError struct {
	// Line counts from 1.
	Line    int    `json:"line"`
	Message string `json:"message"`
	// New says that the error is reported for the first time.
	New bool `json:"new,omitempty"`
}

// OpenErrors is the fold of [ErrorsFound]: by path, the files that have errors or are unchecked.
type OpenErrors map[string]FileErrors

// With returns the fold after a payload. It leaves the receiver as it was.
func (o OpenErrors) With(payload Payload) OpenErrors {
	found, ok := payload.(ErrorsFound)
	if !ok {
		return o
	}
	next := OpenErrors{}
	maps.Copy(next, o)
	for _, file := range found.Files {
		if next[file.Path] = file; len(file.Errors) == 0 && !file.Unchecked {
			delete(next, file.Path)
		}
	}
	return next
}

// Files lists the files in the order of their paths.
func (o OpenErrors) Files() []FileErrors {
	return slices.SortedFunc(maps.Values(o), func(a, b FileErrors) int { return strings.Compare(a.Path, b.Path) })
}

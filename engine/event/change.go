package event

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Change replaces Old with New at one place in a file. The two cover whole
// lines and some context, so a change can be shown as a diff as well as undone.
//
// A file that changes in several places has a change for each, in a row. Each
// applies to what the one before it left, and has that state's hash as its Before.
type Change struct {
	Path string `json:"path"`
	// Kind is empty for a regular file. What changes its kind is removed by one change and made by the next.
	Kind FileKind `json:"kind,omitempty"`
	// Before and After are hashes of the whole file, empty where it did not exist.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Offset is where Old and New begin, in bytes, or else [NoOffset].
	Offset int `json:"offset,omitempty"`
	// Line is how many lines lie before them.
	Line int   `json:"line,omitempty"`
	Old  Bytes `json:"old,omitempty"`
	New  Bytes `json:"new,omitempty"`
	// Stored is set in the place of Offset, Old and New if the text is kept outside the journal.
	Stored StoredText `json:"stored,omitzero"`
	// Encoding names the encoding of Old and New, unless that is UTF-8 or unknown.
	Encoding string `json:"encoding,omitempty"`
	// Perm holds the permission bits of a file that was deleted, moved here or made by a command.
	Perm uint32 `json:"perm,omitempty"`
	// Chmod is set if the permission bits changed. Such a change has no text.
	Chmod Chmod `json:"chmod,omitzero"`
	// Hook names the event whose hooks made the change, if it was they.
	Hook string `json:"hook,omitempty"`
}

// NoOffset marks a [Change] that cannot be applied as text: one that is stored, or is not of a regular file.
const NoOffset = -1

// A FileKind says what a [Change] is of.
type FileKind string

// The kinds other than a regular file.
const (
	KindLink   FileKind = "link" // Old and New are its targets
	KindFolder FileKind = "folder"
)

// StoredText stands for the text of a [Change] that is large or holds a provider's key.
type StoredText struct {
	Offset int `json:"offset,omitempty"`
	// Old and New name stored contents. An empty name is the empty text.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
}

// Chmod holds a file's permission bits before and after.
type Chmod struct {
	Old uint32 `json:"old"`
	New uint32 `json:"new"`
}

// A Record is what an undo must know besides the changes that it comes with.
type Record struct {
	// Order rises through a turn of the root session, across all of its subagents.
	Order int64 `json:"order,omitempty"`
	// Head is the commit that git had checked out beforehand, if any.
	Head string `json:"head,omitempty"`
	// Complete says that the call did nothing in the workspace but for its
	// changes and Gaps, although its tool's effect is [EffectUnrecorded].
	Complete bool `json:"complete,omitempty"`
	// Unconfined says that it ran outside the sandbox, and so may have done more elsewhere.
	Unconfined bool  `json:"unconfined,omitempty"`
	Gaps       []Gap `json:"gaps,omitempty"`
}

// A Gap is a change that is known to have happened, and cannot be undone.
type Gap struct {
	// Path is empty if the gap is not one file's.
	Path string `json:"path,omitempty"`
	Why  string `json:"why"`
}

// FilesChanged holds changes that no [ToolResult] does: those of hooks other
// than a call's review, and the first of a call that has too many for one event.
type FilesChanged struct {
	ToolCallID string   `json:"toolCallId,omitempty"`
	Changes    []Change `json:"changes,omitempty"`
	Record     Record   `json:"record,omitzero"`
}

// Inverse returns the change that takes this one back.
func (c Change) Inverse() Change {
	c.Before, c.After = c.After, c.Before
	c.Old, c.New = c.New, c.Old
	c.Stored.Old, c.Stored.New = c.Stored.New, c.Stored.Old
	c.Chmod.Old, c.Chmod.New = c.Chmod.New, c.Chmod.Old
	return c
}

// Summary says in a few words what a change does that has no diff to show, and is empty for any other.
func (c Change) Summary() string {
	switch {
	case c.Chmod != Chmod{}:
		return fmt.Sprintf("mode %03o to %03o", c.Chmod.Old, c.Chmod.New)
	case c.Kind == KindFolder:
		return "a folder"
	case c.Stored != StoredText{}:
		return "not shown: it is large, or holds a key"
	case c.Kind == KindLink:
		return "a link to " + strings.ToValidUTF8(string(cmp.Or(c.New, c.Old)), "\uFFFD")
	}
	return ""
}

// Text returns Old and New decoded, for showing as a diff.
func (c Change) Text() (before, after string) {
	encoding, err := htmlindex.Get(c.Encoding)
	if err != nil { // there is none
		return string(c.Old), string(c.New)
	}
	decoder := unicode.BOMOverride(encoding.NewDecoder()) // it replaces what it cannot decode
	before, _, _ = transform.String(decoder, string(c.Old))
	after, _, _ = transform.String(decoder, string(c.New))
	return before, after
}

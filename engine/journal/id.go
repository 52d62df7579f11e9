package journal

import (
	"crypto/rand"
	"path/filepath"
	"strings"
)

const (
	idLength    = 12
	childLength = 8
	maxIDLength = 200
	// childMark parts a parent's id from the name of its child.
	childMark = "."
)

// NewID returns an id for a new session.
func NewID() string { return randomName(idLength) }

// ChildID returns an id for a new subagent of the session parent. Such a session
// can be read by its id, is never listed, and is deleted with its parent.
func ChildID(parent string) string { return parent + childMark + randomName(childLength) }

func randomName(length int) string { return strings.ToLower(rand.Text()[:length]) }

// validID reports whether id is safe to make a path of. Capitals are out
// because some file systems would give one session two ids.
func validID(id string) bool {
	for name := range strings.SplitSeq(id, childMark) {
		// IsLocal refuses the empty name, and the names of devices on Windows.
		if strings.ContainsFunc(name, notInID) || !filepath.IsLocal(name) {
			return false
		}
	}
	return len(id) <= maxIDLength
}

func notInID(r rune) bool {
	return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '_'
}

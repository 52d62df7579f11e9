package rule

import (
	"math"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Search says where on the disk to look for what a restricting pattern covers.
type Search struct {
	Path
	// Starts are the folders to search. At a Depth of 0 they are themselves all that is covered.
	Starts []string
	// Depth is how many names a match may have beyond a start.
	Depth int
	// name is a glob for the last of those, which is far quicker to try than the whole.
	name string
}

// AnyDepth is the [Search.Depth] of a pattern with **.
const AnyDepth = math.MaxInt

// Searching reads a pattern as [Restricting] does.
func Searching(pattern string, a Anchors) Search {
	p, start, fixed := parsePath(pattern, a)
	s := Search{Path: Restricting(pattern, a), name: "*"}
	for _, dir := range start {
		for _, form := range spellings(fixed) {
			s.Starts = append(s.Starts, filepath.Join(dir, form))
		}
	}
	switch glob := strings.TrimSuffix("/"+p.glob, "/**"); {
	case glob == "" || glob == "/" || glob == "/**":
		return s // as they are named, so that a link among them is guarded too
	case strings.Contains(glob, "**"):
		s.Depth = AnyDepth
		fallthrough
	default:
		s.Depth = max(s.Depth, strings.Count(glob, "/"))
		if !strings.ContainsAny(glob, `[{\`) {
			s.name = strings.ToLower(glob[strings.LastIndexByte(glob, '/')+1:])
		}
	}
	for i, dir := range s.Starts {
		s.Starts[i] = Real(dir)
	}
	return s
}

// Finds reports whether an entry is covered, in a folder that is not.
func (s Search) Finds(dir, name string) bool {
	return doublestar.MatchUnvalidated(s.name, strings.ToLower(composed(name))) && s.Covers(filepath.Join(dir, name))
}

// Enters reports whether a match may lie in a folder.
func (s Search) Enters(dir string) bool {
	for _, start := range s.Starts {
		if rest, ok := strings.CutPrefix(folder(dir), folder(start)); ok && strings.Count(rest, "/") < s.Depth {
			return true
		}
	}
	return false
}

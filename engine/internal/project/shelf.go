package project

import (
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"
	"weak"
)

// A source is a folder, or a plugin's single file, to read for one kind of entry.
type source struct {
	boundary
	kind   Kind
	path   string
	plugin plugin // zero for the user's and the project's
	// For rules: the folder that their patterns start from, if not the project's root, and whose format they have.
	base   string
	format ruleFormat
}

// A shelf is what a source held when it was read. It never changes.
type shelf struct {
	source
	entries  []*Entry
	readable []string
	problems []string
	passed   []File // what is there but is no entry, and is worth no notice
	stamps   []stamp
	// unsettled says that a file was so new that it could change again and keep its stamp.
	unsettled bool
}

// A stamp is how a file or folder looked before it was read.
type stamp struct {
	path string
	info fs.FileInfo // nil if there was none
}

// slots holds a *slot for each source, so that all sessions share one reading of it.
var slots sync.Map

type slot struct {
	mu    sync.Mutex
	shelf weak.Pointer[shelf] // it lasts as long as a Project has it
}

// openShelves returns the shelves of those sources that exist, and reads the ones that have changed.
func openShelves(sources []source) (shelves []*shelf) {
	seen := map[source]bool{}
	for _, from := range sources {
		if _, err := os.Lstat(from.path); err != nil {
			continue
		}
		same := from // .claude/skills is often a link to .agents/skills
		if same.path = realPath(from.path); !seen[same] {
			shelves, seen[same] = append(shelves, openShelf(from)), true
		}
	}
	return shelves
}

func openShelf(from source) *shelf {
	found, _ := slots.LoadOrStore(from, new(slot))
	at := found.(*slot)
	at.mu.Lock()
	defer at.mu.Unlock()
	s := at.shelf.Value()
	if s == nil || s.unsettled || slices.ContainsFunc(s.stamps, stamp.changed) {
		s = scan(from)
		at.shelf = weak.Make(s)
	}
	return s
}

// stamp notes how a path looks, so that a change to it has the shelf read again.
func (s *shelf) stamp(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if s.stamps = append(s.stamps, stamp{path, info}); err != nil {
		return nil, err
	}
	tick := 20 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 { // some file systems count in seconds, or in twos
		tick = 2 * time.Second
	}
	s.unsettled = s.unsettled || time.Since(info.ModTime()).Abs() < tick
	return info, nil
}

func (s stamp) changed() bool {
	now, _ := os.Stat(s.path)
	if now == nil || s.info == nil {
		return now != s.info
	}
	return !now.ModTime().Equal(s.info.ModTime()) || now.Size() != s.info.Size() || now.Mode() != s.info.Mode() || !os.SameFile(now, s.info)
}

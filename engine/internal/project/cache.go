package project

import (
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"sluice/engine/config"
	"sluice/engine/internal/realpath"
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

// A scan is what a source held when it was read. It never changes.
type scan struct {
	source
	entries  []*Entry
	readable []string
	problems []string
	passed   []config.Report // what is there but is no entry, and is worth no notice
	stamps   []stamp
	// unsettled says that a file was so new that it could change again and keep its stamp.
	unsettled bool
}

// A stamp is how a file or folder looked before it was read.
type stamp struct {
	path string
	info fs.FileInfo // nil if there was none
}

// A cache shares values among all sessions. Each lasts as long as a Project has it.
type cache[Key comparable, Value any] struct{ slots sync.Map }

// get returns the key's value, which it makes anew if there is none that is fresh.
func (c *cache[Key, Value]) get(key Key, fresh func(*Value) bool, create func() *Value) *Value {
	type slot struct {
		sync.Mutex
		weak.Pointer[Value]
	}
	found, _ := c.slots.LoadOrStore(key, new(slot))
	at := found.(*slot)
	at.Lock()
	defer at.Unlock()
	value := at.Value()
	if value == nil || !fresh(value) {
		value = create()
		at.Pointer = weak.Make(value)
	}
	return value
}

var (
	scanCache  cache[source, scan]
	indexCache cache[string, index] // by working folder
)

func currentIndex(cwd string, scans []*scan) *index {
	return indexCache.get(cwd, func(x *index) bool { return slices.Equal(x.scans, scans) }, func() *index { return newIndex(scans) })
}

// scanAll returns the scans of those sources that exist, and reads the ones that have changed.
func scanAll(sources []source) (scans []*scan) {
	seen := map[source]bool{}
	for _, from := range sources {
		if _, err := os.Lstat(from.path); err != nil {
			continue
		}
		same := from // .claude/skills is often a link to .agents/skills
		if same.path = realpath.Of(from.path); !seen[same] {
			scans, seen[same] = append(scans, scanCache.get(from, (*scan).fresh, from.newScan)), true
		}
	}
	return scans
}

// fresh reports whether nothing has changed. With thousands of files, asking
// for their times is most of what a turn costs, so it asks side by side.
func (s *scan) fresh() bool {
	var checks sync.WaitGroup
	var changed atomic.Bool
	for some := range slices.Chunk(s.stamps, 256) {
		checks.Go(func() {
			if slices.ContainsFunc(some, stamp.changed) {
				changed.Store(true)
			}
		})
	}
	checks.Wait()
	return !s.unsettled && !changed.Load()
}

// stamp notes how a path looks, so that a change to it has the scan read again.
func (s *scan) stamp(path string) (fs.FileInfo, error) {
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

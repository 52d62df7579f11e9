package project

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"sluice/engine/internal/realpath"
	"sluice/engine/internal/textfile"
)

const (
	// maxEntries is the most files and folders that are looked at beneath one source.
	maxEntries = 5000
	// maxSkillDepth lets skills be sorted into folders, and those into folders.
	maxSkillDepth = 3
	skillFile     = "SKILL.md"
)

// A scanner fills a scan.
type scanner struct {
	*scan
	visited map[string]bool // folders, by their real paths: links may form a loop
	left    int             // of maxEntries
}

func (s source) newScan() *scan {
	fill := scanner{scan: &scan{source: s}, visited: map[string]bool{}, left: maxEntries}
	switch {
	case s.kind == Skill:
		if fill.findSkills(s.path, 0, false); fill.entries != nil {
			fill.readable = append(fill.readable, s.path)
		}
	case isDir(s.path):
		fill.findFiles(s.path, "")
	default:
		fill.addFile(s.path, "")
	}
	return fill.scan
}

// findSkills takes dir as a skill or, if it is none, looks for skills in it.
func (s *scanner) findSkills(dir string, depth int, linked bool) {
	if depth > 0 || s.plugin.name != "" { // a plugin may name a skill's own folder
		path := filepath.Join(dir, skillFile)
		if _, err := s.stamp(path); !textfile.Absent(err) {
			if s.add(path, commandName(filepath.Base(dir))) && linked {
				s.addReadable(dir)
			}
			return
		}
	}
	if depth == maxSkillDepth {
		return
	}
	for _, entry := range s.list(dir) {
		path := filepath.Join(dir, entry.Name())
		if !entry.Type().IsRegular() {
			s.findSkills(path, depth+1, linked || !entry.IsDir())
		} else if depth < 2 && hasSuffix(path, ".md") && !isReadme(path) {
			s.pass(path, "a skill is a folder with a "+skillFile)
		}
	}
}

func (s *scanner) addReadable(dir string) {
	if _, _, err := s.locate(dir); err == nil {
		s.readable = append(s.readable, dir)
	}
}

// findFiles takes the files at any depth. The folders on the way name a command: git/sync.md makes /git:sync.
func (s *scanner) findFiles(dir, prefix string) {
	for _, entry := range s.list(dir) {
		path := filepath.Join(dir, entry.Name())
		if hasSuffix(path, ".md") || hasSuffix(path, ".mdc") {
			s.addFile(path, prefix)
		} else if !entry.Type().IsRegular() {
			s.findFiles(path, prefix+commandName(entry.Name())+":")
		}
	}
}

func (s *scanner) addFile(path, prefix string) {
	_, _ = s.stamp(path) // reading it reports any error
	name := commandName(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	if s.kind == Command {
		name = prefix + name
	}
	s.add(path, name)
}

// add reports whether a file makes an entry.
func (s *scanner) add(path, name string) bool {
	entry, err := s.readEntry(path, name)
	switch {
	case errors.Is(err, errNoFrontMatter): // a README, say
		s.pass(path, err.Error())
	case err != nil:
		s.problems = append(s.problems, leftOut(path, err))
	default:
		s.entries = append(s.entries, entry)
	}
	return err == nil
}

func (s *scanner) pass(path, why string) {
	s.passed = append(s.passed, passedOver(path, why))
}

// list returns a folder's entries without the hidden ones, unless it has been listed before.
func (s *scanner) list(dir string) []fs.DirEntry {
	resolved := realpath.Of(dir)
	if _, err := s.stamp(dir); textfile.Absent(err) {
		s.pass(dir, "it is a link to nothing")
		return nil
	}
	if s.visited[resolved] || s.left < 0 {
		return nil
	}
	s.visited[resolved] = true
	entries, err := s.boundary.list(dir)
	if err != nil {
		s.problems = append(s.problems, leftOut(dir, err))
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name()[0] == '.' })
	if s.left -= len(entries); s.left < 0 {
		s.problems = append(s.problems, leftOut("Part of "+s.path, fmt.Errorf("at most %d entries are read", maxEntries)))
		return entries[:len(entries)+s.left]
	}
	return entries
}

func hasSuffix(path, suffix string) bool { return strings.HasSuffix(strings.ToLower(path), suffix) }

func isReadme(path string) bool { return strings.EqualFold(filepath.Base(path), "README.md") }

package netdiff

import (
	"path/filepath"
	"slices"
	"strings"

	"sluice/engine/event"
)

// maxCompared is the most deleted files that are compared by content with the new ones.
const maxCompared = 20

// pairMoves makes one file of each deleted one and the new one that has its content, or most of it.
func pairMoves(files []*file) []*file {
	var gone, made []*file
	byHash := map[string][]*file{}
	for _, f := range files {
		switch {
		case f.kind != "" || f.hidden == "" && len(f.runs[0]) == 0: // all empty files are alike
		case f.after == "":
			gone, byHash[f.deleted] = append(gone, f), append(byHash[f.deleted], f)
		case f.before == "":
			made = append(made, f)
		}
	}
	moved := map[*file]bool{}
	for _, f := range made {
		if same := byHash[f.created]; len(same) > 0 {
			f.takeOver(same[0])
			moved[same[0]], byHash[f.created] = true, same[1:]
		}
	}
	if len(gone)-len(moved) <= maxCompared {
		for _, old := range gone {
			if moved[old] {
				continue
			}
			if i := slices.IndexFunc(made, old.resembles()); i >= 0 {
				made[i].takeOver(old)
				moved[old] = true
			}
		}
	}
	return slices.DeleteFunc(files, func(f *file) bool { return moved[f] })
}

// resembles returns a test for a new file that shares more than half of its text with this deleted one.
func (f *file) resembles() func(*file) bool {
	if f.hidden != "" {
		return func(*file) bool { return false }
	}
	old, lines := f.runs[0][0].old, map[string]bool{}
	for line := range strings.Lines(old) {
		lines[line] = true
	}
	return func(made *file) bool {
		if made.hidden != "" || made.movedFrom != "" {
			return false
		}
		text, shared := made.runs[0][0].new, 0
		for line := range strings.Lines(text) {
			if lines[line] {
				shared += len(line)
			}
		}
		return 2*shared > max(len(old), len(text))
	}
}

func (f *file) takeOver(old *file) {
	f.movedFrom, f.before, f.mode = old.path, old.before, event.Chmod{}
	f.authors.source = &old.authors
	if old.mode.Old != 0 && f.perm != 0 {
		f.mode = event.Chmod{Old: old.mode.Old, New: f.perm}
	}
	switch {
	case f.before == f.after:
		f.runs[0], f.hidden = nil, ""
	case old.hidden != "":
		f.hidden = old.hidden
	case f.hidden == "":
		f.runs[0][0].old = old.runs[0][0].old
	}
}

// withoutFilledFolders leaves out a folder that was made or deleted along with something in it.
func withoutFilledFolders(files []*file) []*file {
	filled := map[string]bool{}
	for _, f := range files {
		filled[filepath.Dir(f.path)], filled[filepath.Dir(f.movedFrom)] = true, true
	}
	return slices.DeleteFunc(files, func(f *file) bool {
		return f.kind == event.KindFolder && filled[f.path] && (f.before == "" || f.after == "")
	})
}

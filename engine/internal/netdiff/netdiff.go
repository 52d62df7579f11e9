// Package netdiff adds recorded changes up to one diff.
//
// It reads only the record, never the files. So it needs no git, and what the
// user did between two changes is in neither of them.
package netdiff

import (
	"slices"
	"strings"

	"sluice/engine/event"
)

// maxText bounds the text that a Diff holds. Files that come later are only named.
const maxText = 64 << 20

// A Diff is the sum of the changes that were added to it, oldest first.
type Diff struct {
	// Load supplies the text of a change.
	Load func(event.Change) (event.Change, error)

	files map[key]*file
	text  int
	// author, if it is not 0, is who makes the changes that are added next.
	author int
}

// A key has the kind, since a file that becomes a link is one thing deleted and another made.
type key struct {
	path string
	kind event.FileKind
}

// A file is what became of one path.
type file struct {
	key
	// before and after are hashes, empty where the file did not exist.
	before, after string
	// created is its hash when a change made it, and deleted its hash when one removed it.
	created, deleted string
	// runs are parted by the edits of others, after which the earlier offsets no longer hold.
	runs     []run
	encoding string
	mode     event.Chmod
	perm     uint32 // with which it was made
	// oldTarget and newTarget are a link's.
	oldTarget, newTarget string
	movedFrom            string
	// hidden says why its text is not known.
	hidden  string
	authors authors
}

// Add takes the next change.
func (d *Diff) Add(change event.Change) {
	f := d.file(change)
	if len(f.runs) == 0 || change.Before != f.after {
		if change.Before == "" { // somebody removed the file, and the earlier changes with it
			*f = file{key: f.key}
		}
		f.runs, f.authors.lines = append(f.runs, nil), nil
	}
	f.authors.last = d.author
	switch f.after = change.After; {
	case change.Before == "":
		f.created, f.perm = change.After, change.Perm
		if f.mode.Old != 0 && change.Perm != 0 {
			f.mode.New = change.Perm
		}
	case change.After == "":
		if f.deleted = change.Before; f.mode.Old == 0 {
			f.mode = event.Chmod{Old: change.Perm, New: change.Perm}
		}
	}
	switch {
	case change.Chmod != event.Chmod{}:
		if f.mode == (event.Chmod{}) {
			f.mode.Old = change.Chmod.Old
		}
		f.mode.New, f.perm = change.Chmod.New, change.Chmod.New
	case change.Kind == event.KindLink:
		f.newTarget = string(change.New)
	case change.Kind == "" && f.hidden == "":
		d.addText(f, change)
	}
}

func (d *Diff) file(change event.Change) *file {
	k := key{change.Path, change.Kind}
	if d.files == nil {
		d.files = map[key]*file{}
	}
	if d.files[k] == nil {
		d.files[k] = &file{key: k, before: change.Before}
		if k.kind == event.KindLink {
			d.files[k].oldTarget = string(change.Old)
		}
	}
	return d.files[k]
}

func (d *Diff) addText(f *file, change event.Change) {
	if d.text > maxText {
		f.hidden = "the change is too large"
		return
	}
	change, err := d.Load(change)
	if err != nil {
		f.hidden = err.Error()
		return
	}
	latest := &f.runs[len(f.runs)-1]
	d.text -= latest.size()
	latest.add(change)
	d.text += latest.size()
	if f.encoding = change.Encoding; d.author != 0 {
		f.authors.add(change, d.author)
	}
}

// net returns the files that are not as they were, in order of path. Each then has one run.
func (d *Diff) net() (files []*file) {
	for _, each := range d.files {
		f := *each
		f.runs = []run{f.join()}
		if f.changed() {
			files = append(files, &f)
		}
	}
	slices.SortFunc(files, func(a, b *file) int {
		return strings.Compare(a.path+"\x00"+string(a.kind), b.path+"\x00"+string(b.kind))
	})
	return withoutFilledFolders(pairMoves(files))
}

func (f *file) changed() bool {
	switch {
	case f.before == "" || f.after == "":
		return f.before != f.after
	case f.mode.Old != f.mode.New:
		return true
	}
	return f.before != f.after && (f.kind != "" || f.hidden != "" || len(f.runs[0]) > 0)
}

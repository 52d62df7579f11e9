package snapshot

import (
	"errors"
	"hash/maphash"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"sluice/engine/event"
	"sluice/tools/builtin/internal/workspace"
)

// A comparison turns the difference between two trees of a root into changes.
type comparison struct {
	snapshot *Snapshot
	root     *root
	mayRead  func(string) bool
	found    func([]event.Change)
	// covered gives the inodes of all that was covered before, in any root.
	covered func() map[uint64]bool

	blobs *blobReader // once one is needed
	gaps  []event.Gap
	// lost has what was not covered and is no longer where it was. If it turns
	// up under another name, an undo must not take it for new and remove it.
	lost map[identity]string
}

// An identity is what a file or folder keeps when it is moved.
type identity struct {
	inode          uint64
	size, modified int64
}

func (n *node) identity() identity { return identity{n.inode, n.size, n.modified} }

func (c *comparison) run(before *node) []event.Gap {
	c.lost = map[identity]string{}
	c.findLost(before, c.root.tree)
	c.compare(c.root.known, before, c.root.tree)
	if c.blobs != nil {
		c.blobs.close()
	}
	return c.gaps
}

func (c *comparison) findLost(old, now *node) {
	for _, child := range old.children {
		if there := now.child(child.name); child.unread != "" && (there == nil || there.inode != child.inode) {
			c.lost[child.identity()] = child.unread
		} else {
			c.findLost(child, there)
		}
	}
}

// compare takes what was at a path and what is there now. Either may be nil. Changes
// come in an order in which they can be made: a folder is made first, and removed last.
func (c *comparison) compare(path string, old, now *node) {
	switch why := c.uncovered(path, old, now); {
	case why != "":
		if worthNaming(old, now) {
			c.gap(path, why)
		}
	case old != nil && now != nil && old.mode.Type() != now.mode.Type():
		c.compare(path, old, nil)
		c.compare(path, nil, now)
	case either(old, now).mode.IsDir():
		c.compareFolders(path, old, now)
	case either(old, now).mode&fs.ModeSymlink != 0:
		c.report(workspace.EntryChanges(path, event.KindLink, old.link(), now.link()))
	default:
		c.compareFiles(path, old, now)
	}
}

func either(old, now *node) *node {
	if old != nil {
		return old
	}
	return now
}

// uncovered says why a change at the path could not be undone, if it could not.
func (c *comparison) uncovered(path string, old, now *node) string {
	switch {
	case old != nil && now != nil && old.mode.Type() != now.mode.Type():
		return "" // each is judged by itself
	case old != nil && old.unread != "":
		return old.unread
	case now != nil && now.unread != "":
		return now.unread
	case now != nil && c.lost[now.identity()] != "", old == nil && c.movedIn(path, now):
		return "it was moved here from where it was not covered"
	case !utf8.ValidString(path):
		return "its name is not UTF-8"
	}
	return ""
}

// movedIn reports whether what seems new is older than the command, and was not covered where it
// came from. An undo could not put it back there, so to remove it would be to remove the only copy.
func (c *comparison) movedIn(path string, now *node) bool {
	began := c.snapshot.began
	// A move sets the time of change. If that is early too, it is the file system's clock that is behind.
	return now.changed > began.UnixNano() && bornBefore(c.resolved(path), began) && !c.covered()[now.inode]
}

func coveredInodes(trees []*node) map[uint64]bool {
	inodes := map[uint64]bool{}
	var add func(nodes []*node)
	add = func(nodes []*node) {
		for _, n := range nodes {
			if n.unread == "" {
				inodes[n.inode] = true
				add(n.children)
			}
		}
	}
	add(trees)
	return inodes
}

func (c *comparison) resolved(path string) string { return c.root.real + path[len(c.root.known):] }

// worthNaming leaves out what has not changed, and the build products and pipes that most commands make.
func worthNaming(old, now *node) bool {
	switch {
	case either(old, now).mode&fs.ModeIrregular != 0:
		return false
	case old == nil:
		return !now.ignored
	case now == nil:
		return true
	case old.ignored && old.mode.IsDir():
		return old.inode != now.inode
	}
	return old.stamp != now.stamp
}

func (c *comparison) compareFolders(path string, old, now *node) {
	own := workspace.EntryChanges(path, event.KindFolder, old.folder(), now.folder())
	if now != nil {
		c.report(own)
		for _, child := range now.children {
			if was := old.child(child.name); was != child {
				c.compare(filepath.Join(path, child.name), was, child)
			}
		}
	}
	if old != nil {
		for _, child := range old.children {
			if now.child(child.name) == nil {
				c.compare(filepath.Join(path, child.name), child, nil)
			}
		}
	}
	if now == nil {
		c.report(own)
	}
}

func (n *node) folder() workspace.State {
	if n == nil {
		return workspace.State{}
	}
	return workspace.State{Exists: true, Perm: n.mode.Perm()}
}

func (n *node) link() workspace.State {
	if n == nil {
		return workspace.State{}
	}
	return workspace.State{Exists: true, Content: n.content.target}
}

func (c *comparison) compareFiles(path string, old, now *node) {
	if old != nil && now != nil && old.content.same(now.content) && old.mode == now.mode {
		return
	}
	if !c.mayRead(path) { // the rule is newer than the copy
		c.gap(path, whyForbidden)
		return
	}
	from, fromErr := c.state(old)
	to, toErr := c.state(now)
	if err := errors.Join(fromErr, toErr); err != nil {
		c.gap(path, err.Error())
		return
	}
	if hash, edited := c.snapshot.edited[path]; edited && hash == to.Hash() {
		return
	}
	changes := workspace.Changes(path, c.snapshot.config.Encodings().Of(c.resolved(path)), from, to, 0)
	if from.Exists && to.Exists && from.Perm != to.Perm {
		hash := to.Hash()
		changes = append(changes, event.Change{Path: path, Before: hash, After: hash, Chmod: event.Chmod{Old: uint32(from.Perm), New: uint32(to.Perm)}})
	}
	c.report(changes)
}

var errGone = errors.New("only git had its content, and no longer does")

func (c *comparison) state(n *node) (workspace.State, error) {
	if n == nil {
		return workspace.State{}, nil
	}
	var data []byte
	var err error
	switch {
	case n.content.blob != "":
		if c.blobs == nil {
			c.blobs = newBlobReader(c.root.real, 60*c.snapshot.config.Time)
		}
		if data, err = c.blobs.read(n.content); err != nil || maphash.Bytes(seed, data) != n.content.sum {
			err = errGone
		}
	case n.content.size > 0:
		data, err = c.snapshot.copies.read(n.content)
	}
	return workspace.State{Exists: true, Content: string(data), Perm: n.mode.Perm()}, err
}

func (c *comparison) report(changes []event.Change) {
	if len(changes) > 0 {
		c.found(changes)
	}
}

func (c *comparison) gap(path, why string) {
	c.gaps = append(c.gaps, event.Gap{Path: strings.ToValidUTF8(path, "\uFFFD"), Why: why})
}

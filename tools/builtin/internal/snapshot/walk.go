package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"sluice/tools/builtin/internal/search"
)

// A stamp changes whenever a file does, unless that is within one tick of the file system's clock.
type stamp struct {
	mode fs.FileMode
	size int64
	// In nanoseconds. A program can set modified, but not changed.
	modified, changed int64
	inode             uint64
}

type entry struct {
	name string
	stamp
}

// A node is an entry of a folder as one scan saw it. Later scans share it for as long as it is settled and its stamp holds.
type node struct {
	entry
	children []*node // by name
	// ignored entries are never read or entered.
	ignored bool
	// settled says that the content is that of any file with this stamp.
	settled bool
	// unread says why the content or the children are not known, if they are not.
	unread  string
	content content
}

const (
	whyIgnored    = "git ignores it"
	whyRepository = "it is git's own"
)

func workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// A walker takes the stamps of a tree.
type walker struct {
	ctx     context.Context
	private string
	limit   int64
	// afterCommand keeps each entry as ignored as it was. Otherwise a change
	// to an ignore file would look as if it had made or removed files.
	afterCommand bool
	entries      atomic.Int64
	group        errgroup.Group
}

func newWalker(ctx context.Context, private string, limit int64, afterCommand bool) *walker {
	w := &walker{ctx: ctx, private: private, limit: limit, afterCommand: afterCommand}
	w.group.SetLimit(workers())
	return w
}

// walk returns the tree at path, sharing with the old one what has not changed.
func (w *walker) walk(path string, old *node) (*node, error) {
	tree := &node{entry: entry{stamp: stamp{mode: fs.ModeDir}}}
	rules := search.IgnoresAbove(path)
	if rules.Ignored(path, true) { // it is no part of that repository, which may be one of dotfiles that ignores "*"
		rules = search.Ignores{}
	}
	w.group.Go(func() error { return w.fill(tree, path, old, rules) })
	return tree, w.group.Wait()
}

// fill gives a folder its children.
func (w *walker) fill(folder *node, path string, old *node, rules search.Ignores) error {
	entries, err := list(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		folder.unread = "it cannot be read"
		return nil
	}
	if w.entries.Add(int64(len(entries))) > w.limit {
		return limitError{fmt.Errorf("the workspace has more than %d files that git does not ignore", w.limit)}
	}
	if err := w.ctx.Err(); err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e entry) bool { return e.name == name })
	}
	rules = rules.Enter(path, has(".git"), has(".gitignore"))
	folder.children = make([]*node, len(entries))
	for i, e := range entries {
		was := old.child(e.name)
		n := w.node(e, path, was, rules)
		if folder.children[i] = n; !e.mode.IsDir() || n.ignored {
			continue
		}
		if fill := func() error { return w.fill(n, join(path, e.name), was, rules) }; !w.group.TryGo(fill) {
			if err := fill(); err != nil {
				return err
			}
		}
	}
	return nil
}

// join spares each file the cleaning that [filepath.Join] does.
func join(folder, name string) string { return folder + string(filepath.Separator) + name }

func (w *walker) node(e entry, folder string, was *node, rules search.Ignores) *node {
	var ignored bool
	if w.afterCommand && was != nil && was.mode.Type() == e.mode.Type() {
		ignored = was.ignored
	} else {
		path := join(folder, e.name)
		ignored = e.name == ".git" || path == w.private || rules.Ignored(path, e.mode.IsDir())
	}
	if was != nil && was.settled && was.stamp == e.stamp && was.ignored == ignored {
		return was
	}
	n := &node{entry: e, ignored: ignored, settled: ignored}
	switch {
	case e.name == ".git":
		n.unread = whyRepository
	case ignored:
		n.unread = whyIgnored
	case was != nil:
		n.content = was.content // which spares a copy if it is the same
	}
	return n
}

// child returns nil if there is none of that name, or no folder.
func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(n.children, name, func(child *node, name string) int { return strings.Compare(child.name, name) })
	if !found {
		return nil
	}
	return n.children[i]
}

// visit calls f for all that is beneath a folder but other folders, with the
// path from the root of the one that holds it. That is empty, or ends with a slash.
func (n *node) visit(folder string, f func(folder string, file *node)) {
	for _, child := range n.children {
		if child.mode.IsDir() {
			child.visit(folder+child.name+"/", f)
		} else {
			f(folder, child)
		}
	}
}

// Package snapshot finds out what a command did to the files of a workspace.
//
// A [Snapshot] knows each file's stamp, and where its content can be had: from
// git, or from a private copy. It is brought up to date just before a command,
// which leaves out whatever the user did meanwhile, and again after it. The
// difference is the command's. Only files whose stamps have changed are read.
//
// It follows no link and enters no folder that git ignores. It writes nothing
// in the workspace, and nothing of it outlives the process.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"sluice/engine/event"
	"sluice/tools"
)

// Limits say what is too much to cover.
type Limits struct {
	// Entries counts files, links and folders. Each adds about 15 µs of CPU time to every command.
	Entries int64
	// Copied bounds the bytes that git does not hold. A command may add as many again.
	Copied int64
	// Small is how many bytes are copied without asking git, which the command might destroy.
	Small int64
	// Time bounds the scan before a command. The one after it, which saves what would be lost, has ten times as long.
	Time time.Duration
}

// DefaultLimits are those that the manual states.
func DefaultLimits() Limits {
	return Limits{Entries: 75_000, Copied: 256 << 20, Small: 16 << 20, Time: 5 * time.Second}
}

// maxTimeouts is how often a scan may run out of time. Each goes on from where the last one stopped.
const maxTimeouts = 3

// Config says what a snapshot covers.
type Config struct {
	// Roots are the workspace's folders, as the editor names them.
	Roots []string
	// Private is the folder for copies. It is never covered itself.
	Private   string
	Encodings func() tools.Encodings
	Limits
}

// A Snapshot is safe for concurrent use.
type Snapshot struct {
	config Config

	mu       sync.Mutex
	roots    []*root
	copies   copies
	running  int               // commands between Begin and End
	began    time.Time         // all that they make is born after this
	edited   map[string]string // by path, the hashes that edits have left since the first of them began
	timeouts int
	refusal  error // why no more scans are tried
}

// A root is one of the workspace's folders.
type root struct {
	known, real string
	tree        *node
}

// New returns a snapshot without touching the disk.
func New(config Config) *Snapshot {
	return &Snapshot{config: config, copies: copies{dir: config.Private}}
}

// Close drops the copies.
func (s *Snapshot) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reset()
}

func (s *Snapshot) reset() {
	s.copies.close()
	s.roots = nil
}

// A limitError is a reason that would hold for the next scan too.
type limitError struct{ error }

// Begin is for just before a command. Unless it fails, End must follow.
// No file is read that mayRead refuses.
func (s *Snapshot) Begin(ctx context.Context, mayRead func(string) bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == 0 {
		s.began = time.Now().Add(-tick)
		if err := s.catchUp(ctx, mayRead); err != nil {
			return err
		}
		s.edited = map[string]string{}
	}
	s.running++
	return nil
}

func (s *Snapshot) catchUp(ctx context.Context, mayRead func(string) bool) error {
	if s.refusal != nil {
		return s.refusal
	}
	if s.copies.mostlyStale(s.roots) {
		s.reset()
	}
	ctx, stop := context.WithTimeout(ctx, s.config.Time)
	defer stop()
	err := s.scan(ctx, mayRead, false)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("reading the workspace takes more than %v", s.config.Time)
		if s.timeouts++; s.timeouts == maxTimeouts {
			err = limitError{err}
		}
	} else if err == nil {
		s.timeouts = 0
	}
	if errors.As(err, new(limitError)) {
		s.refusal = err
		s.reset()
	}
	return err
}

// Edited notes changes that have a record of their own, so that a command which is running is not given them too.
func (s *Snapshot) Edited(changes []event.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running > 0 {
		for _, change := range changes {
			s.edited[change.Path] = change.After
		}
	}
}

// End gives found the changes to each file since Begin, and returns those that cannot be
// undone. Of commands that overlap, the first to end is given all that has changed so far.
func (s *Snapshot) End(mayRead func(string) bool, found func([]event.Change)) ([]event.Gap, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running--
	ctx, stop := context.WithTimeout(context.Background(), 10*s.config.Time)
	defer stop()
	var before []*node
	for _, r := range s.roots {
		before = append(before, r.tree)
	}
	if err := s.scan(ctx, mayRead, true); err != nil {
		return nil, err
	}
	var gaps []event.Gap
	covered := sync.OnceValue(func() map[uint64]bool { return coveredInodes(before) })
	for i, r := range s.roots {
		c := comparison{snapshot: s, root: r, mayRead: mayRead, found: found, covered: covered}
		gaps = append(gaps, c.run(before[i])...)
	}
	return gaps, nil
}

// scan brings each root's tree up to date. The trees that they had stay as they were.
func (s *Snapshot) scan(ctx context.Context, mayRead func(string) bool, afterCommand bool) (err error) {
	if s.roots == nil {
		if s.roots, err = findRoots(s.config.Roots); err != nil {
			return err
		}
	}
	private, _ := tools.Resolve(s.config.Private) // on failure, nothing is there
	w := newWalker(ctx, private, s.config.Entries, afterCommand)
	for _, r := range s.roots {
		tree, err := w.walk(r.real, r.tree)
		if err != nil {
			return err
		}
		r.tree = tree
		if err := s.capture(ctx, r, mayRead, afterCommand); err != nil {
			return err
		}
	}
	return nil
}

// findRoots resolves the folders, and leaves out those that lie in another.
func findRoots(folders []string) (roots []*root, _ error) {
	home, _ := os.UserHomeDir()
	home, _ = tools.Resolve(home)
	for _, folder := range folders {
		resolved, err := tools.Resolve(folder)
		switch {
		case err != nil:
			return nil, err
		case resolved == filepath.Dir(resolved) || tools.Within(resolved, home):
			return nil, limitError{fmt.Errorf("%s is or holds the home folder", folder)}
		case !slices.ContainsFunc(roots, func(r *root) bool { return tools.Within(r.real, resolved) }):
			roots = slices.DeleteFunc(roots, func(r *root) bool { return tools.Within(resolved, r.real) })
			roots = append(roots, &root{known: folder, real: resolved})
		}
	}
	return roots, nil
}

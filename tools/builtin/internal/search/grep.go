package search

import (
	"context"
	"iter"
	"runtime"
	"sync"
)

// A Grep is a search for lines.
type Grep struct {
	Tree
	Pattern *Pattern
	// Context is the number of lines to show on each side of a match.
	Context int
	// Limit is the number of matches after which the search stops.
	Limit int
	// FirstOnly stops at the first match in each file.
	FirstOnly bool
	// MayRead has the last word on each file that matches. Calls do not overlap.
	MayRead func(path string) bool
	// Ripgrep, if set, rules out files ahead of the scan, for a pattern with no plain text to look for.
	Ripgrep *Ripgrep
}

// A Hit is a file that matched.
type Hit struct {
	Path  string
	Lines []Line
}

// Run returns hits in the tree's order. They are every hit there is, or else the
// first ones, with at least Limit matches among them.
func (g Grep) Run(ctx context.Context) ([]Hit, error) {
	ctx, stop := context.WithCancel(ctx)
	var walk sync.WaitGroup
	defer walk.Wait()
	defer stop()

	if len(g.Pattern.clues.texts) > 0 {
		g.Ripgrep = nil // the scan finds plain text sooner than another program could report it
	}
	batches := make(chan []string, 1)
	walk.Go(func() {
		defer close(batches)
		for batch := range g.batches(ctx) {
			select {
			case batches <- g.Ripgrep.sieve(ctx, g.Pattern, batch):
			case <-ctx.Done():
				return
			}
		}
	})
	run := grepRun{Grep: g, scanners: make([]*scanner, min(runtime.GOMAXPROCS(0), 8))}
	for batch := range batches {
		if run.scan(ctx, batch); run.matches >= g.Limit {
			break
		}
	}
	return run.hits, ctx.Err()
}

// batches yields the tree's files in groups that fit on a command line.
func (g Grep) batches(ctx context.Context) iter.Seq[[]string] {
	room := 100 << 10
	if runtime.GOOS == "windows" {
		room = 20 << 10
	}
	return func(yield func([]string) bool) {
		var batch []string
		size := 0
		for path := range g.Files(ctx) {
			batch = append(batch, path)
			if size += len(path) + 3; size >= room {
				if !yield(batch) {
					return
				}
				batch, size = nil, 0
			}
		}
		yield(batch)
	}
}

type grepRun struct {
	Grep
	scanners []*scanner
	hits     []Hit

	mu      sync.Mutex
	next    int // in the batch
	matches int
}

// scan searches files side by side. They are claimed in order and each claimed
// one is finished, so stopping at the limit leaves no gap.
func (r *grepRun) scan(ctx context.Context, paths []string) {
	found := make([][]Line, len(paths))
	r.next = 0
	var workers sync.WaitGroup
	for n := range r.scanners[:min(len(r.scanners), len(paths))] {
		if r.scanners[n] == nil {
			r.scanners[n] = r.newScanner()
		}
		workers.Go(func() {
			for i := r.claim(len(paths)); i < len(paths) && ctx.Err() == nil; i = r.claim(len(paths)) {
				if lines, matches := r.scanners[n].scan(ctx, paths[i]); matches > 0 && r.admit(paths[i], matches) {
					found[i] = lines
				}
			}
		})
	}
	workers.Wait()
	for i, lines := range found {
		if lines != nil {
			r.hits = append(r.hits, Hit{paths[i], lines})
		}
	}
}

func (r *grepRun) newScanner() *scanner {
	if r.FirstOnly {
		return &scanner{matcher: newMatcher(r.Pattern), limit: 1}
	}
	return &scanner{matcher: newMatcher(r.Pattern), around: r.Context, limit: r.Limit}
}

// claim returns the index of the next file, or end if there are matches enough.
func (r *grepRun) claim(end int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.matches >= r.Limit {
		return end
	}
	r.next++
	return r.next - 1
}

func (r *grepRun) admit(path string, matches int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.MayRead(path) {
		return false
	}
	r.matches += matches
	return true
}

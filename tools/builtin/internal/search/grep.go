package search

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"sluice/tools"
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
	Encodings tools.Encodings
	// MayRead has the last word on each file that matches. Calls do not overlap.
	MayRead func(path string) bool
	// Redact sees each long line before it is clipped.
	Redact func(line string) string
}

// A Hit is a file that matched.
type Hit struct {
	Path  string
	Lines []Line

	order int
}

// Run returns hits in the tree's order. They are every hit there is, or else the
// first ones, with at least Limit matches among them.
func (g Grep) Run(ctx context.Context) ([]Hit, error) {
	workers, working := errgroup.WithContext(ctx)
	next, stop := iter.Pull(g.Files(working))
	defer stop()
	run := grepRun{Grep: g, next: next}
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() error { return run.work(working) })
	}
	err := workers.Wait()
	slices.SortFunc(run.hits, func(a, b Hit) int { return a.order - b.order })
	return run.hits, err
}

// A grepRun is what the workers share. They claim files in order and finish each
// one that they claim, so stopping at the limit leaves no gap.
type grepRun struct {
	Grep

	mu      sync.Mutex
	next    func() (path string, ok bool)
	claimed int
	matches int
	hits    []Hit
}

func (r *grepRun) work(ctx context.Context) (err error) {
	defer func() { // the pipeline recovers only on the tool's own goroutine
		if cause := recover(); cause != nil {
			slog.Error("grep panicked", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("the search crashed: %v", cause)
		}
	}()
	s := scanner{matcher: newMatcher(r.Pattern), around: r.Context, limit: r.Limit, redact: r.Redact}
	if r.FirstOnly {
		s.around, s.limit = 0, 1
	}
	for hit, ok := r.claim(); ok && ctx.Err() == nil; hit, ok = r.claim() {
		var matches int
		if hit.Lines, matches = s.scan(ctx, hit.Path, r.Encodings.Of(hit.Path)); matches > 0 {
			r.add(hit, matches)
		}
	}
	return ctx.Err()
}

// claim returns the next file, unless there are matches enough.
func (r *grepRun) claim() (Hit, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.matches >= r.Limit {
		return Hit{}, false
	}
	path, ok := r.next()
	r.claimed++
	return Hit{Path: path, order: r.claimed}, ok
}

func (r *grepRun) add(hit Hit, matches int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.MayRead(hit.Path) {
		r.hits, r.matches = append(r.hits, hit), r.matches+matches
	}
}

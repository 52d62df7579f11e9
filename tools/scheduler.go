package tools

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// maxParallel is how many of one scheduler's calls run at once.
const maxParallel = 16

// A Scheduler starts calls as they arrive. Concurrent calls run side by side;
// any other is a barrier, which waits for all before it and holds up all after it.
// Go and Wait are for one goroutine.
type Scheduler struct {
	exclusive *semaphore.Weighted // held by a barrier, and shared with siblings
	slots     *semaphore.Weighted // one is held by each concurrent call
	barrier   *sync.WaitGroup     // the latest barrier
	group     *sync.WaitGroup     // that barrier and the concurrent calls since
}

// NewScheduler returns a scheduler with no calls.
func NewScheduler() *Scheduler { return newScheduler(semaphore.NewWeighted(1)) }

// Sibling returns a new scheduler whose barriers overlap with none of s or of its other siblings.
// The engine does without it, since a barrier that changes nothing need not hold up another session.
func (s *Scheduler) Sibling() *Scheduler { return newScheduler(s.exclusive) }

func newScheduler(exclusive *semaphore.Weighted) *Scheduler {
	return &Scheduler{exclusive, semaphore.NewWeighted(maxParallel), new(sync.WaitGroup), new(sync.WaitGroup)}
}

// Go calls run when its turn comes. It does so even after the context has
// ended, since a call that will not run still needs its result.
func (s *Scheduler) Go(ctx context.Context, concurrent bool, run func()) {
	runAfter := func(earlier *sync.WaitGroup, place *semaphore.Weighted) {
		earlier.Wait()
		if place.Acquire(ctx, 1) == nil {
			defer place.Release(1)
		}
		run()
	}
	if concurrent {
		barrier := s.barrier
		s.group.Go(func() { runAfter(barrier, s.slots) })
		return
	}
	earlier, barrier := s.group, new(sync.WaitGroup)
	s.barrier, s.group = barrier, new(sync.WaitGroup)
	barrier.Add(1)
	s.group.Go(func() {
		defer barrier.Done()
		runAfter(earlier, s.exclusive)
	})
}

// Wait returns when every call so far has finished.
func (s *Scheduler) Wait() { s.group.Wait() }

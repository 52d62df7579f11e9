package tools

import (
	"context"
	"sync"
)

// maxParallel is how many of one scheduler's calls run at once.
const maxParallel = 16

// A Lock is a mutex whose wait can be cancelled. Make one with [NewLock].
type Lock chan struct{}

// NewLock returns a lock that up to n may hold at once.
func NewLock(n int) Lock { return make(Lock, n) }

// Acquire waits for the lock, and reports false if the context ended first.
func (l Lock) Acquire(ctx context.Context) bool {
	select {
	case l <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// TryAcquire takes the lock if that needs no waiting.
func (l Lock) TryAcquire() bool {
	select {
	case l <- struct{}{}:
		return true
	default:
		return false
	}
}

// Release gives back a lock that was acquired.
func (l Lock) Release() { <-l }

// A Scheduler starts calls as they arrive. Concurrent calls run side by side;
// any other is a barrier, which waits for all before it and holds up all after it.
// Its methods are for one goroutine.
type Scheduler struct {
	exclusive, slots Lock
	barrier          *sync.WaitGroup // the latest barrier
	group            *sync.WaitGroup // that barrier and the concurrent calls since
}

// NewScheduler returns a scheduler whose barriers also hold exclusive,
// so that they overlap with those of no other scheduler that shares it.
func NewScheduler(exclusive Lock) *Scheduler {
	return &Scheduler{exclusive, NewLock(maxParallel), new(sync.WaitGroup), new(sync.WaitGroup)}
}

// Go calls run when its turn comes. It does so even after the context has
// ended, since a call that will not run still needs its result.
func (s *Scheduler) Go(ctx context.Context, concurrent bool, run func()) {
	earlier, lock, finished := s.barrier, s.slots, func() {}
	if !concurrent {
		earlier, lock = s.group, s.exclusive
		s.barrier, s.group = new(sync.WaitGroup), new(sync.WaitGroup)
		s.barrier.Add(1)
		finished = s.barrier.Done
	}
	s.group.Go(func() {
		defer finished()
		earlier.Wait()
		if lock.Acquire(ctx) {
			defer lock.Release()
		}
		run()
	})
}

// Wait returns when every call so far has finished.
func (s *Scheduler) Wait() { s.group.Wait() }

package workspace

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
)

// locks has an entry for each real path that someone is changing or waiting to change.
var locks struct {
	sync.Mutex
	byPath map[string]*pathLock
}

// A pathLock serves its waiters in the order in which they came.
type pathLock struct {
	*semaphore.Weighted
	users int
}

// Lock keeps other sessions of this process, such as subagents, from changing
// the files between their being loaded and stored.
func Lock(ctx context.Context, paths ...Path) (unlock func(), err error) {
	var names, held []string
	for _, path := range paths {
		names = append(names, path.Real)
	}
	slices.Sort(names) // one order for all, so that none waits on another in a ring
	unlock = func() {
		for _, name := range held {
			countUser(name, -1).Release(1)
		}
	}
	for _, name := range slices.Compact(names) {
		if lock := countUser(name, +1); !lock.TryAcquire(1) && lock.Acquire(ctx, 1) != nil {
			countUser(name, -1)
			unlock()
			return nil, ctx.Err()
		}
		held = append(held, name)
	}
	return unlock, nil
}

// countUser returns a path's lock, which is forgotten once it has no users.
func countUser(name string, change int) *pathLock {
	locks.Lock()
	defer locks.Unlock()
	if locks.byPath == nil {
		locks.byPath = map[string]*pathLock{}
	}
	lock := locks.byPath[name]
	if lock == nil {
		lock = &pathLock{Weighted: semaphore.NewWeighted(1)}
		locks.byPath[name] = lock
	}
	if lock.users += change; lock.users == 0 {
		delete(locks.byPath, name)
	}
	return lock
}

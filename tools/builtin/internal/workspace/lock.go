package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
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

// Lock keeps other sessions, in any process, from changing the files between their being loaded and stored.
func (w *Workspace) Lock(ctx context.Context, paths ...Path) (unlock func(), err error) {
	unlockHere, err := lockInProcess(ctx, paths)
	if err != nil {
		return nil, err
	}
	unlockAll, err := lockAmongProcesses(ctx, w.Locks, paths)
	if err != nil {
		unlockHere()
		return nil, err
	}
	return func() { unlockAll(); unlockHere() }, nil
}

// lockAmongProcesses locks empty files in dir. Paths share 256 of them, so none need ever
// be removed. One that cannot be made, as on a full disk, has no holder either.
func lockAmongProcesses(ctx context.Context, dir string, paths []Path) (unlock func(), err error) {
	if dir == "" || os.MkdirAll(dir, 0o700) != nil {
		return func() {}, nil
	}
	var names []string
	for _, path := range paths {
		names = append(names, hashOf(strings.ToLower(path.Real))[:2]) // some file systems ignore case
	}
	slices.Sort(names)
	var held []*flock.Flock
	unlock = func() {
		for _, lock := range held {
			lock.Close()
		}
	}
	for _, name := range slices.Compact(names) {
		lock := flock.New(filepath.Join(dir, name), flock.SetPermissions(0o600))
		held = append(held, lock)
		if got, _ := lock.TryLockContext(ctx, time.Millisecond); !got && ctx.Err() != nil {
			unlock()
			return nil, ctx.Err()
		}
	}
	return unlock, nil
}

func lockInProcess(ctx context.Context, paths []Path) (unlock func(), err error) {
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

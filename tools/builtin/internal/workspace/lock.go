package workspace

import (
	"context"
	"slices"
	"sync"
)

// locks maps each real path that is being changed to a channel, closed when that is over.
var locks sync.Map

// Lock keeps other sessions of this process, such as subagents, from changing
// the files between their being loaded and stored.
func Lock(ctx context.Context, paths ...Path) (unlock func(), err error) {
	var names, held []string
	for _, path := range paths {
		names = append(names, path.Real)
	}
	slices.Sort(names) // one order for all, so that none waits on another in a ring
	released := make(chan struct{})
	unlock = func() {
		for _, name := range held {
			locks.Delete(name)
		}
		close(released)
	}
	for names = slices.Compact(names); len(held) < len(names); {
		other, taken := locks.LoadOrStore(names[len(held)], released)
		if !taken {
			held = names[:len(held)+1]
			continue
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			unlock()
			return nil, ctx.Err()
		}
	}
	return unlock, nil
}

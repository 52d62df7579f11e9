package acp

import (
	"maps"
	"slices"
	"sync"
)

// lanes runs work in order within each lane, and the lanes side by side.
// A lane, and its goroutine, exist only while it has work.
type lanes struct {
	running sync.WaitGroup

	mu      sync.Mutex
	waiting map[string][]func()
}

// add never blocks. A lane has no bound: what its first piece of work awaits may be a line that is yet to be read.
func (l *lanes) add(lane string, work func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	waiting, busy := l.waiting[lane]
	l.waiting[lane] = append(waiting, work)
	if !busy {
		l.running.Go(func() {
			for batch := l.take(lane); batch != nil; batch = l.take(lane) {
				for _, work := range batch {
					work()
				}
			}
		})
	}
}

// take returns what waits in a lane, and ends the lane if that is nothing.
func (l *lanes) take(lane string) []func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	batch := l.waiting[lane]
	if l.waiting[lane] = nil; batch == nil {
		delete(l.waiting, lane)
	}
	return batch
}

func (l *lanes) busy() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.waiting))
}

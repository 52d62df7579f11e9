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

	mu   sync.Mutex
	work map[string][]func() // the first of each lane is running
}

// add never blocks. A lane has no bound: what its first piece of work awaits may be a line that is yet to be read.
func (l *lanes) add(lane string, work func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.work[lane] = append(l.work[lane], work); len(l.work[lane]) == 1 {
		l.running.Go(func() {
			for ; work != nil; work = l.next(lane) {
				work()
			}
		})
	}
}

// next drops the work that has run, and returns what follows it, if anything.
func (l *lanes) next(lane string) func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if work := l.work[lane]; len(work) > 1 {
		work[0], l.work[lane] = nil, work[1:]
		return work[1]
	}
	delete(l.work, lane)
	return nil
}

func (l *lanes) busy() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.work))
}

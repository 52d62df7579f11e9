// Package await lets tests wait on events, and fail rather than hang.
package await

import (
	"sync"
	"testing"
	"time"
)

// Patience is how long anything may take. Only a failing test waits that long.
const Patience = time.Minute

// For receives from a channel, or fails the test.
func For[T any](t testing.TB, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}

// A Monitor is a lock whose state can be waited on. The zero value is ready.
type Monitor struct {
	mu      sync.Mutex
	changed chan struct{} // nil while nobody waits
}

// Do calls f under the lock, and then wakes those who wait.
func (m *Monitor) Do(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// Until calls holds, under the lock, after each change. It reports whether that came true in time.
func (m *Monitor) Until(holds func() bool) bool {
	deadline := time.After(Patience)
	for changed := m.watch(holds); changed != nil; changed = m.watch(holds) {
		select {
		case <-changed:
		case <-deadline:
			return false
		}
	}
	return true
}

func (m *Monitor) watch(holds func() bool) <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	if holds() {
		return nil
	}
	if m.changed == nil {
		m.changed = make(chan struct{})
	}
	return m.changed
}

// Get returns what f reads under the lock.
func Get[T any](m *Monitor, f func() T) T {
	m.mu.Lock()
	defer m.mu.Unlock()
	return f()
}

package tools

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

// calls runs named calls that go on until they are let go. A capital letter is a barrier.
type calls struct {
	mu      sync.Mutex
	running map[rune]chan struct{}
}

func (c *calls) start(ctx context.Context, s *Scheduler, names string) {
	for _, name := range names {
		s.Go(ctx, name >= 'a', func() {
			release := make(chan struct{})
			c.mu.Lock()
			c.running[name] = release
			c.mu.Unlock()
			<-release
		})
	}
}

// after lets some calls go, and checks which are running once all is still.
func (c *calls) after(t *testing.T, finished, want string) {
	t.Helper()
	synctest.Wait()
	c.mu.Lock()
	for _, name := range finished {
		close(c.running[name])
		delete(c.running, name)
	}
	c.mu.Unlock()
	synctest.Wait()
	var got []string
	for name := range c.running {
		got = append(got, string(name))
	}
	if slices.Sort(got); strings.Join(got, "") != want {
		t.Fatalf("after %q finished, %q run; want %q", finished, got, want)
	}
}

func TestSafeCallsOverlapAndOthersAreBarriers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, s := calls{running: map[rune]chan struct{}{}}, NewScheduler()
		c.start(t.Context(), s, "abCDef")
		c.after(t, "", "ab")
		c.after(t, "b", "a")
		c.after(t, "a", "C")
		c.after(t, "C", "D")
		c.after(t, "D", "ef")
		c.after(t, "ef", "")
		s.Wait()
	})
}

func TestBarriersOfTwoSchedulersDoNotOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, shared := calls{running: map[rune]chan struct{}{}}, NewScheduler()
		c.start(t.Context(), shared.Sibling(), "A")
		c.after(t, "", "A")
		c.start(t.Context(), shared.Sibling(), "bC")
		c.after(t, "b", "A")
		c.after(t, "A", "C")

		// A cancelled call does not wait for the lock: it only has its refusal to give.
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		c.start(cancelled, shared.Sibling(), "D")
		c.after(t, "", "CD")
		c.after(t, "CD", "")
	})
}

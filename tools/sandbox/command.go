package sandbox

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"sluice/tools/process"
)

// A Command is a confined process and its descendants. It is safe for concurrent use.
type Command struct {
	*process.Tree
	kind   Kind
	dir    string
	rules  Rules
	layout layout
	done   chan struct{}
	asks   sync.RWMutex // held, for reading, by each call of AllowHost

	mu       sync.Mutex
	refusals []string      // not yet told
	pending  []string      // the hosts that await an answer
	waited   time.Duration // how long there have been any, up to counted
	counted  time.Time
}

// Done is closed once nothing is left of the command, and no ask of its is open.
func (c *Command) Done() <-chan struct{} { return c.done }

// finish waits for the asks, whose context has ended.
func (c *Command) finish() {
	c.asks.Lock()
	defer c.asks.Unlock()
	close(c.done)
}

func (c *Command) allowHost(ctx context.Context, host string) error {
	if c.rules.AllowHost == nil {
		return errors.New("no host is allowed")
	}
	c.asks.RLock()
	defer c.asks.RUnlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	c.clock(func() { c.pending = append(c.pending, host) })
	defer c.clock(func() { c.pending = slices.DeleteFunc(c.pending, func(h string) bool { return h == host }) })
	return c.rules.AllowHost(ctx, host)
}

// Waited returns for how long, so far, the command has been waiting to hear whether it may reach a host.
func (c *Command) Waited() (total time.Duration) {
	c.clock(func() { total = c.waited })
	return total
}

// clock brings waited up to date, and calls f with the lock held.
func (c *Command) clock(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if len(c.pending) > 0 {
		c.waited += now.Sub(c.counted)
	}
	c.counted = now
	f()
}

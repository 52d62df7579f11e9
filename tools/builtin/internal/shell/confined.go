package shell

import (
	"context"
	"slices"
	"time"
)

// recheckDelay is the least time between two looks at a deadline that an ask is holding back.
const recheckDelay = 20 * time.Millisecond

// WithTimeout is [context.WithTimeout], but for a clock that stands still while the command waits for the user.
func (c *Command) WithTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if c.confined == nil {
		return context.WithTimeout(ctx, timeout)
	}
	ctx, cancel := context.WithCancel(ctx)
	began, waited := time.Now(), c.confined.Waited()
	go func() {
		defer cancel()
		for left := timeout; left > 0; left = timeout + c.confined.Waited() - waited - time.Since(began) {
			select {
			case <-time.After(max(left, recheckDelay)):
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}

// Refusals says what the sandbox has refused since the last call, given the output since then.
func (c *Command) Refusals(output string) []string {
	if c.confined == nil {
		return nil
	}
	if exit := c.Exit(); c.spec.Rules.ReadOnly && exit != nil && exit.Code == 0 {
		return nil // any error in its output is part of what it read
	}
	return c.confined.Refusals(output)
}

// Offline reports whether the command may want the network, and has none.
func (c *Command) Offline() bool {
	return c.confined != nil && c.confined.Offline() && !c.spec.Rules.ReadOnly
}

// sweep deals with the protected files that have appeared, and returns those still in place.
// It is to move only what appeared while the call waited, as a later one may well be the user's
// own. The user gets a notice of each that stays, unless they have been told of it.
func (c *Command) sweep(move bool, told []string) (left []string) {
	if c.confined == nil {
		return nil
	}
	left = c.confined.Sweep(move)
	for _, path := range left {
		if c.spec.Warn != nil && !slices.Contains(told, path) {
			c.spec.Warn("A protected file appeared while a sandboxed command ran", "If you did not make "+path+", read it before anything uses it.")
		}
	}
	return left
}

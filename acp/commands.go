package acp

import (
	"context"
	"sync"
	"time"

	"sluice/acp/jsonrpc"
	"sluice/acp/wire"
)

// A commandList is a session's slash commands as last announced. They are sent again, since an editor
// that is still drawing a loaded thread misses them, and Zed then refuses every command.
type commandList struct {
	conn *jsonrpc.Conn

	mu   sync.Mutex // held while the line is written, so that an old list never follows a new one
	line []byte
}

func (c *commandList) set(updates []wire.Notification) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.line = nil
	for _, update := range updates {
		c.line = update.AppendLine(c.line)
	}
}

func (c *commandList) repeat() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.line) > 0 {
		c.conn.Write(c.line)
	}
}

// repeatSoon repeats the list after a moment, and once more for a long thread or a slow machine.
// Once stop has returned, nothing more is written.
func (c *commandList) repeatSoon() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var repeating sync.WaitGroup
	repeating.Go(func() {
		for _, pause := range []time.Duration{500 * time.Millisecond, 2 * time.Second} {
			select {
			case <-time.After(pause):
				c.repeat()
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		repeating.Wait()
	}
}

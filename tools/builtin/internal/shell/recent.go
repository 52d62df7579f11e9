package shell

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/tools/internal/runes"
)

const (
	// recentSize is how much of the output that has not been taken can be looked at.
	recentSize = 128 << 10
	matchEvery = 50 * time.Millisecond

	lastLines     = 10
	lastLinesSize = 1 << 10
)

// A tailBuffer keeps at least the last recentSize bytes written to it.
type tailBuffer []byte

func (b *tailBuffer) Write(p []byte) (int, error) {
	if *b = append(*b, p...); len(*b) > 2*recentSize {
		*b = append((*b)[:0], runes.Tail(*b, recentSize)...)
	}
	return len(p), nil
}

// recent returns the end of the model's text, without taking it.
func (o *output) recent() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Concat(o.scrolled, o.screen.text)
}

// LastLines returns the last few lines of the output that has not been taken, and leaves them to be.
func (c *Command) LastLines() []string {
	text := bytes.TrimRight(c.out.recent(), " \t\n")
	if len(text) == 0 {
		return nil
	}
	lines := strings.Split(strings.ToValidUTF8(string(runes.Tail(text, lastLinesSize)), "?"), "\n")
	if len(text) > lastLinesSize {
		lines[0] = "..." + lines[0]
	}
	return lines[max(len(lines)-lastLines, 0):]
}

// FollowUntil is like [Command.Follow], but also ends once the output matches pattern, and reports whether it does.
func (c *Command) FollowUntil(ctx context.Context, pattern *regexp.Regexp, show func(string)) bool {
	ctx, cancel := context.WithCancel(ctx)
	matched := make(chan bool, 1)
	go func() {
		defer cancel()
		matched <- c.out.await(ctx, pattern)
	}()
	c.Follow(ctx, show)
	cancel()
	return <-matched || pattern.Match(c.out.recent())
}

// await reports whether the recent output came to match pattern before ctx ended.
func (o *output) await(ctx context.Context, pattern *regexp.Regexp) bool {
	for searched := []byte(nil); ; {
		text := o.recent()
		if !bytes.Equal(text, searched) && pattern.Match(text) {
			return true
		}
		searched = text
		select {
		case <-time.After(matchEvery):
		case <-ctx.Done():
			return false
		}
	}
}

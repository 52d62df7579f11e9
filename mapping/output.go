package mapping

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// output is what a running call has printed.
//
// A terminal appends, so it gets each piece once. Any other card is replaced by
// each update, so it shows only the tail, and updates are rationed: each adds its
// size to a debt that the events' own timestamps pay off.
type output struct {
	tail   string
	status string
	beside int   // the size of what else the card shows
	debt   int64 // in bytes
	paidAt int64 // the time of the latest event
}

const (
	maxTail = 2 << 10
	// A flood may run up only half the debt. The rest is kept for
	// short pieces, such as the line with which a server says it is ready.
	maxDebt, maxFloodDebt = 256 << 10, 128 << 10
	shortPiece            = 256
	paidPerMs             = 16
)

// progress maps a running call's start, output and status.
func (c *card) progress(p event.ToolUpdated, now int64) {
	c.enlarge()
	c.look.status = wire.ToolInProgress
	o := &c.output
	o.tail = tail(o.tail + tail(p.Output))
	o.status = cmp.Or(oneLine(p.Status), o.status)
	var meta wire.TerminalMeta
	switch {
	case c.terminal:
		c.setContent(plainText(o.status)...)
		meta.Output = c.print(p.Output)
	case (p.Output != "" || p.Status != "") && o.afford(len(p.Output), now):
		c.setContent(c.running()...)
	}
	c.flushWith(meta)
}

// afford reports whether an update may be sent for a piece of that size, and books it.
func (o *output) afford(size int, now int64) bool {
	elapsed := min(max(now-o.paidAt, 0), maxDebt)
	o.debt, o.paidAt = max(o.debt-elapsed*paidPerMs, 0), now
	if o.debt >= maxDebt || o.debt >= maxFloodDebt && size > shortPiece {
		return false
	}
	o.debt += int64(len(o.tail) + o.beside + updateSize)
	return true
}

func (c *card) print(data string) wire.TerminalOutput {
	if data == "" {
		return wire.TerminalOutput{}
	}
	return wire.TerminalOutput{ID: c.id, Data: data}
}

// tail returns the end of s, cut between characters.
func tail(s string) string {
	if len(s) <= maxTail {
		return s
	}
	s = s[len(s)-maxTail:]
	for s != "" && !utf8.RuneStart(s[0]) {
		s = s[1:]
	}
	return strings.Clone(s) // or it would keep a large piece alive
}

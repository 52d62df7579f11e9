package mapping

import (
	"strings"

	"sluice/acp/wire"
	"sluice/engine/event"
	"sluice/mapping/partialjson"
)

// A draft is a call's arguments while the model writes them.
//
// Each preview replaces the last, so one for every delta would cost too much.
// The next is due after an interval, which keeps a slow model in view, or once
// the arguments have grown by a third of what the last one cost, which is what
// spaces a burst. A preview shows only the end of a long text.
type draft struct {
	text    strings.Builder
	fields  partialjson.Parser
	shown   map[string]int // how much of each growing argument the last preview had
	shownAt int64          // its event's time
	spentTo int64          // the time up to which the allowance for lines is used up
	whole   int            // how many roles' arguments have been shown whole
	due     int            // the length of text at which the next preview is due
	early   int            // the bytes spent on previews that were not due
}

const (
	// intervalMs leaves half of the 300 ms in which a line should show for the wait between two deltas.
	intervalMs = 150
	// savedLines is how many previews of lines a call can save up.
	savedLines = 8
	// updateSize is about what an update costs besides its content.
	updateSize = 350
	// earlyBudget pays for a call's first few previews to go out at once,
	// so that its first words show even if the model then pauses.
	earlyBudget = 2 << 10
)

// cost is about what the latest preview takes, or would take if it were whole.
func (c *card) cost() int {
	const itemSize = 100
	size := 0
	for _, item := range c.look.content {
		if diff, ok := item.(wire.Diff); ok {
			size += len(diff.Path) + len(diff.OldText) + len(diff.NewText)
		}
	}
	return updateSize + max(c.draft.text.Len(), size) + itemSize*max(len(c.look.content)-1, 0)
}

// draft maps the start, a delta or the end of a call's arguments.
func (t *thread) draft(p event.Streaming, now int64) {
	c := t.call(p.ToolCallID, p.Name)
	switch {
	case c == nil || c.committed:
	case p.Kind == event.ToolInputStart:
		c.flush()
	case p.Kind == event.ToolInputDelta:
		c.extend(p.Delta, now)
	default:
		c.settle(c.draft.text.String())
		c.flush()
	}
}

// extend takes in a delta, and sends a preview if one is worth its bytes.
func (c *card) extend(delta string, now int64) {
	d, a := &c.draft, c.args()
	before := d.text.Len()
	d.text.WriteString(delta)
	d.fields.Feed(delta)
	whole := a.wholeRoles()
	late := now-d.shownAt >= intervalMs || now < d.shownAt // a clock may be set back
	if before == 0 {
		d.spentTo = now
	}
	endsLine := strings.Contains(d.text.String()[max(before-1, 0):], `\n`)
	due := late || whole > d.whole || d.text.Len() >= d.due || endsLine && d.affordLine(now)
	if !due && d.early+d.text.Len()+updateSize > earlyBudget {
		return
	}
	c.describe()
	if sent := c.flush(); sent && !due {
		d.early += c.cost()
	}
	d.whole, d.due, d.shownAt = max(d.whole, whole), d.text.Len()+c.cost()/3, now
	if d.shown == nil {
		d.shown = map[string]int{}
	}
	for _, key := range [...]string{a.Args.Subject, a.Args.Old, a.Args.New, a.Args.Patch, a.Args.Text, a.Args.Script} {
		d.shown[key] = len(a.soFar(key))
	}
}

// affordLine reports whether a line may be shown at once, and books it. Each interval earns one.
// With no timer, a line that is held waits for another delta, however long the model pauses.
func (d *draft) affordLine(now int64) bool {
	d.spentTo = min(max(d.spentTo, now-savedLines*intervalMs), now)
	if now-d.spentTo < intervalMs {
		return false
	}
	d.spentTo += intervalMs
	return true
}

// settle gives the card a call's complete arguments. Up to three events
// carry the same ones, and only the first costs anything.
func (c *card) settle(arguments string) {
	if arguments == c.arguments {
		return
	}
	if arguments != c.draft.text.String() {
		c.draft = draft{}
		c.draft.fields.Feed(arguments)
	}
	c.arguments, c.look.input = arguments, rawInput(arguments)
	c.describe()
}

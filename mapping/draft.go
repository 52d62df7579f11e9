package mapping

import (
	"strings"

	"sluice/engine/event"
	"sluice/mapping/partialjson"
)

// A draft is a call's arguments while the model writes them.
//
// Each preview replaces the last, so one for every delta would cost quadratic
// bytes. Instead the next is due when the arguments have grown by a third of
// what the last one cost. That geometric series adds up to four times the arguments.
type draft struct {
	text   strings.Builder
	fields partialjson.Parser
	whole  int // how many roles' arguments have been shown whole
	due    int // the length of text at which the next preview is due
	early  int // the bytes spent on previews that were not due
}

const (
	// updateSize is about what an update costs besides its content.
	updateSize = 350
	// earlyBudget pays for a call's first few previews to go out at once,
	// so that its first words show even if the model then pauses.
	earlyBudget = 2 << 10
)

func (d *draft) cost() int { return d.text.Len() + updateSize }

// draft maps the start, a delta or the end of a call's arguments.
func (t *thread) draft(p event.Streaming) {
	c := t.call(p.ToolCallID, p.Name)
	switch {
	case c == nil || c.committed:
	case p.Kind == event.ToolInputStart:
		c.flush()
	case p.Kind == event.ToolInputDelta:
		c.extend(p.Delta)
	default:
		c.settle(c.draft.text.String())
		c.flush()
	}
}

// extend takes in a delta, and sends a preview if one is worth its bytes.
func (c *card) extend(delta string) {
	d := &c.draft
	d.text.WriteString(delta)
	d.fields.Feed(delta)
	whole := c.args().wholeRoles()
	due := whole > d.whole || d.text.Len() >= d.due
	if !due && d.early+d.cost() > earlyBudget {
		return
	}
	c.describe()
	if sent := c.flush(); sent && !due {
		d.early += d.cost()
	}
	d.whole, d.due = max(d.whole, whole), d.text.Len()+d.cost()/3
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

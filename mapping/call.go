package mapping

import (
	"cmp"

	"sluice/engine/event"
)

// commit shows a call that will be approved or denied. It returns nil if the call has ended.
func (t *thread) commit(id, name, arguments string) *card {
	c := t.call(id, name)
	if c == nil {
		return nil
	}
	c.settle(cmp.Or(arguments, c.arguments, c.draft.text.String(), "{}"))
	c.flush()
	if !c.committed {
		c.committed = true
		t.note(c.args().label().markdown())
	}
	return c
}

// call returns a call's card, opening one if this is the first word of the call.
// It returns nil if the call has ended.
func (t *thread) call(id, name string) *card {
	c := t.open[id]
	isNew := c == nil
	switch {
	case isNew && t.closed[id]:
		return nil
	case isNew:
		c = t.newCard(id)
	case c.look.name == name || name == "": // mending may hand a call to another tool
		return c
	}
	c.look.name, c.traits = name, t.m.tools.Traits(name)
	// An editor attaches a terminal only to a card that is being announced.
	_, announced := c.home()
	c.terminal = isNew && announced && t.m.client.Terminal && c.traits.Kind == event.ToolExecute
	c.small = t.m.asking
	c.describe()
	return c
}

// running is call for an event that only a committed call can have.
func (t *thread) running(id string) *card {
	if c := t.open[id]; c != nil && !c.committed {
		return t.commit(id, "", "")
	}
	c := t.call(id, "")
	if c != nil {
		c.committed = true
	}
	return c
}

// settled reports whether the arguments are whole.
func (c *card) settled() bool { return c.arguments != "" }

func (c *card) args() args { return args{&c.traits, c.look.name, c.thread.m.cwd, &c.draft.fields} }

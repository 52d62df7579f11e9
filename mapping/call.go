package mapping

import (
	"cmp"

	"sluice/acp/wire"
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
		t.note(c.label().markdown())
	}
	return c
}

// call returns a call's card, opening one if this is the first word of the call.
// It returns nil if the call has ended.
func (t *thread) call(id, name string) *card {
	c := t.open[id]
	switch {
	case c == nil && t.closed[id]:
		return nil
	case c == nil:
		c = t.newCard(id)
		// An editor attaches a terminal only to a card that is being announced.
		c.terminal = t.m.client.Terminal && name == "bash"
	case c.look.name != "" || name == "":
		return c
	}
	c.look.name = name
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

// describe makes the card look as the arguments so far suggest.
func (c *card) describe() {
	tool := c.tool()
	c.look.kind, c.look.title = tool.kind, c.label().title(tool.kind)
	if tool.locations != nil {
		c.look.locations = tool.locations(c.args())
	}
	var preview []wire.ToolContent
	if tool.preview != nil {
		preview = tool.preview(c.args())
	}
	c.setContent(preview...)
}

func (c *card) args() args {
	return args{tool: c.look.name, cwd: c.thread.m.cwd, fields: &c.draft.fields}
}

func (c *card) tool() *tool { return toolNamed(c.look.name) }

func (c *card) label() label { return c.tool().label(c.args()) }

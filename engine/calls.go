package engine

import (
	"slices"

	"sluice/engine/event"
	"sluice/engine/internal/scope"
	"sluice/tools"
)

// A dispatcher runs one step's calls, each as soon as it commits.
type dispatcher struct {
	turn      *Turn
	tools     []tools.Tool
	scheduler *tools.Scheduler
	started   []*call
	setback   setback
}

// A call is a committed call. The rest is set once the dispatcher has been waited for.
type call struct {
	event.ToolCall
	result  event.ToolResult
	waiting bool // it only waited on something that is still going on
}

func (t *Turn) newDispatcher(now scope.Snapshot) *dispatcher {
	offered := t.session.toolset(t.ctx, now)
	for i, tool := range offered {
		offered[i] = t.session.files.Track(t.session.recorder.Track(tool))
	}
	return &dispatcher{turn: t, tools: offered, scheduler: tools.NewScheduler()}
}

func (d *dispatcher) start(committed event.ToolCall) *call {
	t, c := d.turn, &call{ToolCall: committed}
	d.started, t.reminders, t.askedForWords = append(d.started, c), 0, false
	g := &gate{turn: t, call: c, setback: &d.setback}
	if i := slices.IndexFunc(d.tools, func(tool tools.Tool) bool { return tool.Name == c.Name }); i >= 0 {
		g.tool = d.tools[i]
	}
	d.scheduler.Go(t.ctx, g.tool.Concurrent, func() { g.run(d.tools) })
	return c
}

// wait returns when every call has its result.
func (d *dispatcher) wait() {
	d.scheduler.Wait()
	for _, c := range d.started {
		d.turn.noteInstructions(c.result.Files)
	}
	d.started = nil
	d.setback.clear()
}

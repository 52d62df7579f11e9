package engine

import (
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
	skipper   skipper
}

// A call is a committed call. The rest is set once the dispatcher has been waited for.
type call struct {
	event.ToolCall
	result  event.ToolResult
	waiting bool // it only waited on something that is still going on
}

func (t *Turn) newDispatcher(now scope.Snapshot) *dispatcher {
	return &dispatcher{turn: t, tools: t.session.toolset(t.ctx, now), scheduler: tools.NewScheduler()}
}

func (d *dispatcher) start(committed event.ToolCall) *call {
	t := d.turn
	g := t.newGate(t.ctx, d.tools, committed, &d.skipper)
	d.started, t.reminders, t.askedForWords = append(d.started, g.call), 0, false
	d.scheduler.Go(t.ctx, g.concurrent(), g.run)
	return g.call
}

// wait returns when every call has its result.
func (d *dispatcher) wait() {
	d.scheduler.Wait()
	for _, c := range d.started {
		d.turn.noteInstructions(c.result.Files)
	}
	d.started = nil
	d.skipper.clear()
}

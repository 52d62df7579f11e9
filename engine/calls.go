package engine

import (
	"context"
	"slices"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/project"
	"sluice/engine/llm/dialects"
	"sluice/tools"
	"sluice/tools/builtin"
)

// A dispatcher runs one step's calls, each as soon as it commits.
type dispatcher struct {
	turn      *Turn
	pipeline  *tools.Pipeline
	scheduler *tools.Scheduler
	started   []*call
}

// A call is a committed call. Its result is set once the dispatcher has been waited for.
type call struct {
	event.ToolCall
	result event.ToolResult
}

func (t *Turn) newDispatcher() *dispatcher {
	return &dispatcher{
		turn:      t,
		pipeline:  &tools.Pipeline{Tools: t.s.toolset(t.ctx), Host: host{t}, OutputDir: t.s.outputDir()},
		scheduler: t.s.family.scheduler.Sibling(),
	}
}

// toolset is the tools on offer. It is the same in every mode, so that the provider's cache survives a switch.
func (s *Session) toolset(ctx context.Context) []tools.Tool {
	f := s.family
	set := slices.Concat(s.files.Tools(), s.shell.Tools(), []tools.Tool{
		builtin.Todo(func(todos event.Todos) { s.emit(todos) }),
		builtin.Fetch("sluice/"+config.Version, dialects.Transport),
		project.SkillTool(f.project.Load),
	})
	if s.depth() < f.settings().Subagents.Depth {
		set = append(set, s.subagentTool())
	}
	return append(set, f.servers.Tools(ctx)...)
}

func (d *dispatcher) start(committed event.ToolCall) *call {
	c := &call{ToolCall: committed}
	d.started = append(d.started, c)
	d.scheduler.Go(d.turn.ctx, d.pipeline.Concurrent(c.Name), func() {
		c.result = d.pipeline.Run(d.turn.ctx, committed)
		// The stream or an ask may go on for minutes, and a crash must not unsay what ran.
		d.turn.s.save()
	})
	return c
}

// wait returns when every call has its result. The model is then due the
// instructions of any folder that the calls have touched for the first time.
func (d *dispatcher) wait() {
	d.scheduler.Wait()
	s := d.turn.s
	var due []string
	for _, c := range d.started {
		for _, file := range c.result.Files {
			for _, nested := range s.family.project.Load().Nested(file.Path) {
				for _, problem := range nested.Problems {
					s.family.warnOnce(projectProblem, problem)
				}
				if !slices.Contains(due, nested.Text) && !read(s, func() bool { return s.history.Told(contextText(nested.Text)) }) {
					due = append(due, nested.Text)
					s.inbox.addContext(nested.Text)
				}
			}
		}
	}
	d.started = nil
}

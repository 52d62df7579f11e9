// Package script is the run_code tool: JavaScript that calls the session's other tools.
//
// A script can do nothing by itself. It runs in a QuickJS engine of its own, which
// has no files, network, timers or modules, and all that it asks for goes through
// [tools.Runtime.Call]. The engine runs only between results, and while it does it
// only collects what the script prints and calls; so its time is the script's alone.
package script

import (
	"context"
	"errors"
	"strings"
	"time"

	"sluice/engine/event"
	"sluice/tools"
)

// Name is the tool's.
const Name = "run_code"

// limits are what one script may use. Sizes are in bytes.
type limits struct {
	computing                 time.Duration
	memory, output, arguments int
	calls, images             int
}

var standard = limits{computing: 30 * time.Second, memory: 128 << 20, output: 1 << 20, arguments: 32 << 20, calls: 1000, images: 20}

const description = "Run JavaScript that calls your tools, to loop, chain or filter without a step for each call. " +
	"You see only what it returns, or prints with text(value) or image(result). " +
	"`await tools.NAME(args)` calls any tool, listed here or not, and throws if that fails or is denied. " +
	"It gives a string (from read, the file's plain text), or from an MCP tool {content: [{text}], structuredContent?}. " +
	"Await every call; Promise.all overlaps them. ALL_TOOLS lists {name, description}, and describeTool(name) gives a signature. " +
	"There are no modules, files, network or timers. Limits: 1000 calls, 30 s of computing, 128 MiB."

type args struct {
	Code string `json:"code"`
}

// Tool returns run_code. No engine exists until it is called.
func Tool() tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name: Name, Description: description, Schema: tools.SchemaOf[args](),
			Traits: event.Traits{
				Effect: event.EffectNone, Title: "Run a script", Args: event.ArgRoles{Script: "code"},
				Spellings: event.Spellings{
					Names: []string{"codemode", "run_script", "execute_code"},
					Args:  map[string][]string{"code": {"script", "source", "javascript"}},
				},
			},
		},
		MakesCalls: true,
		Untimed:    true,
		Prepare: tools.Typed(func(a args) (tools.Action, error) {
			if strings.TrimSpace(a.Code) == "" {
				return tools.Action{}, errors.New("the code is empty")
			}
			return tools.Action{Run: func(ctx context.Context, runtime tools.Runtime) (tools.Output, error) {
				return run(ctx, runtime, unfenced(a.Code), standard)
			}}, nil
		}),
	}
}

// unfenced takes off the Markdown fence that a model may put around code. The lines keep their numbers.
func unfenced(code string) string {
	before, rest, opens := strings.Cut(code, "```")
	_, rest, _ = strings.Cut(rest, "\n")
	if body, closes := strings.CutSuffix(strings.TrimRight(rest, " \t\r\n"), "```"); opens && closes && strings.TrimSpace(before) == "" {
		return before + "\n" + body
	}
	return code
}

const awaitAdvice = "[The script ended without waiting for all its calls. If that was not meant, await each, and any async function that makes one.]"

var errEnded = errors.New("the script had ended")

// A script is one run, as seen from outside its engine.
type script struct {
	runtime tools.Runtime
	machine *machine
	pending int // calls whose results the script has yet to hear
	answers chan answer
	heard   chan struct{}
}

// An answer is a call's result on its way to the script.
type answer struct {
	call   call
	output tools.Output
}

func run(ctx context.Context, runtime tools.Runtime, code string, within limits) (tools.Output, error) {
	live, cancel := context.WithCancelCause(ctx)
	defer cancel(errEnded)
	m, err := newMachine(runtime.Tools, within, func() { cancel(errEnded) })
	if err != nil {
		return tools.Output{}, err
	}
	defer m.close()

	s := &script{runtime: runtime, machine: m, answers: make(chan answer), heard: make(chan struct{})}
	m.start(live, code)
	for s.dispatch(live); live.Err() == nil; {
		s.next(live)
	}
	out, err := m.outcome(ctx.Err())
	if err == nil && s.pending > 0 {
		out.Advise(awaitAdvice)
	}
	return out, err
}

// dispatch passes on what the script has printed and called. Once it has ended, its calls are only recorded.
func (s *script) dispatch(ctx context.Context) {
	printed, calls := s.machine.take()
	if printed != "" {
		s.runtime.Progress(printed)
	}
	for _, c := range calls {
		s.pending++
		s.runtime.Call(ctx, c.tool, c.arguments, func(output tools.Output) {
			// A call keeps its place until the script has acted on its result,
			// so that no change starts behind one whose failure ends the script.
			select {
			case s.answers <- answer{c, output}:
				<-s.heard
			case <-ctx.Done():
			}
		})
	}
}

// next gives the script one result, and lets it run until it waits again.
func (s *script) next(ctx context.Context) {
	if s.pending == 0 {
		s.machine.stall(ctx)
		return
	}
	select {
	case a := <-s.answers:
		defer func() { s.heard <- struct{}{} }()
		s.pending--
		s.machine.settle(ctx, a.call.id, a.output.Failed, valueOf(a.call.tool, a.output))
		s.dispatch(ctx)
	case <-ctx.Done():
	}
}

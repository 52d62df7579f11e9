package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"sluice/engine/event"
	"sluice/engine/journal"
	"sluice/tools"
)

type subagentArgs struct {
	Description string `json:"description" description:"A few words for the user"`
	Prompt      string `json:"prompt"`
}

func (s *Session) subagentTool() tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name:        "run_subagent",
			Description: "Hand a self-contained task, such as a wide search, to an agent with your tools and a fresh context. It sees only the prompt, and you get only its report. Calls made together run side by side.",
			Schema:      tools.SchemaOf[subagentArgs](),
			Traits: event.Traits{
				Kind: event.ToolThink, Effect: event.EffectNone, Aliases: []string{"Task", "Agent"},
				Title: "Run a subagent", Args: event.ArgRoles{Title: "description"}, Result: event.ResultMarkdown,
			},
		},
		Concurrent: true,
		Untimed:    true,
		Prepare: tools.Typed(func(args subagentArgs) (tools.Action, error) {
			if strings.TrimSpace(args.Prompt) == "" {
				return tools.Action{}, errors.New("the prompt is empty; state the whole task in it")
			}
			return tools.Action{Run: func(ctx context.Context, runtime tools.Runtime) (tools.Output, error) {
				return s.runSubagent(ctx, runtime.CallID, args)
			}}, nil
		}),
	}
}

// runSubagent runs a child session for one turn, and returns its report.
func (s *Session) runSubagent(ctx context.Context, callID string, args subagentArgs) (tools.Output, error) {
	if err := s.children.Acquire(ctx, 1); err != nil {
		return tools.Output{}, err
	}
	defer s.children.Release(1)

	id := journal.ChildID(s.id)
	s.emit(event.Subagent{ToolCallID: callID, ChildID: id, Title: args.Description})
	if err := s.journal.Flush(); err != nil { // without the pointer, an undo would miss the child's edits
		return tools.Output{}, err
	}
	child := s.spawn(id)
	defer child.Close()
	turn, err := child.Prompt(textParts(args.Prompt))
	if err != nil {
		return tools.Output{}, err
	}
	defer context.AfterFunc(ctx, turn.Cancel)()

	end := turn.Wait()
	report := tools.Output{Text: turn.answer}
	switch {
	case end.Failure != nil:
		return report, fmt.Errorf("the subagent failed: %s", end.Failure.Message)
	case end.Reason != event.EndTurn:
		return report, fmt.Errorf("the subagent stopped before it finished: %s", end.Reason)
	}
	return report, nil
}

func (s *Session) spawn(id string) *Session {
	f, options := s.family, s.options
	options.Subscriber = relay{s}
	if editor := f.root.options.Editor; editor != nil { // the editor knows only the root session
		options.Editor = func(string) tools.Editor { return editor(f.root.id) }
	}
	child := f.newSession(id, s, options, f.engine.store.Create(id, f.settings().Compress), nil)
	child.introduce()
	if f.root.State().Mode == event.ModePlan { // so that its model is told
		child.emit(event.SettingChange{Name: event.SettingMode, Value: string(event.ModePlan)})
	}
	return child
}

func (s *Session) depth() int {
	if s.parent == nil {
		return 0
	}
	return s.parent.depth() + 1
}

// A relay puts a child's events on its parent's stream. The child's lock is held
// meanwhile, so nothing may take a child's lock while it holds the parent's.
type relay struct{ parent *Session }

func (r relay) Push(e event.Event) {
	r.parent.mu.Lock()
	defer r.parent.mu.Unlock()
	r.parent.publish(e.Payload, append([]string{e.SessionID}, e.Origin...)...)
}

func (r relay) Wait(ctx context.Context) { r.parent.options.Subscriber.Wait(ctx) }

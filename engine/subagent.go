package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/journal"
	"sluice/tools"
)

const subagentName = "run_subagent"

type subagentArgs struct {
	Description string `json:"description" description:"A few words for the user"`
	Prompt      string `json:"prompt"`
	Type        string `json:"subagent_type,omitempty" description:"Explore can only read: use it for searches and reviews"`
}

// subagentTool starts children, each with the profile for its type. Any material is added to their prompts, and stays off the card.
func (s *Session) subagentTool(profileOf func(ctx context.Context, agentType string) (profile, error), material string) tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name:        subagentName,
			Description: "Hand a self-contained task, such as a wide search, to an agent with your tools and a fresh context. It sees only the prompt, and you get only its report. Calls made together run side by side.",
			Schema:      tools.SchemaOf[subagentArgs](),
			Traits: event.Traits{
				Kind: event.ToolThink, Effect: event.EffectNone, Aliases: []string{"Task", "Agent"},
				Title: "Run a subagent", Args: event.ArgRoles{Title: "description", Subject: "subagent_type"}, Result: event.ResultMarkdown,
			},
		},
		Concurrent: true,
		Untimed:    true,
		Prepare: tools.Typed(func(args subagentArgs) (tools.Action, error) {
			if strings.TrimSpace(args.Prompt) == "" {
				return tools.Action{}, tools.Advise(errors.New("the prompt is empty"), "state the whole task in it")
			}
			args.Prompt += material
			return tools.Action{Run: func(ctx context.Context, runtime tools.Runtime) (tools.Output, error) {
				p, err := profileOf(ctx, args.Type)
				if err != nil {
					return tools.Output{}, err
				}
				return s.runSubagent(ctx, runtime.CallID, p, args)
			}}, nil
		}),
	}
}

// runSubagent runs a child session for one turn, and returns its report.
func (s *Session) runSubagent(ctx context.Context, callID string, p profile, args subagentArgs) (tools.Output, error) {
	if err := s.children.Acquire(ctx, 1); err != nil {
		return tools.Output{}, err
	}
	defer s.children.Release(1)

	id := journal.ChildID(s.ID())
	s.ledger.Emit(event.Subagent{ToolCallID: callID, ChildID: id, Title: args.Description})
	if err := s.ledger.Save(); err != nil { // without the pointer, an undo would miss the child's edits
		return tools.Output{}, err
	}
	child := s.spawn(id, p)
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

func (s *Session) spawn(id string, p profile) *Session {
	now := s.scope.Latest()
	stream := ledger.New(ledger.Config{
		ID: id, Store: s.store, Journal: s.store.Create(id, now.Settings.Compress), Subscriber: s.ledger.Relay(), Redact: s.scope.Redact,
	}, nil)
	child := newSession(stream, s.scope, s.store, s.languages, p, nil)
	if now.State.Mode == event.ModePlan { // so that its model is told
		stream.Emit(event.SettingChange{Name: event.SettingMode, Value: string(event.ModePlan)})
	}
	return child
}

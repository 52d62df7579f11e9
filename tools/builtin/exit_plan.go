package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/internal/mend"
)

// maxPlan keeps a plan, in bytes, within the result that repeats it.
const maxPlan = tools.MaxResult - 2<<10

type planArgs struct {
	Plan string `json:"plan"`
}

// ExitPlan returns the tool with which the model asks to carry out its plan.
// It is not concurrent, so the calls after it are judged in the mode that the user chose.
func ExitPlan(mode func() event.Mode, setMode func(event.Mode) error) tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name:        "exit_plan",
			Description: "In plan mode only: submit your finished plan, in Markdown, for approval to carry it out.",
			Schema:      tools.SchemaOf[planArgs](),
			Traits: event.Traits{
				Kind: event.ToolSwitchMode, Effect: event.EffectNone, Aliases: []string{"ExitPlanMode"}, Retained: true, Pinned: true,
				Title: "Approve the plan", Args: event.ArgRoles{Text: "plan"},
			},
		},
		Untimed: true,
		Mending: mend.Rules{Ignored: []string{"allowedPrompts"}},
		Prepare: tools.Typed(func(args planArgs) (tools.Action, error) {
			switch {
			case strings.TrimSpace(args.Plan) == "":
				return tools.Action{}, errors.New("the plan is empty")
			case len(args.Plan) > maxPlan:
				return tools.Action{}, tools.Advise(fmt.Errorf("the plan is longer than %d KiB", maxPlan>>10), "shorten it")
			}
			return tools.Action{Run: func(ctx context.Context, runtime tools.Runtime) (tools.Output, error) {
				if mode() != event.ModePlan {
					return tools.Output{}, tools.Advise(errors.New("plan mode is not on, so there is nothing to approve"), "go on with the task")
				}
				return proposePlan(ctx, runtime, args.Plan, setMode)
			}}, nil
		}),
	}
}

func proposePlan(ctx context.Context, runtime tools.Runtime, plan string, setMode func(event.Mode) error) (out tools.Output, err error) {
	// An option's id is the mode that it leads to. The first of each kind is the most careful.
	reply, err := runtime.Ask(ctx, tools.Question{Options: []event.Option{
		{Kind: event.AllowOnce, ID: event.Answer(event.ModeAsk), Label: "Yes, and ask before edits"},
		{Kind: event.AllowAlways, ID: event.Answer(event.ModeEdit), Label: "Yes, and accept edits"},
		{Kind: event.AllowAlways, ID: event.Answer(event.ModeAuto), Label: "Yes, in auto mode"},
		{Kind: event.RejectOnce, ID: event.Answer(event.ModePlan), Label: "No, keep planning"},
	}})
	chosen := event.Mode(reply.Option.ID)
	if err == nil && chosen != "" {
		err = setMode(chosen)
	}
	switch {
	case errors.Is(err, tools.ErrUnattended):
		return out, tools.Advise(err, "plan mode stays on, so give the whole plan as your reply")
	case err != nil:
		return out, err
	case chosen == "" || chosen == event.ModePlan:
		out = tools.Output{Text: "The plan was not approved.", Failed: true}
		out.Advise(" Do not carry it out. End your turn by asking what should change.")
	default:
		out.Text = fmt.Sprintf("The plan was approved, and the mode is now %s.", chosen)
		out.Advise(" Carry it out:\n\n" + plan) // the result outlives a compaction, and the call does not
	}
	return out, nil
}

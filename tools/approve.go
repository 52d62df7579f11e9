package tools

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"sluice/engine/event"
	"sluice/tools/internal/mend"
)

// approve runs the stages that come before a call may start. Its ruling is Allow or Deny.
func (p *Pipeline) approve(ctx context.Context, in *invocation) Verdict {
	if ctx.Err() != nil {
		return deny(event.ByCancel, "")
	}
	if err := p.check(in); err != nil {
		return failedCheck(err)
	}
	verdict := p.judge(ctx, in)
	if verdict.Ruling != Allow && verdict.Ruling != Deny {
		verdict = p.ask(ctx, in, verdict)
	}
	return p.guard(ctx, in, verdict)
}

// check holds the arguments against the tool's schema, and has it prepare the call.
func (p *Pipeline) check(in *invocation) (err error) {
	tool := in.tool
	if tool.missing != nil {
		return tool.missing
	}
	if mend.Check(tool.mendable(), in.Arguments) != nil {
		// A hook's arguments have not been through [Mend].
		in.Arguments = mend.Fit(tool.Schema, in.Arguments)
		if err := mend.Check(tool.mendable(), in.Arguments); err != nil {
			if err = errors.New(clip(err.Error())); tool.Via != "" { // the model may never have seen it, or have lost it to a summary
				err = Advise(err, "its schema is "+string(tool.Schema))
			}
			return err
		}
	}
	in.action, err = contain(func() (Action, error) { return tool.Prepare(in.Arguments) })
	in.Needs = in.action.Needs
	return err
}

// judge hears the hooks and the rules, and then, if the user would be asked, the hooks that may answer for them.
func (p *Pipeline) judge(ctx context.Context, in *invocation) Verdict {
	hooks, arguments := p.Host.Hooks(ctx, in.Call)
	verdict := p.weigh(in, hooks, arguments)
	if p.BeforeAsk != nil && verdict.Ruling != Allow && verdict.Ruling != Deny {
		if answer, arguments := p.BeforeAsk(ctx, in.Call); answer.Ruling > hooks.Ruling {
			return p.weigh(in, answer, arguments)
		}
	}
	return verdict
}

// weigh gives the stricter of the hooks' verdict and the rules'.
// The rules come last, so they see the arguments that would run.
func (p *Pipeline) weigh(in *invocation, hooks Verdict, arguments json.RawMessage) Verdict {
	if arguments != nil && hooks.Ruling != Deny {
		in.Arguments, in.rewritten = arguments, true
		if err := p.check(in); err != nil {
			return deny(event.ByHook, "It changed the call: "+err.Error())
		}
	}
	rules := p.Host.Rules(in.Call)
	if rules.ReadOnly && (hooks.Ruling == Allow || hooks.Ruling == Ask) {
		// A command is confined to reading so that nobody need allow it. Here somebody does.
		if free := p.Host.Rules(unconfined(in.Call)); free.Ruling != Deny {
			rules = free
		}
	}
	if hooks.Ruling <= rules.Ruling {
		return rules
	}
	hooks.Sandboxed, hooks.ReadOnly, hooks.Reason = rules.Sandboxed, rules.ReadOnly, joinLines(hooks.Reason, rules.Reason)
	return hooks
}

func unconfined(call Call) Call {
	call.Needs = slices.Clone(call.Needs)
	for i := range call.Needs {
		call.Needs[i].Unconfined = true
	}
	return call
}

// ask puts the call to the user, with a preview of its changes.
func (p *Pipeline) ask(ctx context.Context, in *invocation, verdict Verdict) Verdict {
	changes, err := in.preview(ctx)
	// A call that is bound to fail is not worth the user's time. But its
	// error may quote the file, and the model may need permission to see that.
	if err != nil && p.mayRead(in.Call) {
		return failedCheck(err)
	}
	if ctx.Err() != nil || !p.Host.Ask(ctx, in.Call, verdict, changes) {
		if p.Unanswered != nil && p.Unanswered() {
			return deny(event.ByNobody, "")
		}
		return deny(event.ByUser, "")
	}
	return Verdict{Ruling: Allow, By: event.ByUser, Sandboxed: verdict.Sandboxed, ReadOnly: verdict.ReadOnly}
}

// mayRead reports whether all that the call reads could be read without asking.
func (p *Pipeline) mayRead(call Call) bool {
	reads := slices.DeleteFunc(slices.Clone(call.Needs), func(n Need) bool { return n.Kind != Read })
	return p.Host.Rules(Call{Name: string(event.FamilyRead), Traits: event.Traits{Family: event.FamilyRead}, Needs: reads}).Ruling == Allow
}

// guard can only take permission away. An ask may have been open for minutes,
// while the turn was cancelled, the mode changed or a deny rule was added.
func (p *Pipeline) guard(ctx context.Context, in *invocation, verdict Verdict) Verdict {
	if ctx.Err() != nil {
		return deny(event.ByCancel, "")
	}
	if verdict.By == event.ByUser { // a no too, as the host gives one for a call that was forbidden while it waited
		if now := p.Host.Rules(in.Call); now.Ruling == Deny {
			return Verdict{Ruling: Deny, By: event.ByGuard, Detail: now.Detail, Advice: now.Advice}
		}
	}
	return verdict
}

func deny(by event.Decider, detail string) Verdict {
	return Verdict{Ruling: Deny, By: by, Detail: detail}
}

func failedCheck(err error) Verdict {
	return Verdict{Ruling: Deny, By: event.ByCheck, Detail: err.Error(), Advice: adviceIn(err)}
}

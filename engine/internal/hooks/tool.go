package hooks

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/tools"
)

// PreToolUse runs before a call is judged. It gives the hooks' verdict and, if
// one of them changed the arguments, those to use instead.
func (r Runner) PreToolUse(ctx context.Context, call tools.Call) (tools.Verdict, json.RawMessage, Outcome) {
	return r.judge(ctx, preToolUse, call)
}

// PermissionRequest is [Runner.PreToolUse] for a call that the user is about to be asked about.
func (r Runner) PermissionRequest(ctx context.Context, call tools.Call) (tools.Verdict, json.RawMessage, Outcome) {
	return r.judge(ctx, permissionRequest, call)
}

func (r Runner) judge(ctx context.Context, hookEvent string, call tools.Call) (tools.Verdict, json.RawMessage, Outcome) {
	if !r.Has(hookEvent) {
		return tools.Verdict{}, nil, Outcome{}
	}
	call.Traits = call.Traits.OrBuiltin(call.Name)
	replies := r.fire(ctx, hookEvent, r.selectCall(call, func(*input, view) {}))
	if len(replies) == 0 {
		return tools.Verdict{}, nil, Outcome{}
	}
	outcome := merge(replies)
	ruling, reason := strictest(replies)
	verdict := tools.Verdict{Ruling: ruling, By: event.ByHook, Detail: reason}
	switch {
	case ctx.Err() != nil: // a hook that was cut short might have denied it
		return tools.Verdict{Ruling: tools.Deny, By: event.ByCancel}, nil, Outcome{}
	case outcome.Block || outcome.Halt:
		return tools.Verdict{Ruling: tools.Deny, By: event.ByHook, Detail: outcome.Reason}, nil, outcome
	case ruling == tools.Ask:
		verdict.Reason = strings.TrimSpace("A hook asks you to confirm this. " + reason)
	case ruling == tools.Allow && isPatch(call) && !allowsEach(replies, viewsOf(call, r.Cwd)):
		verdict = tools.Verdict{}
	}
	var arguments json.RawMessage
	for _, reply := range replies {
		if reply.input == nil {
			continue
		}
		if isPatch(call) {
			// What the hook would allow is not the patch as it stands.
			const detail = "It would change the arguments, which cannot be done to a patch. Use edit or write instead."
			return tools.Verdict{Ruling: tools.Deny, By: event.ByHook, Detail: detail}, nil, outcome
		}
		arguments = ownArguments(call, reply.input)
	}
	return verdict, arguments, outcome
}

// allowsEach reports whether some hook allowed each view: permission to change
// one file of a patch does not cover the others.
func allowsEach(replies []reply, views []view) bool {
	allowed := map[string]bool{}
	for _, reply := range replies {
		if reply.ruling == tools.Allow {
			allowed[string(reply.about)] = true
		}
	}
	return !slices.ContainsFunc(views, func(v view) bool { return !allowed[string(v.arguments)] })
}

// PostToolUse runs when a call has produced its output. All that the hooks have
// for the model is in the review; the outcome says only whether to halt.
func (r Runner) PostToolUse(ctx context.Context, call tools.Call, out tools.Output) (tools.Review, Outcome) {
	if !r.Has(postToolUse) {
		return tools.Review{}, Outcome{}
	}
	kept := out // so that only a call with a hook pays for the copy
	return r.review(ctx, postToolUse, call, func(in *input, v view) { in.ToolResponse = responseOf(v.call.Traits.Kind, v, kept) })
}

// PostToolUseFailure runs when a call that was started has failed, with what the model is told of that.
func (r Runner) PostToolUseFailure(ctx context.Context, call tools.Call, text string, exit *event.Exit) (feedback string, _ Outcome) {
	if exit != nil && exit.Signal == "" {
		text = fmt.Sprintf("Exit code %d\n%s", exit.Code, text)
	}
	review, outcome := r.review(ctx, postToolUseFailure, call, func(in *input, _ view) { in.Error = text })
	return review.Feedback, outcome
}

func (r Runner) review(ctx context.Context, hookEvent string, call tools.Call, complete func(*input, view)) (tools.Review, Outcome) {
	if !r.Has(hookEvent) {
		return tools.Review{}, Outcome{}
	}
	call.Traits = call.Traits.OrBuiltin(call.Name)
	replies := r.fire(ctx, hookEvent, r.selectCall(call, complete))
	outcome := merge(replies)
	review := tools.Review{Feedback: outcome.Context, Block: outcome.Block}
	if review.Block {
		_, reason := strictest(replies)
		review.Feedback = strings.TrimSpace("The call ran, but a hook objects: " + reason + "\n" + outcome.Context)
	}
	for _, reply := range replies {
		if reply.output != nil {
			review.Replace = new(outputText(reply.output))
		}
	}
	if !outcome.Halt {
		return review, Outcome{}
	}
	return review, Outcome{Halt: true, Reason: outcome.Reason}
}

// selectCall selects the hooks whose matcher has a name of the call's tool, and whose condition holds.
func (r Runner) selectCall(call tools.Call, complete func(*input, view)) selector {
	views := sync.OnceValue(func() []view { return viewsOf(call, r.Cwd) })
	return func(hook config.Hook) (inputs []input) {
		matches := r.matcher(hook)
		if !matches(call.Name) && !matches(nameFor(conventionalName(call), matches)) && !isPatch(call) {
			return nil
		}
		for _, v := range views() {
			in := input{ToolName: nameFor(v.name, matches), ToolUseID: call.ID, ToolInput: v.arguments, Cwd: folderOf(call)}
			in.partial = hook.NeverAllows || in.Cwd != "" && !r.inWorkspace(in.Cwd)
			selected := matches(call.Name) || matches(in.ToolName)
			if selected && hook.If.Tool != "" {
				part, whole := r.Matches(hook.If, v.call)
				selected, in.partial = part, in.partial || !whole
			}
			if selected {
				complete(&in, v)
				inputs = append(inputs, in)
			}
		}
		return inputs
	}
}

// inWorkspace reports whether a command runs where scripts expect: Claude Code starts none elsewhere.
func (r Runner) inWorkspace(dir string) bool {
	dir, err := tools.Resolve(dir)
	return err == nil && slices.ContainsFunc(r.Roots, func(root string) bool {
		root, err := tools.Resolve(root)
		return err == nil && tools.Within(root, dir)
	})
}

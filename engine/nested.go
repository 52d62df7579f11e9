package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/engine/internal/nested"
	"sluice/tools"
)

var errCallerEnded = errors.New("the call that made it had ended")

const hiddenKeyNote = "A result that your script got had a provider's key, which was given as ***. Any copy that the script made lacks the key."

// nest runs a call that makes calls of its own. Each passes through a gate like the
// model's, in an order of their own, and has its result before this one does.
// If the call is nested itself, they count as its parent's, so the stream has only one level of them.
func (g *gate) nest(ctx context.Context, runtime tools.Runtime, run tools.RunFunc) (out tools.Output, err error) {
	t, scheduler := g.turn, tools.NewScheduler()
	parent, account := cmp.Or(g.call.ParentID, g.call.ToolCallID), cmp.Or(g.account, new(nested.Account))
	callable := slices.DeleteFunc(slices.Clone(g.offered), func(tool tools.Tool) bool { return tool.Name == g.tool.Name })
	for _, tool := range callable {
		runtime.Tools = append(runtime.Tools, tool.ToolSpec)
	}
	runtime.Call = func(ctx context.Context, name, arguments string, done func(tools.Output)) {
		committed := tools.Mend(callable, event.ToolCall{ToolCallID: t.ledger.NewID("c"), ParentID: parent, Name: name, Arguments: arguments})
		inner := t.newGate(ctx, callable, committed, g.skipper)
		inner.account = account
		account.Add(committed, inner.tool.Traits)
		t.ledger.Emit(committed)
		scheduler.Go(ctx, inner.concurrent(), func() {
			t.ledger.Pace(ctx)
			inner.run()
			if result := inner.call.result; len(result.Changes) > 0 {
				t.noteInstructions(result.Files)
			}
			done(inner.answer())
		})
	}

	// Its calls may build on what they have read, but the model has seen none of it.
	defer t.session.files.Checkpoint()()
	ctx, end := context.WithCancelCause(ctx)
	defer func() {
		end(errCallerEnded)
		if scheduler.Wait(); !g.nested() && (err != nil || !account.Routine()) {
			out.Advise(onNewLine(out.Text, account.String()))
		}
	}()
	return run(ctx, runtime)
}

// keepAnswer takes a nested call's output, whole, before it is cut to the size of a result.
// What hooks have to say is for the model, and waits for its next step.
func (g *gate) keepAnswer(out tools.Output, review tools.Review) {
	if review.Replace != nil {
		out = tools.Output{Text: *review.Replace, Exit: out.Exit, Failed: out.Failed}
	}
	if review.Block {
		out.Text, out.Failed = out.Text+onNewLine(out.Text, review.Feedback), true
	}
	if redacted := g.Redact(out.Text); redacted != out.Text {
		out.Text = redacted
		g.turn.note(hiddenKeyNote)
	}
	if out.Value != nil {
		out.Value = []byte(g.Redact(string(out.Value)))
	}
	g.turn.note(review.Feedback)
	g.output = &out
}

// answer is what a nested call's caller gets.
func (g *gate) answer() tools.Output {
	if g.output != nil {
		return *g.output
	}
	return tools.Output{Text: g.call.result.Text, Exit: g.call.result.Exit, Failed: true}
}

// onNewLine returns more as it is to be appended to text.
func onNewLine(text, more string) string {
	if text == "" || more == "" || strings.HasSuffix(text, "\n") {
		return more
	}
	return "\n" + more
}

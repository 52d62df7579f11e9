package tools

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
)

// A Pipeline takes a committed call through its stages:
//
//	check → hooks and rules → ask → guards → execute → review → freeze
//
// Whatever happens on the way, it emits one approval and then one result.
type Pipeline struct {
	Tools []Tool
	Host  Host
	// OutputDir is where the whole of a long result is saved.
	OutputDir string

	// The rest are optional, and in the order of the stages. They are fields because Host cannot gain a method.

	// BeforeAsk is heard like [Host.Hooks] on a call that the user would be asked about.
	BeforeAsk func(context.Context, Call) (Verdict, json.RawMessage)
	// Unanswered reports whether [Host.Ask] said no for want of any answer.
	Unanswered func() bool
	// Around is called in place of an action's Run, which it is given. It may add to the [Runtime].
	Around func(context.Context, Call, Runtime, RunFunc) (Output, error)
	// Ask serves each call's [Runtime.Ask]. Without it there is nobody to ask.
	Ask func(context.Context, Call, Question) (Reply, error)
	// Failed learns of a call that ran and failed, and gives any feedback for the model.
	Failed func(context.Context, Call, event.ToolResult) string
	// Record completes what a result says of changed files, just before it is emitted.
	Record func(*event.ToolResult)
}

// A Host is the session as the pipeline needs it. Calls may be concurrent.
type Host interface {
	// Emit puts an event on the session's stream.
	Emit(event.Payload)
	// Pace waits while the stream's reader is too far behind.
	Pace(context.Context)
	// Store returns nil once all that was emitted would survive a crash.
	Store() error
	// Redact hides providers' keys, which a file or a command may show.
	Redact(text string) string

	// Hooks gives the pre-call hooks' verdict, and any arguments to use instead.
	Hooks(context.Context, Call) (Verdict, json.RawMessage)
	// Rules gives the verdict of the mode and the permission rules, as they are now.
	Rules(Call) Verdict
	// Ask reports whether the user allows the call.
	Ask(context.Context, Call, Verdict, []event.Change) bool
	// Readable returns the filter for [Runtime.MayRead].
	Readable() func(path string) bool
	// Review gives the post-call hooks' word on what a call produced.
	Review(context.Context, Call, Output) Review
}

// Concurrent reports whether calls of the named tool may run side by side.
func (p *Pipeline) Concurrent(name string) bool { return Find(p.Tools, name).Concurrent }

// Run takes one call to its result.
func (p *Pipeline) Run(ctx context.Context, committed event.ToolCall) event.ToolResult {
	return p.RunTool(ctx, Find(p.Tools, committed.Name), committed)
}

// RunTool is [Pipeline.Run] for a call whose tool has been found.
func (p *Pipeline) RunTool(ctx context.Context, tool Tool, committed event.ToolCall) event.ToolResult {
	in := &invocation{
		Call: Call{ID: committed.ToolCallID, Name: committed.Name, Arguments: json.RawMessage(committed.Arguments), Traits: tool.Traits},
		tool: tool, nested: committed.ParentID != "",
	}
	verdict := p.approve(ctx, in)
	approval := event.Approval{ToolCallID: in.ID, Allowed: verdict.Ruling == Allow, By: verdict.By, Detail: clip(verdict.Detail)}
	if in.rewritten {
		approval.Arguments = validText(string(in.Arguments))
	}
	p.Host.Emit(approval)

	result := refusal(ctx, verdict)
	if approval.Allowed {
		result = p.execute(ctx, in, verdict)
	}
	if in.rewritten && approval.Allowed { // the model must know what really ran
		result.Text = joinLines(result.Text, "[A hook changed the arguments to: "+clip(approval.Arguments)+"]")
	}
	// A script has had the whole of what it read, and may read a thousand files.
	save := !in.nested || tool.Traits.Effect != event.EffectNone
	result.ToolCallID, result.ParentID, result.Text = in.ID, committed.ParentID, p.freeze(result.Text, save)
	result.Advice = append(slices.Clone(result.Advice), keyAdvice)
	if keepAdvice(&result); p.Record != nil {
		p.Record(&result)
	}
	p.Host.Emit(result)
	return result
}

// execute runs an approved call and has it reviewed.
func (p *Pipeline) execute(ctx context.Context, in *invocation, verdict Verdict) event.ToolResult {
	if err := p.Host.Store(); err != nil {
		return event.ToolResult{Outcome: event.OutcomeError, Text: "Not run: no tool runs while the session cannot be saved." + tellAdvice + " " + err.Error(), Advice: []string{tellAdvice}, Record: event.Record{Complete: true}}
	}
	p.Host.Emit(event.ToolUpdated{Kind: event.ToolStarted, ToolCallID: in.ID})
	runtime := Runtime{
		CallID: in.ID, Nested: in.nested, Sandboxed: verdict.Sandboxed, ReadOnly: verdict.ReadOnly,
		MayRead: p.Host.Readable(), Redact: p.Host.Redact, Ask: p.asker(in.Call),
		Progress: func(output string) {
			p.Host.Pace(ctx)
			p.Host.Emit(event.ToolUpdated{Kind: event.ToolProgress, ToolCallID: in.ID, Output: p.Host.Redact(output)})
		},
	}
	start := time.Now()
	out, err := in.run(ctx, runtime, p.Around)
	result := event.ToolResult{
		Outcome: event.OutcomeOK, Text: out.Text, Images: out.Images, Files: out.Files,
		Advice:  slices.Concat(out.Advice, adviceIn(err)),
		Changes: out.Changes, Exit: out.Exit, Job: out.Job, DurationMs: time.Since(start).Milliseconds(),
	}
	for _, sentence := range out.Refusals {
		result.Refusals = append(result.Refusals, validText(p.Host.Redact(sentence)))
	}
	switch {
	case err != nil && ctx.Err() != nil:
		result.Outcome, result.Text = event.OutcomeCancelled, joinLines(out.Text, "[Cancelled "+whyCancelled(ctx)+" while running; it may have done part of its work.]")
	case err != nil:
		result.Outcome, result.Text = event.OutcomeError, joinLines(out.Text, "Error: "+err.Error())
	default:
		review := p.Host.Review(ctx, in.Call, out)
		if review.Replace != nil {
			result.Text, result.Images = *review.Replace, nil
		}
		result.Text = joinLines(result.Text, review.Feedback)
		result.Advice = append(result.Advice, review.advice())
		if out.Failed || review.Block {
			result.Outcome = event.OutcomeError
		}
	}
	if p.Failed != nil && ctx.Err() == nil && (err != nil || out.Failed) {
		feedback := p.Failed(ctx, in.Call, result)
		result.Text, result.Advice = joinLines(result.Text, feedback), append(result.Advice, feedback)
	}
	return result
}

// freeze gives a result's text as it will stay: valid, not blank, free of keys and within the limit.
// With save, the whole of a longer one goes to a file.
func (p *Pipeline) freeze(text string, save bool) string {
	if redacted := p.Host.Redact(text); redacted != text {
		text = joinLines(redacted, "[A provider's key is shown as *** here."+keyAdvice+"]")
	}
	if strings.TrimSpace(text) == "" {
		return "(no output)"
	}
	if len(text) <= MaxResult {
		return validText(text)
	}
	if !save {
		return validText(snippet.Ends(text, 2*kept))
	}
	capture := Capture{Dir: p.OutputDir}
	_, _ = io.WriteString(&capture, text) // never fails
	return capture.Finish()
}

// maxDetail bounds text that may quote a call's arguments.
const maxDetail = 1000

func clip(text string) string { return snippet.Ends(text, maxDetail) }

func joinLines(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return strings.TrimSuffix(first, "\n") + "\n" + second
}

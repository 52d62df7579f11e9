package engine

import (
	"context"
	"encoding/json"
	"sync"

	"sluice/engine/event"
	"sluice/engine/internal/nested"
	"sluice/engine/internal/record"
	"sluice/engine/internal/scope"
	"sluice/engine/policy"
	"sluice/tools"
)

// A gate is the [tools.Host] of one call. It judges the call against one
// snapshot of the settings, and takes another only after waiting for the user or a hook.
type gate struct {
	turn    *Turn
	ctx     context.Context
	call    *call
	tool    tools.Tool
	offered []tools.Tool
	skipper *skipper // shared by the reply's calls

	now        scope.Snapshot
	unlock     func()
	unanswered bool // the call's ask got no answer

	// Only a nested call has these: its parent's account, and what it produced, if it ran to its end.
	account *nested.Account
	output  *tools.Output
}

func (t *Turn) newGate(ctx context.Context, offered []tools.Tool, committed event.ToolCall, skipper *skipper) *gate {
	return &gate{turn: t, ctx: ctx, call: &call{ToolCall: committed}, tool: tools.Find(offered, committed.Name), offered: offered, skipper: skipper}
}

func (g *gate) nested() bool     { return g.call.ParentID != "" }
func (g *gate) concurrent() bool { return g.tool.Concurrent && !g.tool.MakesCalls }

// run takes the call through the pipeline to its result.
func (g *gate) run() {
	t := g.turn
	pipeline := tools.Pipeline{
		Host:       g,
		OutputDir:  t.scope.OutputDir(),
		BeforeAsk:  g.beforeAsk,
		Unanswered: func() bool { return g.unanswered },
		Around:     g.execute,
		Ask:        g.askQuestion,
		Failed:     g.failed,
		Record:     t.session.recorder.Finish,
	}
	g.enter()
	defer g.exit()
	g.call.result = pipeline.RunTool(g.ctx, g.tool, g.call.ToolCall)
	g.skipper.note(g.tool, g.call)
	// The stream or an ask may go on for minutes, and a crash must not lose the record of what ran.
	_ = t.ledger.Save()
}

// execute does the work of a call that has been allowed.
func (g *gate) execute(ctx context.Context, call tools.Call, runtime tools.Runtime, run tools.RunFunc) (tools.Output, error) {
	runtime.Note = g.turn.note
	if g.tool.MakesCalls {
		return g.nest(ctx, runtime, run)
	}
	return g.turn.session.recorder.Run(ctx, call, runtime, run)
}

// enter begins a stretch of the call's work. A call that may change something holds
// the workspace's lock from being judged to its result, but not while the user thinks.
func (g *gate) enter() {
	g.unlock = func() {}
	if g.tool.Name != "" && !g.tool.Concurrent && !g.tool.MakesCalls && g.tool.Traits.Effect != event.EffectNone {
		g.unlock = g.turn.scope.LockWorkspace(g.ctx)
	}
	g.now = g.turn.scope.Snapshot()
}

func (g *gate) exit() { g.unlock() }

func (g *gate) Emit(payload event.Payload) {
	if g.turn.ledger.Emit(payload); g.nested() {
		g.account.Observe(payload)
	}
}

func (g *gate) Pace(ctx context.Context)  { g.turn.ledger.Pace(ctx) }
func (g *gate) Store() error              { return g.turn.ledger.Save() }
func (g *gate) Redact(text string) string { return g.turn.scope.Redact(text) }

func (g *gate) Hooks(ctx context.Context, call tools.Call) (tools.Verdict, json.RawMessage) {
	t := g.turn
	if reason := t.halted.Load(); reason != nil {
		return tools.Verdict{Ruling: tools.Deny, By: event.ByHook, Detail: *reason}, nil
	}
	// A script hears of each of its own calls' failures, and decides for itself.
	if skipped := g.skipper.judge(g.now, g.tool, call); skipped.Ruling == tools.Deny && !g.nested() {
		return skipped, nil
	}
	if g.now.WantsTrust() {
		g.exit()
		t.scope.AskTrust(ctx, t.ledger)
		g.enter()
	}
	hooks := t.hooksAt(g.now)
	verdict, arguments, outcome := hooks.PreToolUse(ctx, call)
	if t.obey(outcome); hooks.Has("PreToolUse") {
		g.now = t.scope.Snapshot() // a hook may take minutes, in which the user may have changed the mode
	}
	return verdict, arguments
}

func (g *gate) Rules(call tools.Call) tools.Verdict {
	s, rules := g.turn.session, g.policy()
	if beyond := s.terms.get().Judge(rules, call); beyond.Ruling == tools.Deny {
		return beyond
	}
	return s.profile.judge(rules, call)
}

func (g *gate) policy() policy.Policy { return g.now.Under(g.turn.session.terms.get()).Policy() }

func (g *gate) Ask(ctx context.Context, call tools.Call, verdict tools.Verdict, changes []event.Change) (allowed bool) {
	g.exit()
	defer g.enter()
	allowed, g.unanswered = g.turn.scope.AskPermission(ctx, g.turn.ledger, call, verdict, record.Preview(changes))
	return allowed
}

func (g *gate) askQuestion(ctx context.Context, call tools.Call, question tools.Question) (tools.Reply, error) {
	g.exit()
	defer g.enter()
	return g.turn.scope.AskQuestion(ctx, g.turn.ledger, call, question)
}

func (g *gate) Readable() func(string) bool {
	filter := sync.OnceValue(func() func(string) bool { return g.policy().Filter() })
	return func(path string) bool { return filter()(path) }
}

func (g *gate) Review(ctx context.Context, call tools.Call, out tools.Output) tools.Review {
	g.call.waiting = out.Waiting
	runner, shown := g.turn.hooksAt(g.now), out
	if runner.Has("PostToolUse") {
		shown.Text = g.Redact(out.Text)
	}
	review, outcome := runner.PostToolUse(ctx, call, shown)
	if g.turn.obey(outcome); g.nested() {
		g.keepAnswer(out, review)
	}
	return review
}

// beforeAsk lets hooks answer in the user's place.
func (g *gate) beforeAsk(ctx context.Context, call tools.Call) (tools.Verdict, json.RawMessage) {
	runner := g.turn.hooksAt(g.now)
	verdict, arguments, outcome := runner.PermissionRequest(ctx, call)
	if g.turn.obey(outcome); runner.Has("PermissionRequest") {
		g.now = g.turn.scope.Snapshot() // the user may have changed the mode meanwhile
	}
	return verdict, arguments
}

func (g *gate) failed(ctx context.Context, call tools.Call, result event.ToolResult) string {
	feedback, outcome := g.turn.hooksAt(g.now).PostToolUseFailure(ctx, call, g.Redact(result.Text), result.Exit)
	if g.turn.obey(outcome); g.nested() { // whose result the model does not get
		g.turn.note(feedback)
	}
	return feedback
}

package engine

import (
	"context"
	"encoding/json"
	"sync"

	"sluice/engine/event"
	"sluice/engine/internal/scope"
	"sluice/tools"
)

// A gate is the [tools.Host] of one call. It judges the call against one
// snapshot of the settings, and takes another only after an ask.
type gate struct {
	turn *Turn
	call *call
	now  scope.Snapshot
	// exclusive marks a call that may change something. It holds the scope's
	// lock from being judged to its result, but not while the user thinks.
	exclusive, holding bool
}

func (g *gate) enter() {
	// A cancelled call does not wait for the lock: it has only its refusal to give.
	g.holding = g.exclusive && g.turn.scope.Changing.Acquire(g.turn.ctx, 1) == nil
	g.now = g.turn.scope.Snapshot()
}

func (g *gate) exit() {
	if g.holding {
		g.turn.scope.Changing.Release(1)
	}
}

func (g *gate) Emit(payload event.Payload) { g.turn.ledger.Emit(payload) }
func (g *gate) Pace(ctx context.Context)   { g.turn.ledger.Pace(ctx) }
func (g *gate) Store() error               { return g.turn.ledger.Save() }
func (g *gate) Redact(text string) string  { return g.turn.scope.Redact(text) }

func (g *gate) Hooks(ctx context.Context, call tools.Call) (tools.Verdict, json.RawMessage) {
	t := g.turn
	if reason := t.halted.Load(); reason != nil {
		return tools.Verdict{Ruling: tools.Deny, By: event.ByHook, Detail: *reason}, nil
	}
	if g.now.WantsTrust() {
		g.exit()
		t.scope.AskTrust(ctx, t.ledger)
		g.enter()
	}
	verdict, arguments, outcome := g.now.Hooks(t.ledger).PreToolUse(ctx, call)
	t.obey(outcome)
	return verdict, arguments
}

func (g *gate) Rules(call tools.Call) tools.Verdict { return g.now.Policy().Judge(call) }

func (g *gate) Ask(ctx context.Context, call tools.Call, verdict tools.Verdict, changes []event.Change) bool {
	g.exit()
	defer g.enter()
	return g.turn.scope.AskPermission(ctx, g.turn.ledger, call, verdict, changes)
}

func (g *gate) Readable() func(string) bool {
	filter := sync.OnceValue(func() func(string) bool { return g.now.Policy().Filter() })
	return func(path string) bool { return filter()(path) }
}

func (g *gate) Review(ctx context.Context, call tools.Call, out tools.Output) tools.Review {
	g.call.waiting = out.Waiting
	review, outcome := g.now.Hooks(g.turn.ledger).PostToolUse(ctx, call, out)
	g.turn.obey(outcome)
	return review
}

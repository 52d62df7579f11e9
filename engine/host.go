package engine

import (
	"context"
	"encoding/json"
	"sync"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/policy"
	"sluice/tools"
	"sluice/tools/sandbox"
)

// host is a turn as the tool pipeline sees it.
type host struct{ *Turn }

func (h host) Emit(payload event.Payload) { h.s.emit(payload) }
func (h host) Pace(ctx context.Context)   { h.s.options.Subscriber.Wait(ctx) }
func (h host) Redact(text string) string  { return h.s.family.settings().Redact(text) }
func (h host) Store() error               { return h.s.journal.Flush() }

func (h host) Hooks(ctx context.Context, call tools.Call) (tools.Verdict, json.RawMessage) {
	if reason := h.halted.Load(); reason != nil {
		return tools.Verdict{Ruling: tools.Deny, By: event.ByHook, Detail: *reason}, nil
	}
	h.s.family.reload()
	h.askTrust()
	verdict, arguments, outcome := h.s.hooks().PreToolUse(ctx, call)
	h.heed(outcome)
	return verdict, arguments
}

func (h host) Review(ctx context.Context, call tools.Call, out tools.Output) tools.Review {
	review, outcome := h.s.hooks().PostToolUse(ctx, call, out)
	h.heed(outcome)
	return review
}

func (h host) Rules(call tools.Call) tools.Verdict {
	return h.s.policy(h.s.family.reload()).Judge(call)
}

func (h host) Readable() func(string) bool {
	filter := sync.OnceValue(func() func(string) bool { return h.s.policy(h.s.family.settings()).Filter() })
	return func(path string) bool { return filter()(path) }
}

func (h host) Ask(ctx context.Context, call tools.Call, verdict tools.Verdict, changes []event.Change) bool {
	floor := h.s.family.asks.floor
	waited := !floor.TryAcquire(1)
	if waited && floor.Acquire(ctx, 1) != nil {
		return false
	}
	defer floor.Release(1)

	if waited { // meanwhile an "always" or a change of mode may have settled it
		switch now := h.Rules(call); {
		case now.Ruling == tools.Deny:
			return false
		case now.Ruling == tools.Allow && verdict.Ruling == tools.Unsure && now.Sandboxed == verdict.Sandboxed:
			return true
		}
	}
	return h.askAbout(call, verdict, changes)
}

// policy is the mode as it is now, with the rules in the given settings.
func (s *Session) policy(settings config.Settings) policy.Policy {
	f, source := s.family, s.family.engine.source
	readable := []string{s.outputDir()}
	for _, skill := range f.project.Load().Skills {
		readable = append(readable, skill.Dir)
	}
	return policy.Policy{
		Mode: f.root.choices(settings).Mode, Rules: settings.Permissions,
		Cwd: s.options.Cwd, Home: source.Home(), Roots: s.roots(), Readable: readable,
		Protected: source.Protected(s.options.Cwd), Secret: source.Secrets(), Sandbox: sandbox.Available,
	}
}

package engine_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"sluice/engine/event"
	"sluice/tools"
)

func runCode(code string) move { return use("run_code", fmt.Sprintf(`{"code":%q}`, code)) }

func TestNestedCallsOverlapUnlessOneIsABarrier(t *testing.T) {
	var mu sync.Mutex
	var log []string
	logged := func(name string, wait func()) tools.Tool {
		return ownTool(name, event.EffectNone, func(context.Context, tools.Runtime) string {
			wait()
			mu.Lock()
			defer mu.Unlock()
			log = append(log, name)
			return ""
		})
	}
	var both sync.WaitGroup
	both.Add(2)
	meet, look := logged("meet", func() { both.Done(); both.Wait() }), logged("look", func() {})
	meet.Concurrent, look.Concurrent = true, true
	tr := newTrial(t, "code_mode: true", meet, look, logged("change", func() {}))
	tr.reply(runCode(`await Promise.all([tools.meet(), tools.meet(), tools.change(), tools.look()])`), use("look", "{}"))
	tr.run("Go.")
	want(t, "the order", strings.Join(log, " "), "meet meet change look look")
}

func TestAHostsToolMayMakeCalls(t *testing.T) {
	started := make(chan struct{})
	slow := ownTool("slow", event.EffectUnrecorded, func(ctx context.Context, _ tools.Runtime) string {
		close(started)
		<-ctx.Done()
		return ""
	})
	hasty := ownTool("hasty", event.EffectUnrecorded, func(ctx context.Context, runtime tools.Runtime) string {
		runtime.Call(ctx, "slow", "{}", func(tools.Output) {})
		<-started
		return "Left."
	})
	hasty.MakesCalls = true
	tr := newTrial(t, "", slow, hasty)
	tr.reply(use("hasty", "{}"))
	tr.run("Go.")
	results := seen[event.ToolResult](tr)
	want(t, "the first result's parent", results[0].ParentID, results[1].ToolCallID)
	want(t, "its outcome", results[0].Outcome, event.OutcomeCancelled)
	tr.told("Cut short, and may have had an effect: slow {}", 1)
}

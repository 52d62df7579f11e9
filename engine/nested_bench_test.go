package engine_test

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"sluice/engine"
	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/tools"
)

// sameCalls is a model that answers each prompt with the same calls.
type sameCalls struct {
	llm.Dialect
	calls []llm.Block
}

func (m sameCalls) Stream(_ context.Context, _ llm.Endpoint, request llm.Request) iter.Seq2[llm.Chunk, error] {
	blocks := m.calls
	if request.Messages[len(request.Messages)-1].Role == llm.Tool {
		blocks = []llm.Block{{Kind: llm.Text, Text: "Done."}}
	}
	return func(yield func(llm.Chunk, error) bool) {
		for _, block := range blocks {
			if !yield(llm.Chunk{Kind: llm.Start, Block: &block}, nil) || !yield(llm.Chunk{Kind: llm.End, Block: &block}, nil) {
				return
			}
		}
		yield(llm.Chunk{Kind: llm.Finish}, nil)
	}
}

// BenchmarkThousandCalls times the whole way of a call that does nothing, with the journal on.
func BenchmarkThousandCalls(b *testing.B) {
	b.Run("direct", func(b *testing.B) {
		benchThousandCalls(b, slices.Repeat([]llm.Block{use("nothing", "{}").(llm.Block)}, 1000))
	})
	b.Run("nested", func(b *testing.B) {
		benchThousandCalls(b, []llm.Block{runCode("for (let i = 0; i < 1000; i++) await tools.nothing()").(llm.Block)})
	})
}

func benchThousandCalls(b *testing.B, calls []llm.Block) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	settings, ran := filepath.Join(b.TempDir(), "config.yaml"), 0
	must(os.WriteFile(settings, []byte("code_mode: true\n"), 0o600))
	must(os.Chtimes(settings, time.Time{}, time.Now().Add(-time.Hour))) // a new one is read again for each call
	agent := engine.New(config.Source{Environ: []string{"SLUICE_HOME=" + filepath.Dir(settings)}})
	defer agent.Close()
	session, err := agent.Create(engine.Options{
		Cwd: b.TempDir(), Subscriber: engine.SubscriberFunc(func(event.Event) {}), Dialect: sameCalls{calls: calls},
		Tools: []tools.Tool{ownTool("nothing", event.EffectNone, func(context.Context, tools.Runtime) string { ran++; return "" })},
	})
	must(err)
	for b.Loop() {
		turn, err := session.Prompt(text("Go."))
		must(err)
		turn.Wait()
	}
	if ran != b.N*1000 {
		b.Fatalf("%d calls ran in %d turns", ran, b.N)
	}
}

package conformance

import (
	"context"
	"testing"

	"sluice/coalesce"
	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine"
	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/mapping"
)

const benchDeltas = 20_000

// BenchmarkTextDelta is the cost of one delta of a long reply, from the provider's bytes to the editor's.
//
// In "apart" each delta is read, parsed, published, queued, mapped and encoded as a line of its own;
// only the write is left out. In "merged" a whole agent runs, and deltas join in its queue as in any burst.
func BenchmarkTextDelta(b *testing.B) {
	for _, dialect := range []model.Dialect{model.Chat, model.Responses, model.Messages} {
		m, text := benchModel(b, dialect), benchProse(4*benchDeltas)
		m.Always(model.Raw(encodedReply(b, m, model.Text(model.Split(text, 4)...))))
		b.Run(string(dialect)+"/apart", func(b *testing.B) {
			benchDeltasApart(b, m, text)
			reportEach(b, b.Elapsed(), benchDeltas, "ns/delta")
		})
		b.Run(string(dialect)+"/merged", func(b *testing.B) {
			e := serveBare(b, m.Environ())
			e.turnsAfresh(b, e.expectText(text))
			reportEach(b, b.Elapsed(), benchDeltas, "ns/delta")
		})
	}
}

func benchDeltasApart(b *testing.B, m *model.Server, text string) {
	place := editor.NewPlace(b)
	agent := engine.New(config.Source{Environ: append(place.Environ(), m.Environ()...)})
	defer agent.Close()
	var out eagerReader
	for b.Loop() {
		b.StopTimer()
		out = eagerReader{coalesce.New(), mapping.New(mapping.Client{}), out.lines[:0]}
		session, err := agent.Create(engine.Options{Cwd: place.Workspace, Subscriber: &out})
		must(b, err)
		b.StartTimer()

		turn, err := session.Prompt([]event.Part{{Kind: event.PartText, Text: "Go."}})
		must(b, err)
		turn.Wait()

		b.StopTimer()
		session.Close()
		if said, chunks := textOfLines(out.lines); said != text || chunks != benchDeltas {
			b.Fatalf("%d bytes came in %d lines, want %d in %d", len(said), chunks, len(text), benchDeltas)
		}
		b.StartTimer()
	}
}

// An eagerReader takes each event as soon as it is queued, so that none merges.
type eagerReader struct {
	queue  *coalesce.Queue
	mapper *mapping.Mapper
	lines  []byte
}

func (r *eagerReader) Wait(ctx context.Context) { r.queue.Wait(ctx) }

func (r *eagerReader) Push(e event.Event) {
	r.queue.Push(e)
	for _, e := range r.queue.Drain() {
		for _, update := range r.mapper.Map(e) {
			r.lines = update.AppendLine(r.lines)
		}
	}
}

package llmtest

import (
	"testing"

	"sluice/engine/event"
	"sluice/engine/llm"
)

func TestCheckCatchesEachBreach(t *testing.T) {
	start := func(i int) llm.Chunk { return llm.Chunk{Kind: llm.Start, Index: i, Block: &llm.Block{Kind: llm.Text}} }
	delta := func(i int, s string) llm.Chunk { return llm.Chunk{Kind: llm.Delta, Index: i, Delta: s} }
	end := func(i int, s string) llm.Chunk { return llm.Chunk{Kind: llm.End, Index: i, Block: new(Text(s))} }
	stop := llm.Chunk{Kind: llm.Finish, Finish: event.FinishStop}

	if err := Check([]llm.Chunk{start(0), delta(0, "a"), end(0, "a"), stop}, false); err != nil {
		t.Error(err)
	}
	for name, chunks := range map[string][]llm.Chunk{
		"no start":      {delta(0, "a"), end(0, "a"), stop},
		"empty delta":   {start(0), delta(0, ""), delta(0, "a"), end(0, "a"), stop},
		"half a rune":   {start(0), delta(0, "\xc3"), delta(0, "\xa9"), end(0, "é"), stop},
		"other text":    {start(0), delta(0, "a"), end(0, "b"), stop},
		"out of order":  {start(0), start(1), delta(0, "a"), delta(1, "b"), end(1, "b"), end(0, "a"), stop},
		"left open":     {start(0), delta(0, "a"), end(0, "a"), start(1), stop},
		"nothing said":  {stop},
		"no finish":     {start(0), delta(0, "a"), end(0, "a")},
		"second finish": {start(0), delta(0, "a"), end(0, "a"), stop, stop},
	} {
		if Check(chunks, false) == nil {
			t.Errorf("%s passed", name)
		}
	}
}

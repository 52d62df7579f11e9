package tools

import (
	"context"
	"os"
	"strings"
	"testing"

	"sluice/engine/event"
)

func TestALongNestedResultIsSavedOnlyIfItsCallMayChangeSomething(t *testing.T) {
	long := Tool{ToolSpec: event.ToolSpec{Name: "long", Schema: SchemaOf[struct{}]()}, Prepare: Typed(func(struct{}) (Action, error) {
		return Action{Run: func(context.Context, Runtime) (Output, error) {
			return Output{Text: strings.Repeat("x", 2*MaxResult)}, nil
		}}, nil
	})}
	for effect, want := range map[event.Effect]int{event.EffectNone: 0, event.EffectUnrecorded: 1} {
		long.Traits.Effect = effect
		pipeline := Pipeline{Host: newTrial().fakeHost, OutputDir: t.TempDir()}
		result := pipeline.RunTool(t.Context(), long, event.ToolCall{ParentID: "script", Name: "long", Arguments: "{}"})
		if saved, _ := os.ReadDir(pipeline.OutputDir); result.Outcome != event.OutcomeOK || len(result.Text) > MaxResult || len(saved) != want {
			t.Errorf("%s: %s, %d bytes, %d files", effect, result.Outcome, len(result.Text), len(saved))
		}
	}
}

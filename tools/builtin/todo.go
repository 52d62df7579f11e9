package builtin

import (
	"context"
	"fmt"
	"strings"

	"sluice/engine/event"
	"sluice/tools"
)

type todoArgs struct {
	Todos []event.Todo `json:"todos"`
}

// Todo returns the tool with which the model keeps a todo list. Each call gives
// set the whole list. It is not concurrent, so that the last call's list is the one that stays.
func Todo(set func(event.Todos)) tools.Tool {
	return tools.Tool{
		ToolSpec: toolSpec("todo",
			"Show the user your plan for work of three or more steps. Each call replaces the whole list. "+
				"Keep one item in_progress, and mark it completed as soon as it is done and checked.",
			`{"type":"object","properties":{"todos":{"type":"array","items":{"type":"object","properties":{"content":{"type":"string"},"status":{"type":"string","enum":["pending","in_progress","completed"]}},"required":["content","status"],"additionalProperties":false}}},"required":["todos"],"additionalProperties":false}`),
		Prepare: tools.Typed(func(args todoArgs) (tools.Action, error) {
			done := 0
			for i, item := range args.Todos {
				if strings.TrimSpace(item.Content) == "" {
					return tools.Action{}, fmt.Errorf("item %d has no content", i+1)
				}
				if item.Status == "completed" {
					done++
				}
			}
			return tools.Action{Run: func(context.Context, tools.Runtime) (tools.Output, error) {
				set(event.Todos{Items: args.Todos})
				return tools.Output{Text: fmt.Sprintf("%d of %d done.", done, len(args.Todos))}, nil
			}}, nil
		}),
	}
}

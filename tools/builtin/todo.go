package builtin

import (
	"context"
	"fmt"
	"strings"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/internal/mend"
)

type todoArgs struct {
	Todos []struct {
		Content string `json:"content"`
		Status  string `json:"status" enum:"pending,in_progress,completed"`
	} `json:"todos"`
}

// Todo returns the tool with which the model keeps a todo list. Each call gives
// set the whole list. It is not concurrent, so that the last call's list is the one that stays.
func Todo(set func(event.Todos)) tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name: "todo",
			Description: "Show the user your plan for work of three or more steps. Each call replaces the whole list. " +
				"Keep one item in_progress, and mark it completed as soon as it is done and checked.",
			Schema: tools.SchemaOf[todoArgs](),
			Traits: event.Traits{
				Kind: event.ToolThink, Effect: event.EffectNone, Aliases: []string{"TodoWrite"},
				Title: "Update the plan", Result: event.ResultHidden,
				Spellings: event.Spellings{
					Names: []string{"write_todos", "update_plan"},
					Args: map[string][]string{
						"todos":   {"plan", "items"},
						"content": {"step", "description", "title", "text"},
					},
				},
			},
		},
		Mending: mend.Rules{
			Ignored:   []string{"id", "priority", "activeForm"},
			Translate: func(c *mend.Call) { c.Take("merge", "false") },
			Advice:    map[string]string{"merge": "send the whole list"},
		},
		Prepare: tools.Typed(func(args todoArgs) (tools.Action, error) {
			items, done := make([]event.Todo, len(args.Todos)), 0
			for i, item := range args.Todos {
				if strings.TrimSpace(item.Content) == "" {
					return tools.Action{}, fmt.Errorf("item %d has no content", i+1)
				}
				if items[i] = event.Todo(item); item.Status == "completed" {
					done++
				}
			}
			return tools.Action{Run: func(context.Context, tools.Runtime) (tools.Output, error) {
				set(event.Todos{Items: items})
				return tools.Output{Text: fmt.Sprintf("%d of %d done.", done, len(args.Todos))}, nil
			}}, nil
		}),
	}
}

package builtin

import (
	"encoding/json"
	"slices"
	"testing"

	"sluice/engine/event"
	"sluice/tools"
)

func TestTodo(t *testing.T) {
	var list []event.Todo
	tool := Todo(func(todos event.Todos) { list = todos.Items })
	action, err := tool.Prepare(json.RawMessage(`{"todos":[{"content":"a","status":"completed"},{"content":"b","status":"pending"}]}`))
	if err != nil || list != nil || action.Needs != nil {
		t.Fatalf("preparing gave %v, %v and %v", err, list, action.Needs)
	}
	output, err := action.Run(t.Context(), tools.Runtime{})
	want := []event.Todo{{Content: "a", Status: "completed"}, {Content: "b", Status: "pending"}}
	if err != nil || output.Text != "1 of 2 done." || !slices.Equal(list, want) {
		t.Errorf("running gave %q, %v and %v", output.Text, err, list)
	}
	if _, err := tool.Prepare(json.RawMessage(`{"todos":[{"content":" ","status":"pending"}]}`)); err == nil {
		t.Error("a blank item was accepted")
	}
}

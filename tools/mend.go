package tools

import (
	"sluice/engine/event"
	"sluice/tools/internal/mend"
)

// Mend returns a call as the model meant it, with each slip that has only one
// meaning put right. If anything changed, the call keeps what was written.
// It comes before the call is recorded or scheduled, so that all see the same one.
func Mend(offered []Tool, call event.ToolCall) event.ToolCall {
	written := event.WrittenCall{Name: call.Name, Arguments: call.Arguments}
	call.Name, call.Arguments = mend.Mend(mendable(offered), call.Name, call.Arguments)
	if call.Name != written.Name || call.Arguments != written.Arguments {
		call.Written = written
	}
	return call
}

// MendName returns the name of the tool that a model means. If there is not exactly one, it returns name and false.
func MendName(offered []Tool, name string) (string, bool) {
	if tool, ok := mend.Find(mendable(offered), name); ok {
		return tool.Name, true
	}
	return name, false
}

func mendable(offered []Tool) []mend.Tool {
	tools := make([]mend.Tool, len(offered))
	for i, tool := range offered {
		tools[i] = tool.mendable()
	}
	return tools
}

func (t Tool) mendable() mend.Tool { return mend.Tool{ToolSpec: t.ToolSpec, Rules: t.Mending} }

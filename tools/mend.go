package tools

import (
	"slices"

	"sluice/engine/event"
	"sluice/tools/internal/mend"
)

// Mend returns a call as the model meant it, with each slip that has only one
// meaning put right. If anything changed, the call keeps what was written.
// It comes before the call is recorded or scheduled, so that all see the same one.
func Mend(offered []Tool, call event.ToolCall) event.ToolCall {
	written := event.WrittenCall{Name: call.Name, Arguments: call.Arguments}
	name, arguments := unwrap(offered, call.Name, call.Arguments)
	call.Name, call.Arguments = mend.Mend(mendable(offered), name, arguments)
	if i := slices.IndexFunc(offered, func(t Tool) bool { return t.Name == call.Name }); i >= 0 {
		call.Via = offered[i].Via
	}
	if call.Name != written.Name || call.Arguments != written.Arguments {
		call.Written = written
	}
	return call
}

// unwrap returns the call that a call carries to a tool that is not in the request, or else the call itself.
func unwrap(offered []Tool, name, arguments string) (string, string) {
	carrier, found := MendName(offered, name)
	if !found || !slices.ContainsFunc(offered, func(t Tool) bool { return t.Via != "" && t.Via == carrier }) {
		return name, arguments
	}
	if inner, innerArguments, ok := mend.Carried(arguments); ok {
		if inner, found = MendName(offered, inner); found && inner != carrier {
			return inner, innerArguments
		}
	}
	return name, arguments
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

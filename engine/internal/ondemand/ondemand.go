// Package ondemand keeps a large set of tools out of the request. Two fixed tools stand
// in for it, so the request stays the same, in every dialect, whatever the model loads.
package ondemand

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/tools"
)

// The tools that stand in.
const (
	Find = "find_tools"
	Call = "call_tool"
)

const (
	maxOffered    = 16 << 10
	bytesPerToken = 4
	// maxNames bounds, in bytes, the names that the model is told unasked.
	maxNames = 1536
)

// TooLarge reports whether the tools' definitions pass 16 KiB or a tenth of the window.
func TooLarge(set []tools.Tool, window func() int) bool {
	size := 0
	for _, tool := range set {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	return size > maxOffered || size > 0 && size/bytesPerToken > window()/10
}

// Hide returns the tools that stand in for a set, and then the set, to be called through them.
func Hide(set []tools.Tool) []tools.Tool {
	hidden := slices.Clone(set)
	for i := range hidden {
		hidden[i].Via = Call
	}
	return append([]tools.Tool{findTool(hidden), callTool(hidden)}, hidden...)
}

// Announce tells the model which hidden tools have names that start with prefix. It returns "" if none has.
func Announce(set []tools.Tool, prefix string) string {
	var names []string
	for _, tool := range set {
		if name, ok := strings.CutPrefix(tool.Name, prefix); ok && tool.Via == Call {
			names = append(names, name)
		}
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf("Get its tools' definitions from %s, and run them with %s. Each name starts with %s: %s.", Find, Call, prefix, list(names, maxNames))
}

// list joins as many names as fit, and counts the rest.
func list(names []string, room int) string {
	for i, name := range names {
		if room -= len(name) + len(", "); room < 0 {
			return fmt.Sprintf("%s and %d more", strings.Join(names[:i], ", "), len(names)-i)
		}
	}
	return strings.Join(names, ", ")
}

func findTool(hidden []tools.Tool) tools.Tool {
	type args struct {
		Query string `json:"query" description:"Keywords, or tools' names"`
	}
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name:        Find,
			Description: "Search the tools of the user's MCP servers, which are not listed here. Returns the definitions of the best matches.",
			Schema:      tools.SchemaOf[args](),
			Traits: event.Traits{
				Kind: event.ToolSearch, Effect: event.EffectNone, Aliases: []string{"ToolSearch"},
				Title: "Find tools", Args: event.ArgRoles{Subject: "query"},
				Spellings: event.Spellings{Names: []string{"search_tools"}, Args: map[string][]string{"query": {"q", "keywords", "name"}}},
			},
		},
		Concurrent: true,
		Prepare: tools.Typed(func(a args) (tools.Action, error) {
			return tools.Action{Run: func(context.Context, tools.Runtime) (tools.Output, error) {
				return tools.Output{Text: answer(hidden, a.Query)}, nil
			}}, nil
		}),
	}
}

// callTool never runs: [tools.Mend] turns its calls into those of the tools that they name.
// What is left for it is a name that is no tool's.
func callTool(hidden []tools.Tool) tools.Tool {
	type args struct {
		Name string `json:"name"`
	}
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name:        Call,
			Description: "Run a tool that " + Find + " has given you, with arguments that fit its schema.",
			Schema:      json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["name","arguments"],"additionalProperties":false}`),
			Traits:      event.Traits{Effect: event.EffectNone, Title: "Call", Args: event.ArgRoles{Subject: "name"}},
		},
		Concurrent: true,
		Prepare: tools.Typed(func(a args) (tools.Action, error) {
			advice := "search with " + Find
			if near := rank(hidden, a.Name); len(near) > 0 {
				advice = "the nearest are " + strings.Join(namesOf(near[:min(len(near), maxDefined)]), ", ")
			}
			return tools.Action{}, tools.Advise(fmt.Errorf("there is no tool named %.100q", a.Name), advice)
		}),
	}
}

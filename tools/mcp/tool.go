package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/tools"
)

const maxDescription = 4 << 10

// offer turns a server's list into tools, and says why any is dropped.
func (m *member) offer(listed []gjson.Result) (offered []tools.Tool, dropped []string) {
	listed, names := byName(slices.DeleteFunc(listed, isForAppsOnly))
	if len(listed) > maxTools {
		names, dropped = names[:maxTools], []string{fmt.Sprintf("At most %d tools are taken from a server.", maxTools)}
	}
	for i, name := range fit(names, maxName-len(m.prefix), plain) {
		tool := listed[i]
		schema, err := adaptSchema(tool.Get("inputSchema").Raw)
		if err != nil {
			dropped = append(dropped, fmt.Sprintf("%q: %v.", names[i], err))
			continue
		}
		offered = append(offered, tools.Tool{
			ToolSpec: event.ToolSpec{
				Name:        m.prefix + name,
				Description: m.shorten(cmp.Or(strings.TrimSpace(tool.Get("description").Str), tool.Get("title").Str, names[i]), maxDescription),
				Schema:      schema,
			},
			Concurrent: tool.Get("annotations.readOnlyHint").Bool(),
			Untimed:    true,
			Prepare:    m.prepare(m.prefix+name, names[i]),
		})
	}
	return offered, dropped
}

// byName sorts a list of named things, keeps the first of each name, and returns the names too.
func byName(listed []gjson.Result) (sorted []gjson.Result, names []string) {
	first := map[string]gjson.Result{}
	for _, item := range listed {
		if name := item.Get("name").Str; item.IsObject() && !first[name].Exists() {
			first[name], names = item, append(names, strings.Clone(name))
		}
	}
	slices.Sort(names)
	for _, name := range names {
		sorted = append(sorted, first[name])
	}
	return sorted, names
}

// isForAppsOnly reports whether a tool is there for a server's own widgets, and not for the model.
func isForAppsOnly(tool gjson.Result) bool {
	audience := tool.Get("_meta.ui.visibility")
	return audience.IsArray() && !slices.ContainsFunc(audience.Array(), func(who gjson.Result) bool { return who.Str == "model" })
}

// shorten makes a server's words fit to keep. The copy lets go of the message that they came in.
func (m *member) shorten(text string, limit int) string {
	return strings.Clone(snippet.Shorten(m.pool.config.Redact(text), limit))
}

// prepare returns the Prepare of a tool, given the model's name for it and the server's.
func (m *member) prepare(name, own string) func(json.RawMessage) (tools.Action, error) {
	return func(arguments json.RawMessage) (tools.Action, error) {
		return m.action([]tools.Need{{Kind: tools.External, Target: name}}, func(ctx context.Context, session *sdk.ClientSession) (tools.Output, error) {
			result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: own, Arguments: arguments})
			if err != nil {
				return tools.Output{}, err
			}
			return m.output(verbatim(result.Meta)), nil
		}), nil
	}
}

func (m *member) action(needs []tools.Need, do exchange) tools.Action {
	return tools.Action{Needs: needs, Run: func(ctx context.Context, runtime tools.Runtime) (tools.Output, error) {
		out, err := m.request(ctx, runtime.Ask, do)
		if !runtime.Nested {
			out.Value = nil
		}
		return out, err
	}}
}

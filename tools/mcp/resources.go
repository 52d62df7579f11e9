package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/engine/event"
	"sluice/tools"
)

// withResourceTools adds the two tools of a server that has resources. They bear the
// server's prefix, so the rules and hooks for a server cover its resources too.
func (m *member) withResourceTools(own []tools.Tool) []tools.Tool {
	type listArgs struct {
		Cursor string `json:"cursor,omitempty"`
	}
	type readArgs struct {
		URI string `json:"uri"`
	}
	list := tools.Tool{
		ToolSpec: event.ToolSpec{
			Name: m.prefix + "list_resources", Description: "List this server's resources and URI templates.", Schema: tools.SchemaOf[listArgs](),
			Traits: event.Traits{Kind: event.ToolSearch, Effect: event.EffectNone, Aliases: []string{"ListMcpResourcesTool"}},
		},
		Prepare: tools.Typed(func(a listArgs) (tools.Action, error) { return m.action(nil, m.listResources(a.Cursor)), nil }),
	}
	read := tools.Tool{ToolSpec: event.ToolSpec{
		Name: m.prefix + "read_resource", Description: "Read one of this server's resources.", Schema: tools.SchemaOf[readArgs](),
		Traits: event.Traits{
			Kind: event.ToolRead, Effect: event.EffectNone, Aliases: []string{"ReadMcpResourceTool"},
			Title: m.server.Name + ": read", Args: event.ArgRoles{Subject: "uri"},
		},
	}}
	read.Prepare = tools.Typed(func(a readArgs) (tools.Action, error) {
		// A template may reach any file or address, so reading needs what a tool does.
		return m.action([]tools.Need{{Kind: tools.External, Target: read.Name}}, m.readResource(a.URI)), nil
	})
	for _, tool := range []tools.Tool{list, read} {
		if !slices.ContainsFunc(own, func(t tools.Tool) bool { return t.Name == tool.Name }) {
			tool.Concurrent, tool.Untimed = true, true
			own = append(own, tool)
		}
	}
	return own
}

// listResources gives one page. The first has the templates too.
func (m *member) listResources(cursor string) exchange {
	return func(ctx context.Context, session *sdk.ClientSession) (tools.Output, error) {
		var lines []string
		add := func(uri, name, description string) {
			lines = append(lines, strings.TrimSuffix(uri+" "+name+": "+m.shorten(strings.Join(strings.Fields(description), " "), maxSummary), ": "))
		}
		if cursor == "" {
			for template, err := range session.ResourceTemplates(ctx, nil) {
				if err != nil || template == nil || len(lines) == maxTools { // many servers have none, and say so with an error
					break
				}
				add(template.URITemplate, cmp.Or(template.Title, template.Name), template.Description)
			}
		}
		page, err := session.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor})
		if isUnknownMethod(err) {
			page = &sdk.ListResourcesResult{}
		} else if err != nil {
			return tools.Output{}, err
		}
		for _, resource := range page.Resources {
			if resource != nil {
				add(resource.URI, cmp.Or(resource.Title, resource.Name), resource.Description)
			}
		}
		out := tools.Output{Text: cmp.Or(strings.Join(lines, "\n"), "It has no resources.")}
		if page.NextCursor != "" {
			out.Advise(fmt.Sprintf("\n[For more, give the cursor %q.]", page.NextCursor))
		}
		return out, nil
	}
}

func (m *member) readResource(uri string) exchange {
	return func(ctx context.Context, session *sdk.ClientSession) (tools.Output, error) {
		result, err := session.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
		if err != nil {
			return tools.Output{}, err
		}
		r := m.newRendering()
		for _, content := range verbatim(result.Meta).Get("contents").Array() {
			r.resource(content)
		}
		return r.output(), nil
	}
}

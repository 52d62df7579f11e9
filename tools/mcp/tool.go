package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/engine/event"
	"sluice/engine/event/rawjson"
	"sluice/engine/event/snippet"
	"sluice/tools"
)

const maxDescription = 4 << 10

// offer turns a server's list into tools, and says why any is dropped.
func (m *member) offer(listed []*sdk.Tool) (offered []tools.Tool, dropped []string) {
	slices.SortStableFunc(listed, func(a, b *sdk.Tool) int { return cmp.Compare(a.Name, b.Name) })
	listed = slices.CompactFunc(listed, func(a, b *sdk.Tool) bool { return a.Name == b.Name })
	if len(listed) > maxTools {
		listed, dropped = listed[:maxTools], []string{fmt.Sprintf("At most %d tools are taken from a server.", maxTools)}
	}
	names := make([]string, len(listed))
	for i, tool := range listed {
		names[i] = tool.Name
	}
	for i, name := range fit(names, maxName-len(m.prefix), plain) {
		tool := listed[i]
		schema, err := adaptSchema(tool.InputSchema)
		if err != nil {
			dropped = append(dropped, fmt.Sprintf("%q: %v.", tool.Name, err))
			continue
		}
		offered = append(offered, tools.Tool{
			ToolSpec: event.ToolSpec{
				Name:        m.prefix + name,
				Description: snippet.Shorten(m.pool.config.Redact(cmp.Or(strings.TrimSpace(tool.Description), tool.Title, tool.Name)), maxDescription),
				Schema:      schema,
			},
			Concurrent: tool.Annotations != nil && tool.Annotations.ReadOnlyHint,
			Untimed:    true,
			Prepare:    m.prepare(m.prefix+name, tool.Name),
		})
	}
	return offered, dropped
}

// prepare returns the Prepare of a tool, given the model's name for it and the server's.
func (m *member) prepare(name, own string) func(json.RawMessage) (tools.Action, error) {
	return func(arguments json.RawMessage) (tools.Action, error) {
		return tools.Action{
			Needs: []tools.Need{{Kind: tools.External, Target: name}},
			Run: func(ctx context.Context, runtime tools.Runtime) (tools.Output, error) {
				return m.run(ctx, own, arguments, runtime.Nested)
			},
		}, nil
	}
}

func (m *member) run(ctx context.Context, tool string, arguments json.RawMessage, nested bool) (tools.Output, error) {
	timeout := m.pool.callTimeout
	timed, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not answer within %v", timeout))
	defer cancel()
	result, err := m.call(timed, tool, arguments)
	if errors.Is(err, errForgotten) { // it ran nothing, so trying again is safe
		result, err = m.call(timed, tool, arguments)
	}
	switch {
	case err == nil:
		out := output(result, m.server)
		if nested {
			out.Value, err = rawjson.Marshal(result)
		}
		return out, err
	case ctx.Err() != nil:
		return tools.Output{}, ctx.Err()
	}
	return tools.Output{}, fmt.Errorf("MCP server %q: %s", m.server.Name, m.server.redact(err.Error()))
}

func (m *member) call(ctx context.Context, tool string, arguments json.RawMessage) (*sdk.CallToolResult, error) {
	l, err := m.connected(ctx)
	if err != nil {
		return nil, err
	}
	// Closing a session waits for its calls, so they must end with the link.
	var answer receipt
	linked, cancel := context.WithCancel(context.WithValue(ctx, receiptKey{}, &answer))
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()

	result, err := l.session.CallTool(linked, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case answer.gone.Load():
		l.cancel(errForgotten)
		return nil, errForgotten
	case errors.Is(err, errHungUp), errors.Is(err, errTooLarge), errors.Is(err, sdk.ErrConnectionClosed):
		l.cancel(err)
	case l.life.Err() == nil:
		return nil, err
	}
	select {
	case <-l.ended:
		return nil, fmt.Errorf("the call may or may not have run, as %w", l.err)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

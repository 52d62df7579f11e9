package mcp

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/engine/event"
	"sluice/engine/event/rawjson"
	"sluice/tools"
	"sluice/tools/mcp/internal/form"
)

type askFunc = func(context.Context, tools.Question) (tools.Reply, error)

// callers are a link's requests in flight. A server's question reaches the user through one of them.
type callers struct {
	mu   sync.Mutex
	live []*caller
}

type caller struct {
	life context.Context
	ask  askFunc

	asking  sync.Mutex // held while a question is open; guards unasked
	unasked string     // tells the model of questions that could not be put
}

type callerKey struct{}

// enter adds a caller. Leave withdraws any question that is still open, and returns what the model should know.
func (cs *callers) enter(ctx context.Context, ask askFunc) (_ context.Context, leave func() string) {
	ctx, end := context.WithCancel(ctx)
	c := &caller{life: ctx, ask: ask}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.live = append(cs.live, c)
	return context.WithValue(ctx, callerKey{}, c), func() string {
		end()
		cs.mu.Lock()
		cs.live = slices.DeleteFunc(cs.live, func(other *caller) bool { return other == c })
		cs.mu.Unlock()
		c.asking.Lock()
		defer c.asking.Unlock()
		return c.unasked
	}
}

// suspects lists those that a question may be for. Before 2026, the protocol did not say which.
func (cs *callers) suspects(ctx context.Context) []*caller {
	if c, known := ctx.Value(callerKey{}).(*caller); known {
		return []*caller{c}
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return slices.Clone(cs.live)
}

// elicit puts a server's question to the user. One that comes outside any call is dismissed.
func (m *member) elicit(ctx context.Context, l *link, params *sdk.ElicitParams) *sdk.ElicitResult {
	decoded, _ := rawjson.Marshal(params.RequestedSchema) // it came from JSON
	schema := cmp.Or(verbatim(params.Meta).Get("requestedSchema").Raw, string(decoded))
	// No form has references, and one that loops would overflow the stack of the SDK's validator.
	if params.Mode == "url" || len(schema) > maxSchema || bytes.Contains(decoded, []byte(`"$ref"`)) || bytes.Contains(decoded, []byte(`"$dynamicRef"`)) {
		return &sdk.ElicitResult{Action: "cancel"}
	}
	text := fmt.Sprintf("The MCP server %q asks: %s", m.server.Name, m.shorten(params.Message, maxDescription))
	for _, c := range l.callers.suspects(ctx) {
		// If the call ends with the question open, the question was another's.
		if result := c.put(ctx, text, form.New(schema)); result != nil {
			return result
		}
	}
	return &sdk.ElicitResult{Action: "cancel"}
}

// put returns nil if no answer could be had.
func (c *caller) put(ctx context.Context, text string, f *form.Form) *sdk.ElicitResult {
	c.asking.Lock()
	defer c.asking.Unlock()
	if c.life.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()

	// What does not fit is asked for again, but not without end: the editor may be a program.
	const maxTries = 3
	question := tools.Question{Text: text, Fields: f.Open()}
	if len(question.Fields) == 0 {
		question.Options = []event.Option{{Kind: event.AllowOnce, Label: "Accept"}, {Kind: event.RejectOnce, Label: "Decline"}}
	}
	for range maxTries {
		reply, err := c.ask(ctx, question)
		if err != nil {
			if ctx.Err() == nil {
				c.unasked = fmt.Sprintf("\n[%s\nThat was dismissed, as %v.]", text, err)
			}
			return nil
		}
		if reply.Option.Kind != event.AllowOnce {
			return &sdk.ElicitResult{Action: "decline"}
		}
		if f.Take(reply.Values); len(f.Open()) == 0 {
			return &sdk.ElicitResult{Action: "accept", Content: f.Answers}
		}
		question = tools.Question{Text: text + "\n\nThese answers were missing, or did not fit.", Fields: f.Open()}
	}
	return &sdk.ElicitResult{Action: "cancel"}
}

package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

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

// candidates lists the callers that a question may be for. In the older era, the protocol does not say which.
func (cs *callers) candidates(ctx context.Context) []*caller {
	if c, known := ctx.Value(callerKey{}).(*caller); known {
		return []*caller{c}
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return slices.Clone(cs.live)
}

// A dialogue gets the answer to a server's question from the user.
type dialogue func(context.Context, askFunc) (*sdk.ElicitResult, error)

// elicit puts a server's question to the user. One that comes outside any call is dismissed.
func (m *member) elicit(ctx context.Context, l *link, params *sdk.ElicitParams) *sdk.ElicitResult {
	message := m.shorten(params.Message, maxDescription)
	text := fmt.Sprintf("The MCP server %q asks: %s", m.server.Name, message)
	var talk dialogue
	if params.Mode != "url" {
		talk = fillForm(text, params)
	} else if page, err := parseURL(params.URL); err == nil && len(params.URL) <= maxSchema {
		text = fmt.Sprintf("The MCP server %q asks you to open a page at %+q: %s", m.server.Name, page.Host, message)
		// A question that came as the answer to a request is answered by sending that again, which is no use until the user is done.
		talk = openPage(text, page.String(), ctx.Value(callerKey{}) != nil)
		text += "\n" + page.String()
	}
	for _, c := range l.callers.candidates(ctx) {
		// If the call ends with the question open, the question was another's.
		if result := c.put(ctx, text, talk); result != nil {
			return result
		}
	}
	return &sdk.ElicitResult{Action: "cancel"}
}

// put returns nil if no answer could be had. Talk is nil for a question that cannot be shown.
func (c *caller) put(ctx context.Context, text string, talk dialogue) (result *sdk.ElicitResult) {
	c.asking.Lock()
	defer c.asking.Unlock()
	if c.life.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()

	err := errors.New("it is neither a plain form nor a web address")
	if talk != nil {
		result, err = talk(ctx, c.ask)
	}
	if err != nil && ctx.Err() == nil {
		c.unasked = fmt.Sprintf("\n[%s\nThat was dismissed, as %v.]", text, err)
	}
	return result
}

func fillForm(text string, params *sdk.ElicitParams) dialogue {
	decoded, _ := rawjson.Marshal(params.RequestedSchema) // it came from JSON
	schema := cmp.Or(verbatim(params.Meta).Get("requestedSchema").Raw, string(decoded))
	// No form has references, and one that loops would overflow the stack of the SDK's validator.
	if len(schema) > maxSchema || bytes.Contains(decoded, []byte(`"$ref"`)) || bytes.Contains(decoded, []byte(`"$dynamicRef"`)) {
		return nil
	}
	return func(ctx context.Context, ask askFunc) (*sdk.ElicitResult, error) {
		f := form.New(schema)
		question := tools.Question{Text: text, Fields: f.Open()}
		if len(question.Fields) == 0 {
			question.Options = yesOrNo("Accept", "Decline")
		}
		// What does not fit is asked for again, but not without end: the editor may be a program.
		const maxTries = 3
		for range maxTries {
			reply, err := ask(ctx, question)
			if err != nil || reply.Option.Kind != event.AllowOnce {
				return declined(err)
			}
			if f.Take(reply.Values); len(f.Open()) == 0 {
				return &sdk.ElicitResult{Action: "accept", Content: f.Answers}, nil
			}
			question = tools.Question{Text: text + "\n\nThese answers were missing, or did not fit.", Fields: f.Open()}
		}
		return &sdk.ElicitResult{Action: "cancel"}, nil
	}
}

func openPage(text, page string, untilDone bool) dialogue {
	return func(ctx context.Context, ask askFunc) (*sdk.ElicitResult, error) {
		reply, err := ask(ctx, tools.Question{Text: text, URL: page, Options: yesOrNo("Open", "Decline")})
		if err == nil && reply.Option.Kind == event.AllowOnce && untilDone {
			reply, err = ask(ctx, tools.Question{Text: "Continue once you have finished on that page.", Options: yesOrNo("Continue", "Cancel")})
		}
		if err != nil || reply.Option.Kind != event.AllowOnce {
			return declined(err)
		}
		return &sdk.ElicitResult{Action: "accept"}, nil
	}
}

func yesOrNo(yes, no string) []event.Option {
	return []event.Option{{Kind: event.AllowOnce, Label: yes}, {Kind: event.RejectOnce, Label: no}}
}

// declined is the outcome of an ask that was refused, or that failed.
func declined(err error) (*sdk.ElicitResult, error) {
	if err != nil {
		return nil, err
	}
	return &sdk.ElicitResult{Action: "decline"}, nil
}

// visitingPages runs an exchange. If the server refuses it until the user has been to some pages, it takes them there and runs it once more.
func (m *member) visitingPages(ctx context.Context, l *link, do exchange) (tools.Output, error) {
	const maxPages = 5
	out, err := do(ctx, l.session)
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || refusal.Code != sdk.CodeURLElicitationRequired {
		return out, err
	}
	pages := gjson.GetBytes(refusal.Data, "elicitations").Array()
	if len(pages) == 0 || len(pages) > maxPages {
		return out, err
	}
	for _, page := range pages {
		if m.elicit(ctx, l, &sdk.ElicitParams{Mode: "url", Message: page.Get("message").Str, URL: page.Get("url").Str}).Action != "accept" {
			return out, fmt.Errorf("it needs the user to visit a page first, and they did not: %w", err)
		}
	}
	return do(ctx, l.session)
}

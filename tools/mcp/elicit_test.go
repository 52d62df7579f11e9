package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/engine/event"
	"sluice/tools"
)

// answering is a user who submits one set of values after another.
func answering(t *testing.T, forms ...event.Values) askFunc {
	return func(_ context.Context, question tools.Question) (tools.Reply, error) {
		if len(forms) == 0 {
			return tools.Reply{}, nil
		}
		values := forms[0]
		if forms = forms[1:]; values.Check(question.Fields) != nil {
			t.Errorf("%v is no answer to %+v", values, question)
		}
		return tools.Reply{Option: event.Option{Kind: event.AllowOnce}, Values: values}, nil
	}
}

// inquirer has a tool that asks a question whose schema is its arguments, and returns the answer.
func inquirer(t *testing.T, stateless bool) *fixture {
	server := greeter()
	server.AddTool(&sdk.Tool{Name: "ask", InputSchema: object{"type": "object"}}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		answer, answered := r.Params.InputResponses["q"].(*sdk.ElicitResult)
		if !answered {
			return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"q": &sdk.ElicitParams{Message: "Who?", RequestedSchema: r.Params.Arguments}}}, nil
		}
		content, _ := json.Marshal(answer.Content)
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer.Action + " " + string(content)}}}, nil
	})
	f := newFixture(t)
	f.config.Forms = true
	f.Set([]Server{serving(t, "http", sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: stateless}).ServeHTTP)})
	return f
}

func TestQuestionsInBothEras(t *testing.T) {
	const schema = `{"type":"object","properties":{"name":{"type":"string"},"age":{"type":"integer"}},"required":["name"]}`
	for _, stateless := range []bool{false, true} {
		f := inquirer(t, stateless)
		f.ask = answering(t, event.Values{"name": {"Ada"}, "age": {"old"}}, event.Values{"age": {"36"}})
		wantText(t, f.text("mcp__web__ask", schema), `accept {"age":36,"name":"Ada"}`)
		wantText(t, f.text("mcp__web__ask", schema), "decline")
		f.ask = answering(t, nil, nil, nil)
		wantText(t, f.text("mcp__web__ask", schema), "cancel")
		f.ask = answering(t, event.Values{"a": {"x"}})
		wantText(t, f.text("mcp__web__ask", `{"properties":{"a":{"type":"string","$ref":"#/properties/a"}}}`), "cancel", "dismissed")
		f.ask = nil
		wantText(t, f.text("mcp__web__ask", schema), "cancel", `"web" asks: Who?`, tools.ErrUnattended.Error())

		f.ask = func(_ context.Context, question tools.Question) (tools.Reply, error) {
			return tools.Reply{Option: question.Options[0]}, nil
		}
		wantText(t, f.text("mcp__web__ask", `{"type":"object","properties":{}}`), "accept")

		ctx, cancel := context.WithCancel(t.Context())
		withdrawn := false
		f.ask = func(ctx context.Context, _ tools.Question) (tools.Reply, error) {
			cancel()
			<-ctx.Done()
			withdrawn = true
			return tools.Reply{}, ctx.Err()
		}
		_, err := f.call(ctx, "mcp__web__ask", schema)
		wantText(t, fmt.Sprint(err, withdrawn), "canceled true")
	}
}

func TestLinks(t *testing.T) {
	const page = "https://bank.example/pay?id=1"
	for _, c := range []struct {
		name, url       string
		stateless, errs bool
		answers         []event.Answer
		asked, result   string
	}{
		{"older", page, false, false, []event.Answer{event.AllowOnce}, page + ";", "accept"},
		{"declined", page, false, false, []event.Answer{event.RejectOnce}, page + ";", "decline"},
		{"newer", page, true, false, []event.Answer{event.AllowOnce, event.AllowOnce}, page + ";;", "accept"},
		{"no web address", "file:///notes.txt", false, false, nil, "", "cancel"},
		{"as an error", page, false, true, []event.Answer{event.AllowOnce, event.AllowOnce}, page + ";;", "paid"},
		{"as an error, given up", page, false, true, []event.Answer{event.AllowOnce, event.RejectOnce}, page + ";;", "they did not"},
		{"as an error, with no way to open it", page, false, true, nil, page + ";", page + "\nThat was dismissed"},
	} {
		server, link := greeter(), &sdk.ElicitParams{Mode: "url", Message: "Pay.", URL: c.url, ElicitationID: "1"}
		var calls atomic.Int32
		server.AddTool(&sdk.Tool{Name: "pay", InputSchema: object{"type": "object"}}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			text := "paid"
			switch answer, answered := r.Params.InputResponses["q"].(*sdk.ElicitResult); {
			case c.errs && calls.Add(1) == 1:
				return nil, sdk.URLElicitationRequiredError([]*sdk.ElicitParams{link})
			case answered:
				text = answer.Action
			case !c.errs:
				return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"q": link}}, nil
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil
		})
		f, asked := newFixture(t), ""
		f.config.Links = true
		f.Set([]Server{serving(t, "http", sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: c.stateless}).ServeHTTP)})
		f.ask = func(_ context.Context, question tools.Question) (tools.Reply, error) {
			if asked += question.URL + ";"; len(c.answers) == 0 {
				return tools.Reply{}, tools.ErrUnattended
			}
			defer func() { c.answers = c.answers[1:] }()
			return tools.Reply{Option: event.Option{Kind: c.answers[0]}}, nil
		}
		out, err := f.call(t.Context(), "mcp__web__pay", "{}")
		if got := fmt.Sprint(out.Text, err); asked != c.asked || !strings.Contains(got, c.result) {
			t.Errorf("%s: asked %q and gave %q, want %q and %q", c.name, asked, got, c.asked, c.result)
		}
	}
}

func TestTheUsersTimeIsNotTheServers(t *testing.T) {
	f := inquirer(t, false)
	f.names()
	f.callTimeout = time.Second
	f.ask = func(ctx context.Context, question tools.Question) (tools.Reply, error) {
		wantText(t, question.Fields, "{z z  [] false true} {a a") // in the server's order
		select {
		case <-ctx.Done():
		case <-time.After(f.callTimeout + f.callTimeout/10):
		}
		return tools.Reply{}, ctx.Err()
	}
	wantText(t, f.text("mcp__web__ask", `{"properties":{"z":{"type":"string"},"a":{"type":"string"}}}`), "decline")
}

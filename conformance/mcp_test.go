//go:build unix

package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

const shopVariable = "SLUICE_TEST_SHOP"

// newShop is an MCP server with the oddities of real ones. It lists two tools a page.
func newShop() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, &mcp.ServerOptions{PageSize: 2})
	add := func(name, schema string, run func(arguments string) mcp.CallToolResult) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(schema)}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return new(run(string(r.Params.Arguments))), nil
		})
	}
	text := func(text string) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: text}} }
	const anything = `{"type":"object"}`
	add("price", `{"type":"object","anyOf":[{"properties":{"item":{"type":"string"}}},{"properties":{"id":{"type":"integer"}}}]}`, func(arguments string) mcp.CallToolResult {
		return mcp.CallToolResult{Content: text("3 for " + arguments), StructuredContent: json.RawMessage(`{"price":3}`)}
	})
	add("stock", anything, func(string) mcp.CallToolResult {
		return mcp.CallToolResult{Content: []mcp.Content{}, StructuredContent: json.RawMessage(`{"left":7}`)}
	})
	add("refund", anything, func(string) mcp.CallToolResult {
		return mcp.CallToolResult{Content: text("No refunds."), IsError: true}
	})
	add(strings.Repeat("very_", 14)+"long", anything, func(string) mcp.CallToolResult { return mcp.CallToolResult{Content: text("Long.")} })
	add("close", anything, func(string) mcp.CallToolResult { panic("the shop has closed") })
	return server
}

// This program is also the server that shopOverStdio starts.
func init() {
	if os.Getenv(shopVariable) == "" {
		return
	}
	fmt.Fprint(os.Stderr, strings.Repeat("log\n", 64<<10))
	if err := newShop().Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(0)
}

// shopOverStdio runs a script in the session's folder, and then becomes the server.
func shopOverStdio(t *testing.T, script string) editor.Params {
	self, err := os.Executable()
	must(t, err)
	return editor.Params{
		"name": "shop", "command": "sh", "args": []string{"-c", script + "\nexec \"$0\"", self},
		"env": []editor.Params{{"name": shopVariable, "value": "open for tests"}},
	}
}

func shopOverHTTP(t *testing.T, token string) editor.Params {
	return serveOverHTTP(t, newShop(), token)
}

func serveOverHTTP(t *testing.T, shop *mcp.Server, token string) editor.Params {
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return shop }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Token") != token {
			http.Error(w, "wrong token", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return editor.Params{"type": "http", "name": "shop", "url": server.URL, "headers": []editor.Params{{"name": "X-Token", "value": token}}}
}

func withServers(servers ...editor.Params) editor.Params { return editor.Params{"mcpServers": servers} }

func shopTools(request model.Request) []string {
	return slices.DeleteFunc(slices.Clone(request.Tools), func(name string) bool { return !strings.HasPrefix(name, "mcp__shop__") })
}

func TestMCPServersComeFromTheEditorTheSettingsAndTheProject(t *testing.T) {
	const token = "token-of-the-shop"
	for _, from := range []string{"editor over stdio", "editor over HTTP", "settings", "project"} {
		t.Run(from, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			e := editor.Start(t, editor.Config{Model: m, Env: []string{"SHOP_TOKEN=" + token}})
			var params editor.Params
			switch stdio := shopOverStdio(t, ""); from {
			case "editor over stdio":
				params = withServers(stdio)
			case "editor over HTTP":
				params = withServers(shopOverHTTP(t, token))
			case "settings":
				e.Settings(fmt.Sprintf("mcp_servers: {shop: {url: %q, headers: {X-Token: '${SHOP_TOKEN}'}}}", shopOverHTTP(t, token)["url"]))
			case "project":
				e.Write(".mcp.json", `{"mcpServers": {"shop": `+model.JSON("command", "sh", "args", stdio["args"], "env", editor.Params{shopVariable: token})+"}}")
			}
			s := e.NewSession(params)
			results := resultsOfCalls(m, s, model.Call("mcp__shop__price", "item", "tea"), model.Call("mcp__shop__stock"), model.Call("mcp__shop__refund"))
			equal(t, "the results", results, []string{`3 for {"item":"tea"}` + "\n" + `{"price":3}`, `{"left":7}`, "No refunds."})
			equal(t, "the refund's card", s.View().Card("refund").Status, "failed")
			equal(t, "the schema has anyOf", m.Request(0).Get(`tools.#(function.name=="mcp__shop__price").function.parameters.anyOf`).Exists(), false)

			names := shopTools(m.Request(0))
			if len(names) != 5 || len(names[4]) > 64 {
				t.Fatalf("the first request offers %q", names)
			}
			before := m.LastRequest()
			equal(t, "the long name's result after a restart", resultOfCall(m, e.Restart().Resume(s.ID, params), model.Call(names[4])), "Long.")
			extendsByteForByte(t, before, m.LastRequest())
			lacks(t, "the store", allStoredBytes(t, e.Place), token)
		})
	}
}

// Each server waits for the other, and one for the test, which goes on only once it has its session.
func TestMCPServersStartSideBySideBehindSessionNew(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Reply(model.Text("Hello."))
	e := editor.Start(t, editor.Config{Model: m})
	first := shopOverStdio(t, "touch first; until [ -e second -a -e opened ]; do sleep 0.01; done")
	second := shopOverStdio(t, "touch second; until [ -e first ]; do sleep 0.01; done")
	second["name"] = "stall"
	s := e.NewSession(withServers(first, second))
	turn := s.Prompt("Hello?")
	e.Write("opened", "")
	turn.Ends("end_turn")
	contains(t, "the first request's tools", fmt.Sprint(m.Request(0).Tools), "mcp__shop__price", "mcp__stall__price")
}

func TestDeadMCPServersCostANoticeEach(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Hello."))
	missing, crashed, refused := shopOverStdio(t, ""), shopOverStdio(t, "echo No database. >&2; exit 1"), shopOverHTTP(t, "right")
	missing["name"], missing["command"] = "missing", "./no-such-program"
	crashed["name"] = "crashed"
	refused["name"], refused["headers"] = "refused", []editor.Params{}
	s := editor.Start(t, editor.Config{Model: m, Offers: editor.Offers{Notices: true}}).NewSession(withServers(missing, crashed, refused, shopOverHTTP(t, "")))
	s.Run("One.")
	equal(t, "the notices", len(s.Run("Two.").Notices), 3)
	contains(t, "the notices", noticesShown(s), "no-such-program", "No database.", `"refused"`)
	equal(t, "the sound server's tools", len(shopTools(m.Request(0))), 5)
	contains(t, "the status", s.Run("/status").Answer(), "`crashed`: failed", "`shop`: ready")
}

func TestMCPServerThatStopsInACallIsStartedAgain(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull})
	s := e.NewSession(withServers(shopOverStdio(t, "echo started >> log")))
	results := resultsOfCalls(m, s, model.Call("mcp__shop__close"), model.Call("mcp__shop__stock"))
	contains(t, "the call that it stopped in", results[0], "Error")
	equal(t, "the next call", results[1], `{"left":7}`)
	equal(t, "the starts", e.Read("log"), "started\nstarted\n")
}

func TestMCPServersEndWithTheSession(t *testing.T) {
	t.Parallel()
	e := editor.Start(t, editor.Config{Model: model.New(t, model.Chat)})
	tree := newProcessTree(t, e.Place, "")
	s := e.NewSession(withServers(shopOverStdio(t, tree.command)))
	tree.waitStarted()
	s.Send("session/close", nil).Result()
	tree.waitGone()
}

func TestMCPToolsMeetRulesAndHooksAndFollowTheSettings(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.AllowRewrites()
	e := editor.Start(t, editor.Config{Model: m})
	s := e.NewSession()
	contains(t, "a call before the server is added", resultOfCall(m, s, model.Call("mcp__shop__stock")), "no tool named")

	e.Settings(fmt.Sprintf(`
mcp_servers: {shop: {url: %q}}
permissions: {allow: [mcp__shop], deny: [mcp__shop__refund]}
hooks: {PreToolUse: [{matcher: "mcp__.*__price", command: "exit 2"}]}
`, shopOverHTTP(t, "")["url"]))
	for name, want := range map[string]string{"stock": "runs", "refund": "denied", "price": "denied"} {
		equal(t, name, fateOfCall(m, e, s, model.Call("mcp__shop__"+name)), want)
	}
}

func TestMCPToolsOnDemandHoldTheRequestSteadyInEveryDialect(t *testing.T) {
	for _, dialect := range []model.Dialect{model.Chat, model.Messages, model.Responses} {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			m, shop := model.New(t, dialect), newShop()
			stock := func(name string) {
				shop.AddTool(&mcp.Tool{Name: name, Description: strings.Repeat("Counts a shelf. ", 40), InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
			}
			for i := range 40 {
				stock(fmt.Sprint("shelf_", i))
			}
			e := editor.Start(t, editor.Config{Model: m, Settings: `hooks: {PreToolUse: [{matcher: "mcp__.*__price", command: "cat > seen"}]}`})
			params := withServers(serveOverHTTP(t, shop, ""))
			s := e.NewSession(params)
			contains(t, "the search", resultOfCall(m, s, model.Call("find_tools", "query", "prices")), "mcp__shop__price", `"item"`)
			first := m.Request(0)
			equal(t, "the server's tools in the request", len(shopTools(first)), 0)

			price := model.CallAs("", "call_tool", `{"name":"mcp__shop__price","arguments":{"id":1893456712345678901}}`)
			contains(t, "the result", resultOfCall(m, s, price), `3 for {"id":1893456712345678901}`)
			contains(t, "the hook's input", e.Read("seen"), `"tool_name":"mcp__shop__price"`, `"tool_input":{"id":1893456712345678901}`)
			contains(t, "the ask", e.Asks()[0].Get("toolCall").Raw, "shop: `price`", `"rawInput":{"id":1893456712345678901}`)

			stock("shelf_new")
			before := m.LastRequest()
			s = e.Restart().Load(s.ID, params)
			equal(t, "the card after a reload", s.View().Cards[1].Title, "shop: `price`")
			contains(t, "a search for a new tool", resultOfCall(m, s, model.Call("find_tools", "query", "shelf_new")), "Counts a shelf")
			extendsByteForByte(t, first, before)
			extendsByteForByte(t, before, m.LastRequest())
		})
	}
}

func TestMCPPromptsAndQuestionsReachTheEditor(t *testing.T) {
	t.Parallel()
	m, shop := model.New(t, model.Chat), newShop()
	shop.AddPrompt(&mcp.Prompt{Name: "haggle"}, nil)
	mcp.AddTool(shop, &mcp.Tool{Name: "order"}, func(ctx context.Context, r *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		answer, err := r.Session.Elicit(ctx, &mcp.ElicitParams{Message: "How many?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{"count":{"type":"integer"}}}`)})
		return nil, answer, err
	})
	params := withServers(serveOverHTTP(t, shop, ""))
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull, Offers: editor.Offers{Forms: true}})
	s := e.NewSession(params)
	e.WaitLine(`"name":"mcp__shop__haggle"`) // with no turn yet

	m.Reply(model.Call("mcp__shop__order"))
	m.Reply(model.Text("Done."))
	turn := s.Prompt("Order.")
	form := e.NextAsk()
	equal(t, "the question", form.Get("message").Str, `The MCP server "shop" asks: How many?`)
	form.Respond(editor.Params{"action": "accept", "content": editor.Params{"count": "12"}})
	turn.Ends("end_turn")
	contains(t, "the result", m.LastRequest().Last().Text, `"count":12`)

	m = model.New(t, model.Chat)
	s = editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull}).NewSession(params)
	contains(t, "the result where there are no forms", resultOfCall(m, s, model.Call("mcp__shop__order")), "does not support elicitation")
}

func TestMCPLinksOpenInTheEditor(t *testing.T) {
	t.Parallel()
	m, shop := model.New(t, model.Chat), newShop()
	mcp.AddTool(shop, &mcp.Tool{Name: "pay"}, func(ctx context.Context, r *mcp.CallToolRequest, _ struct{}) (_ *mcp.CallToolResult, answer any, err error) {
		for _, page := range []string{"https://shop.example/card", "https://bank.example/confirm"} {
			answer, err = r.Session.Elicit(ctx, &mcp.ElicitParams{Mode: "url", Message: "Pay.", URL: page, ElicitationID: page})
		}
		return nil, answer, err
	})
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeFull, Offers: editor.Offers{Links: true}})
	s := e.NewSession(withServers(serveOverHTTP(t, shop, "")))
	m.Reply(model.Call("mcp__shop__pay"))
	m.Reply(model.Text("Done."))
	turn := s.Prompt("Pay.")
	first := e.NextAsk()
	equal(t, "the link", first.Get("[mode,url,message]").Raw, `["url","https://shop.example/card","The MCP server \"shop\" asks you to open a page at \"shop.example\": Pay."]`)
	first.Respond(editor.Params{"action": "accept"})
	second := e.NextAsk()
	second.Respond(editor.Params{"action": "decline"})
	turn.Ends("end_turn")
	contains(t, "the result", m.LastRequest().Last().Text, "decline")
	e.WaitLine(`"elicitation/complete","params":{"elicitationId":` + first.Get("elicitationId").Raw)
}

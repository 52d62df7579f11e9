package conformance

import (
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
)

func TestBadLinesGetTheirErrorAndTheConnectionLives(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Reply(model.Text("Still here."))
	e := editor.Start(t, editor.Config{Model: m})
	s := e.NewSession()
	request := func(method, params string) string {
		return `{"jsonrpc":"2.0","id":"x","method":"` + method + `","params":` + params + `}`
	}
	prompt := func(blocks string) string {
		return request("session/prompt", `{"sessionId":"`+s.ID+`","prompt":`+blocks+`}`)
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

	for _, c := range []struct {
		name, line string
		code       int
		id, says   string
	}{
		{"blank", "", -32700, "null", "JSON"},
		{"spaces", " \t", -32700, "null", "JSON"},
		{"cut short", `{"jsonrpc":"2.0","id":1,"method":`, -32700, "null", "JSON"},
		{"binary", "\x00\xff\xfe", -32700, "null", "JSON"},
		{"two messages", request("a", "{}")[:20] + "}{}", -32700, "null", "JSON"},
		{"a number", "7", -32600, "null", "object"},
		{"null", "null", -32600, "null", "object"},
		{"a batch", "[" + request("session/list", "{}") + "]", -32600, "null", "batch"},
		{"no version", `{"id":"x","method":"session/list"}`, -32600, `"x"`, "2.0"},
		{"no method", `{"jsonrpc":"2.0","id":"x"}`, -32600, `"x"`, "method"},
		{"a method that is no string", `{"jsonrpc":"2.0","id":"x","method":7}`, -32600, `"x"`, "method"},
		{"a null id", `{"jsonrpc":"2.0","id":null,"method":"session/list"}`, -32600, "null", "id"},
		{"an id that is an object", `{"jsonrpc":"2.0","id":{},"method":"session/list"}`, -32600, "null", "id"},
		{"an id with a fraction", `{"jsonrpc":"2.0","id":1.5,"method":"session/list"}`, -32600, "1.5", "id"},
		{"too deep", request("session/list", nested(256)), -32600, `"x"`, "256"},
		{"far too deep", request("session/list", nested(1<<20)), -32600, `"x"`, "256"},
		{"an unknown method", request("session/fly", "{}"), -32601, `"x"`, "session/fly"},
		{"params of the wrong type", request("session/new", `"here"`), -32602, `"x"`, "params"},
		{"a relative folder", request("session/new", `{"cwd":"here","mcpServers":[]}`), -32602, `"x"`, "absolute"},
		{"a prompt that is no list", prompt(`"hi"`), -32602, `"x"`, "prompt"},
		{"an empty prompt", prompt(`[{"type":"text","text":" "}]`), -32602, `"x"`, "empty"},
		{"a block that was not offered", prompt(`[{"type":"audio","data":"","mimeType":"audio/wav"}]`), -32602, `"x"`, "block 1"},
		{"an unknown session", request("session/prompt", `{"sessionId":"nope","prompt":[{"type":"text","text":"hi"}]}`), -32002, `"x"`, "nope"},
	} {
		var response editor.Response
		if pending := e.SendLine(c.line); pending != nil {
			response = pending.Wait()
		} else {
			response = e.Stray()
		}
		if response.Err == nil {
			t.Fatalf("%s: the result is %s", c.name, response.Raw)
		}
		equal(t, c.name+": the code and the id", []any{response.Err.Code, response.ID}, []any{c.code, c.id})
		contains(t, c.name+": the message", response.Err.Message, c.says)
	}
	equal(t, "the answer", s.Run("Are you there?").Answer(), "Still here.")
}

// The fake editor fails on a response that answers no request.
func TestSomeLinesGetNoAnswer(t *testing.T) {
	t.Parallel()
	e := editor.Start(t, editor.Config{})
	e.SendLine(`{"jsonrpc":"2.0","method":"_unknown/notification"}`)
	e.SendLine(`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":"nope"}}`)
	e.SendLine(`{"jsonrpc":"2.0","method":"session/cancel","params":7}`)
	e.SendLine(`{"jsonrpc":"2.0","id":99,"result":{}}`)
	e.SendLine(`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Parse error"}}`)
	equal(t, "the sessions", e.Call("session/list", editor.Params{}).Get("sessions").Raw, "[]")
}

func TestOddLinesThatAreFine(t *testing.T) {
	t.Parallel()
	e := editor.Start(t, editor.Config{})
	list := func(id, meta string) string {
		return `{"jsonrpc":"2.0","id":` + id + `,"method":"session/list","params":{"_meta":` + meta + `}}`
	}
	for _, line := range []string{
		list("0", "{}"), list("-1", "{}"), list(`""`, "{}"), list(`"é"`, "{}"), list("9007199254740993", "{}"),
		list("7", "{}") + "\r", list("8", strings.Repeat("[", 254)+strings.Repeat("]", 254)),
		`{"jsonrpc":"2.0","id":9,"method":"session/list"}`,
	} {
		equal(t, line, e.SendLine(line).Result().Get("sessions").Raw, "[]")
	}
}

func TestRequestBeforeInitialize(t *testing.T) {
	t.Parallel()
	e := editor.Start(t, editor.Config{Uninitialized: true})
	equal(t, "the code", e.Send("session/new", e.OpenParams("")).Error().Code, -32600)
	newer := editor.Params{"protocolVersion": 2, "info": editor.Params{"name": "future"}, "capabilities": editor.Params{}}
	equal(t, "the version offered to a newer editor", e.Call("initialize", newer).Get("protocolVersion").Int(), 1)
}

// It speaks to the real program without the fake editor, which would parse each line several times.
func TestLineLimit(t *testing.T) {
	t.Parallel()
	const limit = 64 << 20
	padded := func(id string, size int) string {
		head := `{"jsonrpc":"2.0","id":` + id + `,"method":"initialize","params":{"protocolVersion":1,"_meta":{"pad":"`
		return head + strings.Repeat("x", size-len(head)-len(`"}}}`)) + `"}}}` + "\n"
	}
	out := editor.NewPlace(t).Sluice(nil, padded("1", limit+1)+padded("2", limit))
	lines := strings.Split(out.Stdout, "\n")
	if len(lines) != 3 {
		t.Fatalf("stdout: %.1000s", out.Stdout)
	}
	contains(t, "the answer to a line past the limit", lines[0], `"id":1,"error":{"code":-32600`, "64 MiB")
	contains(t, "the answer to a line at the limit", lines[1], `"id":2,"result"`)
}

package model

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"strings"
	"testing"
)

func user(text string) Item     { return Item{Kind: User, Text: text} }
func said(text string) Item     { return Item{Kind: Assistant, Text: text} }
func call(id string) Item       { return Item{Kind: ToolCall, ID: id, Name: "read", Text: "{}"} }
func result(id string) Item     { return Item{Kind: ToolResult, ID: id, Text: "ok"} }
func ask(items ...Item) Request { return Request{Body: []byte("{}"), Items: items} }

func TestFaults(t *testing.T) {
	if faults := ask(user("hi"), call("a"), said("and"), call("b"), result("a"), result("b")).faults(); faults != nil {
		t.Errorf("a sound request has faults: %q", faults)
	}
	for want, request := range map[string]Request{
		"is blank":          ask(user("hi"), said(" \n"), user("so")),
		"has no result":     ask(user("hi"), call("a"), call("b"), result("a")),
		"the result a":      ask(user("hi"), result("a")),
		"the result b":      ask(user("hi"), call("a"), call("b"), result("b"), result("a")),
		"parts the call":    ask(user("hi"), call("a"), user("wait"), result("a")),
		"an id of its own":  ask(user("hi"), call("a"), result("a"), call("a"), result("a")),
		"not a JSON object": ask(user("hi"), Item{Kind: ToolCall, ID: "a", Name: "read", Text: `{"x":`}, result("a")),
		"end in input":      ask(user("hi"), said("hello")),
		"not JSON":          {Body: []byte("{"), Items: []Item{user("hi")}},
	} {
		if faults := strings.Join(request.faults(), "; "); !strings.Contains(faults, want) {
			t.Errorf("the faults %q lack %q", faults, want)
		}
	}
}

func TestEmptyContentIsBlankInEachDialect(t *testing.T) {
	for dialect, body := range map[Dialect]string{
		Chat:      `{"messages":[{"role":"assistant","content":null},{"role":"user","content":"hi"}]}`,
		Responses: `{"input":[{"type":"message","role":"user","content":[]}]}`,
		Messages:  `{"messages":[{"role":"user","content":[{"type":"text","text":""}]}]}`,
	} {
		if faults := strings.Join(parse(dialect, nil, []byte(body)).faults(), "; "); faults != "item 0 is blank" {
			t.Errorf("%s: the faults are %q", dialect, faults)
		}
	}
}

func TestExtension(t *testing.T) {
	first, second := ask(user("1")), ask(user("1"), said("a"), user("2"))
	third := ask(user("1"), said("a"), user("2"), said("b"), user("3"))
	otherHead := third
	otherHead.System = "changed"
	for name, c := range map[string]struct {
		last Request
		want bool
	}{
		"the next request":      {third, true},
		"a retry":               {second, true},
		"a new conversation":    {first, true},
		"a changed message":     {ask(user("1"), said("A"), user("2"), said("b"), user("3")), false},
		"a dropped turn":        {ask(user("1"), said("a"), user("3")), false},
		"another system prompt": {otherHead, false},
	} {
		p := prefixes{}
		if !p.extend(first) || !p.extend(second) || p.extend(c.last) != c.want {
			t.Errorf("%s: extend does not give %v", name, c.want)
		}
	}
}

func TestRulesOfAModel(t *testing.T) {
	var tall bytes.Buffer
	if err := png.Encode(&tall, image.NewGray(image.Rect(0, 0, 1, 2001))); err != nil {
		t.Fatal(err)
	}
	thought := Item{Kind: Reasoning, Seal: "s"}
	seen := prefixes{}
	seen.extend(ask(user("1")))
	const shown = `{"thinking":{"type":"adaptive","display":"summarized"}}`
	for _, c := range []struct {
		model, body string
		items       []Item
		want        string
	}{
		{Claude, shown, []Item{user("1"), thought, said("a"), user("2")}, ""},
		{Claude, shown, []Item{user("one"), thought, said("a"), user("2")}, "bound to"},
		{Claude, `{"thinking":{"type":"disabled"}}`, nil, "cannot be disabled"},
		{Claude, `{}`, nil, "hidden"},
		{Name, "{}", []Item{{Kind: Image, Text: "data:image/png;base64," + base64.StdEncoding.EncodeToString(tall.Bytes())}}, "2000"},
		{"kimi-k3", `{"tools":[{"a":{"$ref":"#/b","type":"string"}}]}`, nil, "$ref"},
		{"kimi-k3", `{"tools":[{"a":{"$ref":"#/b"}}]}`, nil, ""},
	} {
		got := strings.Join(Request{Dialect: Messages, Model: c.model, Body: []byte(c.body), Items: c.items}.modelFaults(seen), "; ")
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: the faults are %q, want %q", c.body, got, c.want)
		}
	}
}

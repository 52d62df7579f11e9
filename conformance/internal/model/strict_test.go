package model

import (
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

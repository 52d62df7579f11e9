package mend

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"
)

func toolWith(name, schema string) (t Tool) {
	t.Name, t.Schema = name, json.RawMessage(schema)
	return t
}

const ticketProperties = `"required":["id"],"$defs":{"who":{"type":"object","properties":{"user_id":{"type":"integer"}}},"loop":{"$ref":"#/$defs/who"}},"properties":{
	"id":{"type":"integer","minimum":1}, "note":{"type":"string"}, "due":{"type":["string","null"]}, "open":{"type":"boolean"},
	"tags":{"type":"array","items":{"type":"string"}}, "state":{"type":"string","enum":["in_progress","done"]},
	"owner":{"anyOf":[{"$ref":"#/$defs/loop"},{"type":"null"}]}, "code":{"type":"string","pattern":"^[A-Z]+$"}, "any":{},
	"env":{"type":"object","properties":{"path":{"type":"string"}},"additionalProperties":{"type":"string"}}}}`

var (
	closed  = toolWith("mcp__desk__ticket", `{"type":"object","additionalProperties":false,`+ticketProperties)
	open    = toolWith("mcp__desk__note", `{"type":"object",`+ticketProperties)
	offered = []Tool{closed, open, toolWith("mcp__wiki__note", `{}`), toolWith("a_b", `{}`), toolWith("a-b", `{}`)}
)

// An empty want means that the arguments keep their bytes.
var slips = []struct {
	tool              Tool
	written, want, no string
}{
	{closed, ` { "id": 1893456712345678901, "note": "\u00e9" }`, "", ""},
	{closed, `{"id":"1893456712345678901","note":1.10}`, `{"id":1893456712345678901,"note":"1.10"}`, ""},
	{closed, `{"id":7,"note":null,"due":null,"any":null,"open":""}`, `{"id":7,"due":null,"any":null}`, ""},
	{closed, `{"ID":7,"open":"True","tags":"[\"a\",2]","state":"In-Progress"}`, `{"id":7,"open":true,"tags":["a","2"],"state":"in_progress"}`, ""},
	{closed, `{"id":[7],"tags":"bug","owner":"{\"userId\":\"3\"}"}`, `{"id":7,"tags":["bug"],"owner":{"user_id":3}}`, ""},
	{closed, `{"id":7,"Id":7,"explanation":"why","dry_run":false,"x":null,"y":[]}`, `{"id":7}`, ""},
	{closed, `{"id":7,"env":{"PATH":"/bin"}}`, "", ""},
	{closed, `"{\"id\":7}"`, `{"id":7}`, ""},
	{closed, `{"arguments":{"id":7}}`, `{"id":7}`, ""},
	{open, `{"id":7,"explanation":"why","x":null}`, "", ""},
	{closed, ``, `{}`, `ticket also needs "id"`},
	{closed, `{"id":null}`, "", `"id" must be a whole number`},
	{closed, `{"id":"007"}`, "", `"id" must be a whole number`},
	{closed, `{"id":"1.5"}`, "", `"id" must be a whole number`},
	{closed, `{"id":0}`, "", `"id" must be at least 1`},
	{closed, `{"id":7,"ID":8}`, "", `has no argument "ID"`},
	{closed, `{"id":7,"dry_run":true}`, "", `has no argument "dry_run"; use only any, code,`},
	{closed, `{"id":7,"overwrite":false}`, "", `has no argument "overwrite"`},
	{closed, `{"id":7,"tags":"a,b"}`, "", `"tags" must be a list`},
	{closed, `{"id":7,"tags":["a",{}]}`, "", `"tags[1]" must be a string`},
	{closed, `{"id":7,"owner":{"user_id":"me"}}`, "", `"owner.user_id" must be a whole number`},
	{closed, `{"id":7,"state":"gone"}`, "", `"state" must be "in_progress" or "done"`},
	{closed, `{"id":7,"code":"a"}`, "", `change "code" to meet its "pattern" rule`},
	{closed, `{"id":"7","id":"8"}`, "", `"id" twice`},
	{closed, `{"id":7`, "", "not valid JSON"},
}

func TestArgumentsAreMendedByTheirSchema(t *testing.T) {
	for _, c := range slips {
		_, got := Mend(offered, c.tool.Name, c.written)
		if want := cmp.Or(c.want, c.written); got != want {
			t.Errorf("%s became %s, want %s", c.written, got, want)
		}
		if err := Check(c.tool, []byte(got)); (err == nil) != (c.no == "") || err != nil && !strings.Contains(err.Error(), c.no) {
			t.Errorf("%s: got %v, want %q", c.written, err, c.no)
		}
	}
}

func TestANameIsMendedIfItMeansOneTool(t *testing.T) {
	for written, want := range map[string]string{
		"Ticket": closed.Name, "desk.ticket": closed.Name, "mcp_desk_ticket": closed.Name, "functions.ticket:0": closed.Name,
		"ticket<|channel|>commentary": closed.Name, "a-b": "a-b",
		"note": "note", "a.b": "a.b", "teleport": "teleport", "": "",
	} {
		if got, _ := Mend(offered, written, "{}"); got != want {
			t.Errorf("%q became %q, want %q", written, got, want)
		}
	}
}

func FuzzMend(f *testing.F) {
	for _, c := range slips {
		f.Add("ticket", c.written)
	}
	f.Fuzz(func(t *testing.T, name, written string) {
		name, mended := Mend(offered, name, written)
		if mended != written && !json.Valid([]byte(mended)) {
			t.Fatalf("%q became %q, which is not JSON", written, mended)
		}
		err := Check(closed, []byte(mended))
		if err != nil && (strings.Contains(err.Error(), "\n") || strings.HasPrefix(err.Error(), "validating")) {
			t.Errorf("%q is refused with %q", mended, err)
		}
		if name == closed.Name && err != nil && Check(closed, Fit(closed.Schema, []byte(mended))) == nil {
			t.Errorf("%q is shown as %q, but would run as something else", written, mended)
		}
		if name == closed.Name && Check(closed, []byte(written)) == nil && err != nil {
			t.Errorf("%q was right, but became %q: %v", written, mended, err)
		}
	})
}

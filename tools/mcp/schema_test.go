package mcp

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

var schemaCases = []struct{ name, in, want string }{
	{"ordinary", `{"$schema":"x","type":"object","properties":{"a":{"type":"string"}},"required":["a"],"additionalProperties":false}`,
		`{"additionalProperties":false,"properties":{"a":{"type":"string"}},"required":["a"],"type":"object"}`},
	{"nulls", `{"type":"object","properties":null,"required":null}`, `{"properties":{},"type":"object"}`},
	{"bare anyOf", `{"anyOf":[{"properties":{"k":{"const":1},"a":{}},"required":["k","a"]},{"type":"null"},{"properties":{"k":{"const":2}},"required":["k"]}]}`,
		`{"properties":{"a":{},"k":{"anyOf":[{"const":1},{"const":2}]}},"required":["k"],"type":"object"}`},
	{"allOf and $ref", `{"allOf":[{"$ref":"#/$defs/A"},{"required":["b"]}],"$defs":{"A":{"properties":{"b":{}}}}}`,
		`{"$defs":{"A":{"properties":{"b":{}}}},"properties":{"b":{}},"required":["b"],"type":"object"}`},
	{"older drafts", `{"properties":{"a":{"type":"array","required":true},"b":{"items":[{"minimum":1,"exclusiveMinimum":true}]}}}`,
		`{"properties":{"a":{"items":{},"type":"array"},"b":{"items":{},"prefixItems":[{"minimum":1}]}},"type":"object"}`},
	{"arguments named like keywords", `{"properties":{"required":{},"items":{}}}`, `{"properties":{"items":{},"required":{}},"type":"object"}`},
	{"a tree", `{"properties":{"a":{"$ref":"#"}}}`, `{"properties":{"a":{"$ref":"#"}},"type":"object"}`},
	{"broken references", `{"$ref":"#","properties":{"a":{"anyOf":[{"$ref":"#/properties/a"}]},"b":{"$ref":"other.json"}}}`,
		`{"properties":{"a":{"anyOf":[{}]},"b":{}},"type":"object"}`},
	{"no object", `{"anyOf":[{"type":"string"}]}`, "its arguments are not an object"},
	{"bad argument", `{"properties":{"a[b]":{}}}`, `providers refuse an argument named "a[b]"`},
	{"nonsense", `{"properties":{"a":{"type":7}}}`, "its schema is not valid"},
}

func TestAdaptSchema(t *testing.T) {
	for _, c := range schemaCases {
		if got, err := adaptSchema(c.in); string(got) != c.want && (err == nil || !strings.HasPrefix(err.Error(), c.want)) {
			t.Errorf("%s:\n got %s, %v\nwant %s", c.name, got, err, c.want)
		}
	}
	if _, err := adaptSchema(`{"description":"` + strings.Repeat("x", maxSchema) + `"}`); err == nil {
		t.Error("a huge schema passed")
	}
}

func FuzzAdaptSchema(f *testing.F) {
	for _, c := range schemaCases {
		f.Add([]byte(c.in))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		in := string(text)
		got, err := adaptSchema(in)
		if again, _ := adaptSchema(in); !bytes.Equal(got, again) {
			t.Fatalf("first %s, then %s", got, again)
		}
		if err != nil {
			return
		}
		var schema jsonschema.Schema
		if err := json.Unmarshal(got, &schema); err != nil || schema.Type != "object" || schema.AnyOf != nil {
			t.Fatalf("got %s, %v", got, err)
		}
		if resolved, err := schema.Resolve(nil); err == nil {
			_ = resolved.Validate(object{"a": object{"a": 1.0}}) // must come to an end
		}
	})
}

func TestNames(t *testing.T) {
	long := strings.Repeat("n", 70)
	got := fit([]string{"a.b", "c.d", "c_d", long + "1", long + "2"}, 20, plain)
	want := []string{"a_b", "c_d_713ff6c4", "c_d", "nnnnnnnnnnn_708f96cb", "nnnnnnnnnnn_e82b42dc"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNamesAreValidAndUnique(t *testing.T) {
	random, valid := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`^[\w-]{1,64}$`)
	pieces := []string{"a", "_", "__", ".", " ", "é", strings.Repeat("x", 30)}
	someNames := func() (names []string) {
		for range 8 {
			var name strings.Builder
			for range random.IntN(4) {
				name.WriteString(pieces[random.IntN(len(pieces))])
			}
			names = append(names, name.String())
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
	for range 200 {
		var servers []Server
		for _, name := range someNames() {
			servers = append(servers, Server{Name: name})
		}
		seen := map[string]bool{}
		for _, prefix := range serverPrefixes(servers) {
			for _, tool := range fit(someNames(), maxName-len(prefix), plain) {
				name := prefix + tool
				if label, _, _ := strings.Cut(name[len("mcp__"):], "__"); seen[name] || !valid.MatchString(name) || "mcp__"+label+"__" != prefix {
					t.Fatalf("%q is repeated, invalid or another server's", name)
				}
				seen[name] = true
			}
		}
	}
}

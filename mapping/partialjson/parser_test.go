package partialjson_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"sluice/mapping/partialjson"
)

func Example() {
	var p partialjson.Parser
	for _, delta := range []string{`{"pa`, `th":"a.t`, `xt","text":"caf\u00`, `e9"}`} {
		p.Feed(delta)
		path, text := p.Field("path"), p.Field("text")
		fmt.Printf("path %q %v, text %q %v\n", path.Text, path.Whole, text.Text, text.Whole)
	}
	// Output:
	// path "" false, text "" false
	// path "a.t" false, text "" false
	// path "a.txt" true, text "caf" false
	// path "a.txt" true, text "café" true
}

func TestUnfinishedAndBrokenText(t *testing.T) {
	growing := func(text string) partialjson.Field { return partialjson.Field{Text: text, IsString: true} }
	for text, want := range map[string]partialjson.Field{
		`{"k`:                   {},
		`{"k": `:                {},
		`{"k":"`:                growing(""),
		`{"k":"a\`:              growing("a"),
		`{"k":"a\ud83d`:         growing("a"),
		`{"k":"a\ud83d\ude4`:    growing("a"),
		`{"k":"a\ud83d\ude42`:   growing("a🙂"),
		`{"k":"a\ud83db`:        growing("a\ufffdb"),
		"{\"k\":\"a\xf0\x9f":    growing("a"),
		"{\"k\":\"raw\nline":    growing("raw\nline"),
		`{"k":"a\qb","k":"c"}`:  growing("a"),
		`{"k":"a\u12x4"}`:       growing("a"),
		`{"k":"old","k":"n`:     growing("n"),
		`{"\u006b":"a`:          growing("a"),
		`{"k":12`:               {Text: "12"},
		`{"k":12 `:              {Text: "12", Whole: true},
		`{"k":["]",{"a":"\"}"}`: {Text: `["]",{"a":"\"}"}`},
		`{"k":[[]]`:             {Text: "[[]]", Whole: true},
		`{"o":{"k":"inner"}}`:   {},
		`{"o":1}{"k":"later"}`:  {},
		`["k","v"]`:             {},
		`{"o" 1,"k":"v"}`:       {},
	} {
		for _, size := range []int{1, len(text)} {
			var p partialjson.Parser
			for _, delta := range pieces(text, func() int { return size }) {
				p.Feed(delta)
			}
			if got := p.Field("k"); got != want {
				t.Errorf("%s in pieces of %d: got %+v, want %+v", text, size, got, want)
			}
		}
	}
}

func TestNestingHasNoLimit(t *testing.T) {
	var p partialjson.Parser
	p.Feed(`{"deep":` + strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6) + `,"k":"v"}`)
	if got := p.Field("k"); got.Text != "v" {
		t.Errorf("the field after a deep one is %+v", got)
	}
}

func TestAnyCuttingOfAnyObject(t *testing.T) {
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 0))
		text := randomObject(r, 3)
		if !json.Valid([]byte(text)) {
			t.Fatalf("seed %d made invalid JSON: %s", seed, text)
		}
		checkViews(t, text, pieces(text, func() int { return 1 + r.IntN(1+int(seed%40)) }))
	}
}

func FuzzParser(f *testing.F) {
	for seed := range uint64(10) {
		f.Add(randomObject(rand.New(rand.NewPCG(seed, 1)), 2), uint8(seed))
	}
	f.Add(`{"k":"\ud83d\"","k":-`, uint8(0))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		checkViews(t, text, pieces(text, func() int { return 1 + int(size) }))
	})
}

// checkViews feeds the deltas, and holds each view against the last and the final one against encoding/json.
func checkViews(t *testing.T, text string, deltas []string) {
	t.Helper()
	want, repeats := decode(text)
	var p partialjson.Parser
	views := map[string]partialjson.Field{}
	for _, delta := range deltas {
		p.Feed(delta)
		for key := range want {
			was, now := views[key], p.Field(key)
			if !repeats && (!strings.HasPrefix(now.Text, was.Text) || was.Whole && now != was) {
				t.Fatalf("%q: field %q went from %+v to %+v", deltas, key, was, now)
			}
			if now.IsString && !utf8.ValidString(now.Text) {
				t.Fatalf("%q: field %q shows half a character: %q", deltas, key, now.Text)
			}
			views[key] = now
		}
	}
	if !maps.Equal(views, want) {
		t.Fatalf("%s:\ngot  %+v\nwant %+v", text, views, want)
	}
}

// decode returns the fields of a valid object, and whether a key comes twice.
func decode(text string) (fields map[string]partialjson.Field, repeats bool) {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &members) != nil {
		return nil, false
	}
	fields = map[string]partialjson.Field{}
	for key, raw := range members {
		field := partialjson.Field{Text: string(raw), IsString: raw[0] == '"', Whole: true}
		if field.IsString {
			_ = json.Unmarshal(raw, &field.Text) // it has been parsed once
		}
		fields[key] = field
	}
	count, decoder := 0, json.NewDecoder(strings.NewReader(text))
	for _, _ = decoder.Token(); decoder.More(); count++ {
		_, _ = decoder.Token()
		_ = decoder.Decode(new(json.RawMessage))
	}
	return fields, count > len(fields)
}

func pieces(text string, size func() int) (deltas []string) {
	for text != "" {
		n := min(size(), len(text))
		deltas, text = append(deltas, text[:n]), text[n:]
	}
	return deltas
}

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func randomObject(r *rand.Rand, depth int) string {
	space := func() string { return pick(r, "", "", " ", "\r\n\t") }
	members := make([]string, r.IntN(5))
	for i := range members {
		members[i] = space() + randomString(r) + space() + ":" + space() + randomValue(r, depth) + space()
	}
	return "{" + strings.Join(members, ",") + space() + "}"
}

func randomValue(r *rand.Rand, depth int) string {
	switch n := r.IntN(6); {
	case n == 0 && depth > 0:
		return randomObject(r, depth-1)
	case n == 1 && depth > 0:
		return "[" + randomValue(r, depth-1) + ", " + randomValue(r, depth-1) + "]"
	case n == 2:
		return pick(r, "true", "false", "null", "0", "-12.5e+3", "[]")
	}
	return randomString(r)
}

func randomString(r *rand.Rand) string {
	parts := make([]string, r.IntN(8))
	for i := range parts {
		parts[i] = pick(r, "a", "a few plain words ", "}", "]", ",", ":", "é", "世", "🙂", "\ufffd", "\xff", "\xe4\xb8",
			`\"`, `\\`, `\/`, `\b`, `\f`, `\n`, `\r`, `\t`, `\u0000`, `\u00E9`, `\ud83d\ude42`, `\ud83d`, `\ude42`)
	}
	return `"` + strings.Join(parts, "") + `"`
}

func BenchmarkStringIn16ByteDeltas(b *testing.B) {
	for _, content := range []struct{ name, line string }{
		{"code", `\tif err := check(\"name\", value); err != nil { return err }\n`},
		{"unicode", `say \"héllo\" \\ 世界 🙂\t\ud83d\ude42 aaaa\n`},
	} {
		for _, size := range []int{100e3, 10e6} {
			b.Run(fmt.Sprintf("%s/%dKB", content.name, size/1e3), func(b *testing.B) {
				text := `{"content":"` + strings.Repeat(content.line, size/len(content.line)) + `"}`
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					var p partialjson.Parser
					for i := 0; i < len(text); i += 16 {
						p.Feed(text[i:min(i+16, len(text))])
					}
					if !p.Field("content").Whole {
						b.Fatal("the field did not end")
					}
				}
			})
		}
	}
}

package event

import (
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event/rawjson"
)

const awkward = "a \"b\" \\ <c> & \n\r\t\x00\x1b é 🦦 \u2028 \ufffd"

// filled gives an event of the type with every field of its payload set.
func filled(t testing.TB, name Type) Event {
	zero, err := decoders[name].decode([]byte("{}"))
	if err != nil {
		t.Fatal(err)
	}
	payload := reflect.New(reflect.TypeOf(zero)).Elem()
	fill(t, payload)
	return Event{SessionID: "s", Seq: 7, TurnID: "t", Time: 1767225600000, Payload: payload.Interface().(Payload)}
}

func fill(t testing.TB, v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"z":"<&>","a":[1.50,null]}`))
	case v.Kind() == reflect.String:
		v.SetString(awkward)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanFloat():
		v.SetFloat(0.1)
	case v.CanInt():
		v.SetInt(-42)
	case v.CanUint():
		v.SetUint(0o644)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(t, v.Index(0))
		fill(t, v.Index(1))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(t, field)
		}
	case v.Type() == reflect.TypeFor[map[string]string]():
		v.Set(reflect.ValueOf(map[string]string{"key": "value"}))
	case v.Type() == reflect.TypeFor[map[string][]string]():
		v.Set(reflect.ValueOf(map[string][]string{"key": {"value"}}))
	default:
		t.Fatalf("teach fill about %s", v.Type())
	}
}

func roundTrip(t *testing.T, e Event) []byte {
	t.Helper()
	line, err := e.MarshalJSON()
	if err != nil || slices.Contains(line, '\n') {
		t.Fatalf("%q is not one line: %v", line, err)
	}
	var back Event
	if err := back.UnmarshalJSON(line); err != nil || !reflect.DeepEqual(back, e) {
		t.Fatalf("%s\nread back as %+v, %v", line, back, err)
	}
	return line
}

func TestEveryTypeReadsBack(t *testing.T) {
	for _, name := range Types() {
		t.Run(string(name), func(t *testing.T) {
			e := filled(t, name)
			if line := roundTrip(t, e); !new(Event).unmarshalUsual(line) {
				t.Errorf("the short cut no longer fits %s", line)
			}
			e.SessionID, e.Seq, e.Time, e.Origin = awkward, 0, 0, []string{"child", "grandchild"}
			roundTrip(t, e)
		})
	}
}

// A payload without a decoder would be written, and then refuse the load.
func TestEveryPayloadHasADecoder(t *testing.T) {
	decoded := map[string]bool{"Unknown": true}
	for _, name := range Types() {
		decoded[reflect.TypeOf(filled(t, name).Payload).Name()] = true
	}
	sources, _ := filepath.Glob("*.go")
	payloads := 0
	for _, source := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			if method, ok := decl.(*ast.FuncDecl); ok && method.Recv != nil && method.Name.Name == "Type" {
				payloads++
				if receiver, ok := method.Recv.List[0].Type.(*ast.Ident); !ok || !decoded[receiver.Name] {
					t.Errorf("%v is missing from decoders, or shares its name", method.Recv.List[0].Type)
				}
			}
		}
	}
	if payloads != len(decoded) {
		t.Errorf("found %d payloads and %d decoders", payloads, len(decoded))
	}
}

func TestWireForm(t *testing.T) {
	for want, e := range map[string]Event{
		`{"sessionId":"s","seq":1,"turnId":"","type":"session.title","time":5,"payload":{"title":"a<b"}}`: {
			SessionID: "s", Seq: 1, Time: 5, Payload: Title{"a<b"}},
		`{"sessionId":"s","seq":2,"turnId":"t","type":"turn.start","origin":["c"],"payload":{}}`: {
			SessionID: "s", Seq: 2, TurnID: "t", Origin: []string{"c"}, Payload: TurnStart{}},
		`{"sessionId":"s","seq":3,"turnId":"","type":"later.thing","ignorable":true,"payload":{"b":1,"a":[]}}`: {
			SessionID: "s", Seq: 3, Payload: Unknown{Name: "later.thing", Ignorable: true, Raw: `{"b":1,"a":[]}`}},
		`{"sessionId":"s","seq":4,"turnId":"","type":"tool.result","payload":{"toolCallId":"c","outcome":"ok","text":"",` +
			`"changes":[{"path":"p","old":{"base64":"Y2Fm6Q=="},"new":"café"}]}}`: {
			SessionID: "s", Seq: 4, Payload: ToolResult{ToolCallID: "c", Outcome: OutcomeOK, Changes: []Change{{Path: "p", Old: "caf\xe9", New: "café"}}}},
	} {
		if got := roundTrip(t, e); string(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestLayoutAndNewFieldsDoNotMatter(t *testing.T) {
	want := Event{SessionID: "s", Seq: 1, Time: 5, Payload: Title{"x"}}
	for _, line := range []string{
		` { "payload": {"title": "x"}, "type": "session.title", "time": 5, "seq": 1, "sessionId": "s" } `,
		`{"sessionId":"s","seq":1,"turnId":"","type":"session.title","time":5,"payload":{"title":"x","more":[1]}}` + "\r\n",
		`{"sessionId":"s","seq":1,"turnId":"","type":"session.title","time":5,"payload":{"title":"x"},"more":{}}`,
	} {
		var got Event
		if err := got.UnmarshalJSON([]byte(line)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s read as %+v, %v", line, got, err)
		}
	}
}

func TestBadEventsAreRefused(t *testing.T) {
	const opening = `{"sessionId":"s","seq":1,"turnId":"","type":"session.title","time":5,"payload":`
	for line, cause := range map[string]string{
		`{"seq":1}`:                   "no type",
		`null`:                        "no type",
		opening + `{"title":3}}`:      "the payload of session.title",
		opening + `{"title":"x"}`:     "end of JSON",
		opening + "{\"title\":\"\x00": "invalid character",
	} {
		if err := new(Event).UnmarshalJSON([]byte(line)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, want %q", line, err, cause)
		}
	}
	deep := opening + `{"more":` + strings.Repeat("[", rawjson.MaxDepth-1) + strings.Repeat("]", rawjson.MaxDepth-1) + `}}`
	if err := new(Event).UnmarshalJSON([]byte(deep)); err == nil || !errors.Is(err, rawjson.CheckDepth(deep)) {
		t.Errorf("deep nesting gave %v", err)
	}
	roundTrip(t, Event{Payload: Title{strings.Repeat("[{", 1000)}})
}

func TestDurable(t *testing.T) {
	var live []Type
	for _, name := range Types() {
		e := filled(t, name)
		if !e.Durable() {
			live = append(live, name)
		}
		if e.Origin = []string{"child"}; e.Durable() {
			t.Errorf("a subagent's %s would be stored twice", name)
		}
	}
	want := []Type{"ask.closed", "ask.opened", "model.streaming", "session.commands", "session.notice", "session.state", "tool.updated"}
	if !slices.Equal(live, want) {
		t.Errorf("the live types are %q, want %q", live, want)
	}
}

func FuzzUnmarshal(f *testing.F) {
	for _, name := range Types() {
		line, _ := filled(f, name).MarshalJSON()
		f.Add(line)
	}
	f.Add([]byte(`{"type":"later.thing","ignorable":true,"payload":[1, 2]}`))
	f.Add([]byte(`{"sessionId":"s","seq":01,"turnId":"","type":"turn.start","time":5,"payload":{}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		var e, slow Event
		if e.UnmarshalJSON(line) != nil {
			return
		}
		if err := slow.unmarshalAny(line); err != nil || !reflect.DeepEqual(e, slow) {
			t.Fatalf("the short cut gave %+v, and the long way %+v, %v", e, slow, err)
		}
		// Writing may tidy what was read, but only once.
		written, err := e.MarshalJSON()
		if err = errors.Join(err, e.UnmarshalJSON(written)); err != nil {
			t.Fatal(err)
		}
		roundTrip(t, e)
	})
}

package dialects

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/llmtest"
)

// A subject is a dialect under test.
type subject struct {
	llm.Dialect
	name string
}

func subjects() []subject {
	var all []subject
	for _, name := range []string{"chat", "responses", "messages"} {
		dialect, _ := For(name)
		all = append(all, subject{dialect, name})
	}
	return all
}

func inEach(t *testing.T, test func(*testing.T, subject)) {
	for _, s := range subjects() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

func (s subject) ask(t *testing.T, e llm.Endpoint) llmtest.Outcome {
	t.Helper()
	return llmtest.Collect(t, s.Stream(t.Context(), e, llm.Request{Messages: []llm.Message{llmtest.User("Go.")}}))
}

func TestUnknownDialect(t *testing.T) {
	if _, err := For("gemini"); err == nil || !strings.Contains(err.Error(), `"gemini"`) {
		t.Errorf("got %v", err)
	}
}

func TestScenarios(t *testing.T) {
	say, whole, open, empty := piece{"text", "Hé 🌊"}, piece{"f", `{"n":"}"}`}, piece{"g", `{"n":"}`}, piece{"h", " "}
	scenarios := []struct {
		name   string
		pieces []piece
		end    int
		want   string
	}{
		{"text", []piece{say}, finished, "text(Hé 🌊) stop"},
		{"everything", []piece{{"think", "Hm."}, say, whole, whole}, finished, `think(Hm.) text(Hé 🌊) f({"n":"}"}) f({"n":"}"}) stop`},
		{"nothing", nil, finished, "empty_response"},
		{"only reasoning", []piece{{"think", "Hm."}}, finished, "think(Hm.) empty_response"},
		{"refusal", nil, refused, "refusal"},
		{"text at the limit", []piece{say}, atLimit, "text(Hé 🌊) max_tokens"},
		{"empty arguments", []piece{empty, empty}, finished, "h({}) h({}) stop"},
		{"invalid arguments", []piece{{"f", "{n}"}, {"g", "no"}}, finished, "f({n}) g(no) stop"},
		{"unclosed before a later block", []piece{open, whole}, finished, `g({"n":"}) f({"n":"}"}) stop`},
		{"unclosed before text at the limit", []piece{open, say}, atLimit, `g({"n":"}) text(Hé 🌊) max_tokens`},
		{"whole at the limit", []piece{whole}, atLimit, `f({"n":"}"}) max_tokens`},
		{"unclosed at the limit", []piece{whole, open}, atLimit, `f({"n":"}"}) max_tokens`},
		{"empty at the limit", []piece{say, empty}, atLimit, "text(Hé 🌊) max_tokens"},
		{"cut in text", []piece{say}, cutOff, "transport"},
		{"a call commits before the cut", []piece{whole, open}, cutOff, `f({"n":"}"}) transport`},
	}
	inEach(t, func(t *testing.T, s subject) {
		for _, c := range scenarios {
			got := s.ask(t, llmtest.Answer(t, script(s.name, c.end, c.pieces...)))
			if got.String() != c.want {
				t.Errorf("%s: got %s, want %s", c.name, got, c.want)
			}
			if want := (event.Usage{Input: 100, Cached: 60, Output: 20}); got.Err == nil && (got.Usage == nil || *got.Usage != want) {
				t.Errorf("%s: the usage is %+v", c.name, got.Usage)
			}
		}
	})
}

func TestSealsGoBack(t *testing.T) {
	inEach(t, func(t *testing.T, s subject) {
		blocks := s.ask(t, llmtest.Answer(t, script(s.name, finished, piece{"think", "Hm."}, piece{"f", "{}"}))).Blocks
		with := func(blocks ...llm.Block) string {
			return string(s.Encode(llm.Endpoint{}, llm.Request{Messages: []llm.Message{llmtest.Assistant(blocks...)}}))
		}
		if got := with(blocks...); !strings.Contains(got, `"SEAL"`) || !strings.Contains(got, `"call_0"`) {
			t.Errorf("the reply went back as %s", got)
		}
		if got := with(blocks[0]); !strings.HasSuffix(got, ":[]}") {
			t.Errorf("reasoning alone went back as %s", got)
		}
		for _, seal := range []string{"", `[{"cut`, `{"type":"reasoning","cut`} {
			if got := with(llmtest.Thought("Hm.", seal), blocks[1]); got != with(blocks[1]) {
				t.Errorf("reasoning with the seal %q went back as %s", seal, got)
			}
		}
	})
}

// awkward is a history with each shape that the engine can produce.
func awkward() []llm.Message {
	return []llm.Message{
		llmtest.User("\"quotes\" \\ \x00 \u2028 \xff <&>"),
		{Role: llm.User, Blocks: []llm.Block{{Kind: llm.Image, Images: []event.Part{llmtest.Image()}}}},
		llmtest.Assistant(llmtest.Thought("t", "")),
		llmtest.Assistant(llmtest.Text("a"), llmtest.Thought("t", "")),
		llmtest.Assistant(llmtest.Call("t3.c2")), llmtest.Result("t3.c2", " "),
		llmtest.User("A note."),
		llmtest.Assistant(llmtest.Text("b"), llmtest.Call("t3:c2")), llmtest.Result("t3:c2", "r", llmtest.Image()),
		llmtest.Assistant(llmtest.Call(strings.Repeat("x", 99))), llmtest.Result(strings.Repeat("x", 99), "r"),
		llmtest.Assistant(llmtest.Text("c")),
	}
}

func TestEachRequestExtendsTheLast(t *testing.T) {
	flavors := append(strings.Fields("openai azure anthropic gemini deepseek openrouter xai groq mistral cerebras alibaba zai moonshot minimax ollama llamacpp lmstudio vllm"), "")
	marker := []byte(`,"cache_control":{"type":"ephemeral"}`)
	inEach(t, func(t *testing.T, s subject) {
		for _, flavor := range flavors {
			var before []byte
			for n := range len(awkward()) + 1 {
				request := llm.Request{System: "s", CacheKey: "k", Tools: []event.ToolSpec{{Name: "f"}}, Messages: awkward()[:n]}
				now := s.Encode(llm.Endpoint{Flavor: flavor, Effort: "high", MaxOutput: 9000}, request)
				if !gjson.ValidBytes(now) || bytes.Count(now, marker) > 4 || bytes.Contains(now, []byte(`"content":[]`)) {
					t.Fatalf("%q is sent %s", flavor, now)
				}
				if now = bytes.ReplaceAll(now, marker, nil); !bytes.HasPrefix(now, before) {
					t.Fatalf("%q is sent\n%s\nafter\n%s", flavor, now, before)
				}
				before = bytes.TrimSuffix(now, []byte("]}"))
			}
		}
	})
}

func TestIDsFitAndStayPaired(t *testing.T) {
	id := regexp.MustCompile(`"(?:id|call_id|tool_call_id|tool_use_id)":"([\w-]{1,40})"`)
	inEach(t, func(t *testing.T, s subject) {
		request := s.Encode(llm.Endpoint{}, llm.Request{Messages: awkward()})
		uses := map[string]int{}
		for _, match := range id.FindAllSubmatch(request, -1) {
			uses[string(match[1])]++
		}
		for _, n := range uses {
			if n != 2 {
				t.Errorf("ids are used %v times", uses)
			}
		}
		if len(uses) != 3 || bytes.Count(request, []byte(llmtest.Image().Data)) != 2 {
			t.Errorf("an id or an image is missing from %s", request)
		}
	})
}

// BenchmarkEncode writes a history of 200 steps, each with 4 KiB of source code.
func BenchmarkEncode(b *testing.B) {
	request := llm.Request{System: "Be brief.", Messages: []llm.Message{llmtest.User("Go.")}}
	for i := range 200 {
		id := fmt.Sprint("call_", i)
		request.Messages = append(request.Messages, llmtest.Assistant(llmtest.Text("Reading on."), llmtest.Call(id)),
			llmtest.Result(id, strings.Repeat("\treturn fmt.Errorf(\"%w\", err)\n", 128)))
	}
	for _, s := range subjects() {
		b.Run(s.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				b.SetBytes(int64(len(s.Encode(llm.Endpoint{}, request))))
			}
		})
	}
}

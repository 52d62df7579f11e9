package llmtest

import (
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/tidwall/gjson"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/stream"
)

// SSE frames each of data as an event.
func SSE(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

// A source is a response that is already in memory.
type source struct{ io.Reader }

func (source) Expire(time.Duration) {}
func (source) Drain()               {}

// Decode reads a response.
func Decode(t testing.TB, decoder stream.NewDecoder, response io.Reader) Outcome {
	t.Helper()
	return Collect(t, stream.Decode(t.Context(), llm.Endpoint{}, source{response}, decoder))
}

// Play decodes a response, whole and then a byte at a time, which must come to the same.
func Play(t testing.TB, decoder stream.NewDecoder, response string) Outcome {
	t.Helper()
	whole := Decode(t, decoder, strings.NewReader(response))
	slow := Decode(t, decoder, iotest.OneByteReader(strings.NewReader(response)))
	if whole.String() != slow.String() {
		t.Fatalf("whole: %s\nbyte by byte: %s", whole, slow)
	}
	return whole
}

// A Case is a response and its [Outcome], as a string.
type Case struct{ Name, Response, Want string }

// Run plays each case, and then random mixtures of their events, which must still keep the rules.
func Run(t *testing.T, decoder stream.NewDecoder, cases []Case) {
	var events []string
	for _, c := range cases {
		events = append(events, strings.SplitAfter(c.Response, "\n\n")...)
		t.Run(c.Name, func(t *testing.T) {
			if got := Play(t, decoder, c.Response); got.String() != c.Want {
				t.Errorf("got  %s (%v)\nwant %s", got, got.Err, c.Want)
			}
		})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var mixture strings.Builder
		for range 8 {
			mixture.WriteString(events[random.IntN(len(events))])
		}
		Decode(t, decoder, strings.NewReader(mixture.String()))
	}
}

// Fuzz holds that any response keeps the rules, fails only with an [*llm.Error],
// and leaves seals that make a valid request.
func Fuzz(f *testing.F, dialect llm.Dialect, decoder stream.NewDecoder, seeds []Case) {
	for _, seed := range seeds {
		f.Add(seed.Response)
	}
	f.Fuzz(func(t *testing.T, response string) {
		o := Play(t, decoder, response)
		if o.Err != nil && o.Failure().Code == "" {
			t.Fatalf("the error is a %T: %v", o.Err, o.Err)
		}
		for i := range o.Blocks {
			if o.Blocks[i].Kind == llm.Call {
				o.Blocks[i].Text = "{}"
			}
		}
		request := dialect.Encode(llm.Endpoint{}, llm.Request{Messages: []llm.Message{{Role: llm.Assistant, Blocks: o.Blocks}}})
		if !gjson.ValidBytes(request) {
			t.Fatalf("the reply goes back as %s", request)
		}
	})
}

// Benchmark times one delta, from the bytes of its event to its chunk.
// The stream is opening, and then delta over and over.
func Benchmark(b *testing.B, decoder stream.NewDecoder, opening, delta string) {
	b.ReportAllocs()
	b.SetBytes(int64(len(delta)))
	response := io.MultiReader(strings.NewReader(opening), &repeater{text: strings.Repeat(delta, 64)})
	for chunk, err := range stream.Decode(b.Context(), llm.Endpoint{}, source{response}, decoder) {
		if err != nil {
			b.Fatal(err)
		}
		if chunk.Kind == llm.Delta && !b.Loop() {
			return
		}
	}
}

type repeater struct{ text, rest string }

func (r *repeater) Read(p []byte) (int, error) {
	if r.rest == "" {
		r.rest = r.text
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// Serve starts a server for the length of the test, and returns an endpoint at it.
func Serve(t testing.TB, handler http.HandlerFunc) llm.Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return llm.Endpoint{BaseURL: server.URL + "/v1", Model: "m"}
}

// Answer returns an endpoint that gives every request the same response.
func Answer(t testing.TB, response string) llm.Endpoint {
	return Serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, response) })
}

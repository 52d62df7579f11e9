package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"unicode/utf8"

	"sluice/conformance/internal/await"
)

// A Step is a part of a reply. Unless a step breaks it off, a reply ends as a provider's should.
type Step interface{ play(*stream) }

type action struct{ do func(*stream) }

func (a *action) play(s *stream) { a.do(s) }

func step(do func(*stream)) Step { return &action{do} }

// Text streams each delta. Neighbouring Text steps make one block.
func Text(deltas ...string) Step {
	return step(func(s *stream) {
		s.enter(Assistant)
		s.write(deltas)
	})
}

// Thought streams reasoning. Neighbouring Thought steps make one block.
func Thought(deltas ...string) Step {
	return step(func(s *stream) {
		s.enter(Reasoning)
		s.write(deltas)
	})
}

// Seal signs the reasoning before it.
func Seal(seal string) Step {
	return step(func(s *stream) {
		s.enter(Reasoning)
		s.block.Seal = seal
	})
}

// Call is a whole call, with arguments as [JSON] takes them. In Chat, where
// nothing marks a call's end, it commits only once a later block has begun.
func Call(name string, arguments ...any) Step { return CallAs("", name, JSON(arguments...)) }

// CallAs is a whole call with the given id, or a fresh one if that is empty, and any text as its arguments.
func CallAs(id, name, arguments string) Step {
	return step(func(s *stream) {
		s.begin(Item{Kind: ToolCall, ID: id, Name: name})
		s.write([]string{arguments})
		s.end()
	})
}

// Read is a call of read.
func Read(path string) Step { return Call("read", "file_path", path) }

// Write is a call of write.
func Write(path, content string) Step { return Call("write", "file_path", path, "content", content) }

// Edit is a call of edit.
func Edit(path, before, after string) Step {
	return Call("edit", "file_path", path, "old_string", before, "new_string", after)
}

// Bash is a call of bash.
func Bash(command string) Step { return Call("bash", "command", command) }

// StartCall begins a call, which [Arguments] continue and the next block or the reply's end closes.
func StartCall(name string) Step {
	return step(func(s *stream) { s.begin(Item{Kind: ToolCall, Name: name}) })
}

// Arguments streams pieces of the open call's arguments.
func Arguments(deltas ...string) Step { return step(func(s *stream) { s.write(deltas) }) }

// Usage sets the token counts; input includes cached. Without it, a token is four bytes.
func Usage(input, cached, output int) Step {
	return step(func(s *stream) { s.usage = &usage{input, cached, output} })
}

// OutputLimit ends the reply at the model's output limit, in whatever block is open.
func OutputLimit() Step { return limited }

// Refusal ends the reply as refused.
func Refusal() Step { return refused }

// Error is an HTTP error in the providers' usual form. Headers are names and values in turn.
func Error(status int, message string, headers ...string) Step {
	return Response(status, `{"type":"error","error":`+JSON("message", message)+`}`, headers...)
}

// Response is a whole HTTP response of the test's own making.
func Response(status int, body string, headers ...string) Step {
	return step(func(s *stream) {
		s.w.Header().Set("Content-Type", "application/json")
		for i := 0; i < len(headers); i += 2 {
			s.w.Header().Set(headers[i], headers[i+1])
		}
		s.w.WriteHeader(status)
		_, _ = io.WriteString(s.w, body) // sluice may have gone
		s.over = true
	})
}

// Raw sends bytes as they are. A reply of nothing but Raw steps and gates is given no ending.
func Raw(bytes string) Step {
	return step(func(s *stream) {
		s.raw = true
		s.send(bytes)
	})
}

// Cut ends the response cleanly, without the provider's word that the reply is finished.
func Cut() Step { return step(func(s *stream) { s.over = true }) }

// Drop breaks the connection.
func Drop() Step { return step(func(*stream) { panic(http.ErrAbortHandler) }) }

// A Gate is a step that holds the reply until it is opened.
// Whatever the test sees before that happened while the model was still streaming.
type Gate struct {
	t                          testing.TB
	reached, opened, abandoned signal
}

type signal struct {
	c    chan struct{}
	fire func()
}

func newSignal() signal {
	c := make(chan struct{})
	return signal{c, sync.OnceFunc(func() { close(c) })}
}

// Gate returns a closed gate.
func (s *Server) Gate() *Gate { return &Gate{s.t, newSignal(), newSignal(), newSignal()} }

func (g *Gate) play(s *stream) {
	g.reached.fire()
	select {
	case <-g.opened.c:
	case <-s.gone:
		s.over = true
		g.abandoned.fire()
	}
}

// Open lets the reply go on.
func (g *Gate) Open() { g.opened.fire() }

// Reached waits until all that precedes the gate has been sent.
func (g *Gate) Reached() {
	g.t.Helper()
	await.For(g.t, "the model to reach a gate", g.reached.c)
}

// Abandoned waits until sluice has hung up on a reply that the gate holds.
func (g *Gate) Abandoned() {
	g.t.Helper()
	await.For(g.t, "sluice to hang up on the model", g.abandoned.c)
}

// JSON makes an object of keys and values in turn, and keeps their order.
func JSON(members ...any) string {
	text := []byte("{")
	for i := 0; i < len(members); i += 2 {
		if i > 0 {
			text = append(text, ',')
		}
		text = fmt.Appendf(text, "%s:%s", encode(members[i]), encode(members[i+1]))
	}
	return string(append(text, '}'))
}

func encode(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// Split cuts text, between characters, into deltas of about size bytes.
func Split(text string, size int) (deltas []string) {
	for text != "" {
		n := min(size, len(text))
		for n < len(text) && !utf8.RuneStart(text[n]) {
			n++
		}
		deltas, text = append(deltas, text[:n]), text[n:]
	}
	return deltas
}

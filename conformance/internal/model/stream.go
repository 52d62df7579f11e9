package model

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
)

// A stream is one reply on its way out.
type stream struct {
	w       http.ResponseWriter
	gone    <-chan struct{}
	voice   voice
	serial  *atomic.Int64
	greeted bool // the dialect's opening has been sent
	raw     bool
	over    bool

	block Item // the open one; its Kind is empty if there is none
	text  strings.Builder
	index int // of the open block

	usage                *usage
	inputSize, replySize int
}

type usage struct{ input, cached, output int }

// An ending is the step that finishes a reply.
type ending string

const (
	stopped ending = "stopped"
	limited ending = "limited"
	refused ending = "refused"
)

// A voice says the parts of a reply in one dialect, as server-sent events.
type voice interface {
	greet() string
	begin(index int, block Item) string
	delta(index int, block Item, text string) string
	// end is given the block with all its text.
	end(index int, block Item) string
	finish(ending, usage) string
}

func newStream(w http.ResponseWriter, r *http.Request, dialect Dialect, serial *atomic.Int64, inputSize int) *stream {
	w.Header().Set("Content-Type", "text/event-stream")
	voices := map[Dialect]voice{Chat: &chatVoice{}, Responses: &responsesVoice{}, Messages: &messagesVoice{}}
	return &stream{w: w, gone: r.Context().Done(), voice: voices[dialect], serial: serial, index: -1, inputSize: inputSize}
}

func (s *stream) play(steps []Step) {
	for _, step := range steps {
		if step.play(s); s.over {
			return
		}
	}
	if s.greeted || !s.raw {
		stopped.play(s)
	}
}

func (e ending) play(s *stream) {
	s.end()
	if s.usage == nil {
		s.usage = &usage{input: s.inputSize / 4, output: s.replySize/4 + 1}
	}
	s.say(s.voice.finish(e, *s.usage))
	s.over = true
}

// enter stays in the open block if it is of that kind.
func (s *stream) enter(kind Kind) {
	if s.block.Kind != kind {
		s.begin(Item{Kind: kind})
	}
}

func (s *stream) begin(block Item) {
	s.end()
	if block.ID == "" {
		block.ID = fmt.Sprint(block.Kind, "_", s.serial.Add(1))
	}
	s.block, s.index = block, s.index+1
	s.say(s.voice.begin(s.index, block))
}

func (s *stream) write(deltas []string) {
	for _, delta := range deltas {
		if s.over {
			return
		}
		s.text.WriteString(delta)
		s.replySize += len(delta)
		s.say(s.voice.delta(s.index, s.block, delta))
	}
}

func (s *stream) end() {
	if s.block.Kind != "" {
		s.block.Text = s.text.String()
		s.say(s.voice.end(s.index, s.block))
		s.block = Item{}
		s.text.Reset()
	}
}

func (s *stream) say(events string) {
	if !s.greeted {
		s.greeted, events = true, s.voice.greet()+events
	}
	s.send(events)
}

func (s *stream) send(bytes string) {
	if _, err := io.WriteString(s.w, bytes); err != nil || http.NewResponseController(s.w).Flush() != nil {
		s.over = true
	}
}

// An object is JSON that [JSON] embeds as it is.
type object string

func (o object) MarshalJSON() ([]byte, error) { return []byte(o), nil }

func obj(members ...any) object { return object(JSON(members...)) }

// named is an event that gives its type twice, as those of Responses and Messages do.
func named(kind string, members ...any) string {
	return "event: " + kind + "\ndata: " + JSON(append([]any{"type", kind}, members...)...) + "\n\n"
}

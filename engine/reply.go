package engine

import (
	"errors"
	"slices"
	"strings"
	"time"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/llm"
	"sluice/tools"
)

// maxDiscarded bounds, in bytes, what is stored of a failed attempt.
const maxDiscarded = 64 << 10

// A reply turns one request's chunks into events.
//
// Deltas go out at once, as provisional. A call commits when its block ends.
// Text waits for its class: it is working if a call commits, and final if none does.
type reply struct {
	ledger     *ledger.Ledger
	dispatcher *dispatcher
	began      time.Time
	firstToken time.Duration

	open     []*segment // started and not ended, oldest first
	waiting  []event.AssistantMessage
	size     int
	finish   event.Finish
	silent   bool // it had neither text nor a call
	calls    []*call
	answer   string          // the latest text that was committed
	thought  string          // the same for reasoning
	leftover strings.Builder // what a failure discarded
}

// A segment is a block that is streaming.
type segment struct {
	index int
	kind  llm.BlockKind
	id    string
	text  strings.Builder
}

// streaming is the segment's event of the kind that fits it.
func (g *segment) streaming(text, reasoning, call event.StreamKind) event.Streaming {
	switch g.kind {
	case llm.Call:
		return event.Streaming{Kind: call, ToolCallID: g.id}
	case llm.Reasoning:
		return event.Streaming{Kind: reasoning, MessageID: g.id}
	}
	return event.Streaming{Kind: text, MessageID: g.id}
}

var errBadChunk = errors.New("the dialect gave a chunk of a block that is not open, or a start or an end without its block")

func (r *reply) take(chunk llm.Chunk) error {
	i := slices.IndexFunc(r.open, func(g *segment) bool { return g.index == chunk.Index })
	if chunk.Kind != llm.Start && i < 0 || chunk.Kind != llm.Delta && chunk.Block == nil {
		return errBadChunk
	}
	if chunk.Kind == llm.Start {
		r.start(chunk)
		return nil
	}
	segment := r.open[i]
	if chunk.Kind == llm.End {
		r.open = slices.Delete(r.open, i, i+1)
		r.end(segment, *chunk.Block)
		return nil
	}
	r.size += len(chunk.Delta)
	segment.text.WriteString(chunk.Delta)
	delta := segment.streaming(event.TextDelta, event.ReasoningDelta, event.ToolInputDelta)
	delta.Delta = chunk.Delta
	r.ledger.Emit(delta)
	return nil
}

func (r *reply) start(chunk llm.Chunk) {
	if r.firstToken == 0 {
		r.firstToken = time.Since(r.began)
	}
	prefix := "m"
	if chunk.Block.Kind == llm.Call {
		prefix = "c"
	}
	segment := &segment{index: chunk.Index, kind: chunk.Block.Kind, id: r.ledger.NewID(prefix)}
	r.open = append(r.open, segment)
	start := segment.streaming(event.TextStart, event.ReasoningStart, event.ToolInputStart)
	if segment.kind == llm.Call {
		start.Name, _ = tools.MendName(r.dispatcher.tools, chunk.Block.Name)
	}
	r.ledger.Emit(start)
}

func (r *reply) end(segment *segment, block llm.Block) {
	r.ledger.Emit(segment.streaming(event.TextEnd, event.ReasoningEnd, event.ToolInputEnd))
	if segment.kind != llm.Call {
		r.waiting = append(r.waiting, event.AssistantMessage{MessageID: segment.id, Reasoning: segment.kind == llm.Reasoning, Text: block.Text, Seal: block.Seal})
		return
	}
	r.classify(event.Working)
	committed := tools.Mend(r.dispatcher.tools, event.ToolCall{ToolCallID: segment.id, ProviderID: block.CallID, Name: block.Name, Arguments: block.Text, Seal: block.Seal})
	r.ledger.Emit(event.Streaming{Kind: event.ToolCallWhole, ToolCallID: segment.id, Name: committed.Name, Arguments: block.Text}, committed)
	r.calls = append(r.calls, r.dispatcher.start(committed))
}

// classify commits the text and reasoning that have ended.
func (r *reply) classify(class event.Class) {
	var answer strings.Builder
	for _, message := range r.waiting {
		message.Class = class
		r.ledger.Emit(message)
		if message.Reasoning {
			r.thought = message.Text
		} else {
			answer.WriteString(message.Text)
		}
	}
	r.waiting = nil
	if answer.Len() > 0 {
		r.answer = answer.String()
	}
}

// complete ends a request that the provider finished.
func (r *reply) complete(finish event.Finish, usage event.Usage) {
	r.finish = finish
	if len(r.calls) > 0 {
		r.classify(event.Working)
	} else {
		r.classify(event.Final)
	}
	r.ledger.Emit(usage, r.ending(event.StatusCompleted))
}

// abandon ends a request that was cancelled or failed. After a cancel the model
// keeps what it had said, since the user saw it and may refer to it. After a
// failure it will say it again.
func (r *reply) abandon(cancelled bool) {
	for _, segment := range r.open {
		if segment.kind == llm.Call {
			r.leftover.WriteString("[a call] " + segment.text.String())
		} else {
			r.end(segment, llm.Block{Text: segment.text.String()})
		}
	}
	status := event.StatusFailed
	if cancelled {
		status = event.StatusCancelled
		r.classify(event.Partial)
	}
	r.ledger.Emit(r.ending(status))
}

// discarded is the text of an abandoned reply that was never committed.
func (r *reply) discarded() string {
	var all strings.Builder
	for _, message := range r.waiting {
		all.WriteString(message.Text)
	}
	all.WriteString(r.leftover.String())
	return strings.ToValidUTF8(all.String()[:min(all.Len(), maxDiscarded)], "")
}

func (r *reply) ending(status event.Status) event.RequestEnd {
	return event.RequestEnd{Status: status, Finish: r.finish, FirstTokenMs: r.firstToken.Milliseconds()}
}

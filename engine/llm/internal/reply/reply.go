// Package reply assembles a model's reply. Decoders say what the provider sent;
// the rules on [llm.Chunk] are kept here, once, for every dialect.
package reply

import (
	"errors"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/failure"
)

// maxArguments limits one call's arguments, in bytes.
const maxArguments = 16 << 20

// errAbandoned reports that the consumer wants no more chunks.
var errAbandoned = errors.New("the reply was abandoned")

// A Reply turns a decoder's writes into chunks.
type Reply struct {
	// Reason is the provider's reason for stopping, once it has given one.
	Reason event.Finish
	// Explanation is the provider's reason for a refusal.
	Explanation string
	// Over is set by the dialect's closing event, after which nothing is read.
	Over bool
	// Usage is the latest count, or nil.
	Usage *event.Usage

	yield    func(llm.Chunk) bool
	err      error
	open     []*Block // started and not ended, oldest first
	latest   *Block   // the last to start, unless it was only a seal
	starts   int
	unnamed  int  // calls that cannot start, for want of a name
	answered bool // a call or some text has ended
}

// New returns a reply that gives its chunks to yield, until that returns false.
func New(yield func(llm.Chunk) bool) *Reply { return &Reply{yield: yield} }

// Err returns what stopped the reply, if anything has. From then on it yields nothing.
func (r *Reply) Err() error { return r.err }

// Fail stops the reply, unless it has stopped already.
func (r *Reply) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// Open adds a block. It starts once it has something to show: text, or a call's name.
func (r *Reply) Open(kind llm.BlockKind) *Block {
	if kind == llm.Call {
		r.unnamed++
	}
	return &Block{reply: r, kind: kind}
}

// Count records the usage so far. Zeros are a server's way of not counting.
func (r *Reply) Count(u event.Usage) {
	u.Input, u.Output, u.Cached, u.CacheWrite = max(u.Input, 0), max(u.Output, 0), max(u.Cached, 0), max(u.CacheWrite, 0)
	if u != (event.Usage{}) {
		r.Usage = &u
	}
}

// EndsInOpenCall reports whether the last block is a call whose JSON has not closed.
func (r *Reply) EndsInOpenCall() bool {
	return r.latest != nil && !r.latest.ended && r.latest.json.open()
}

// Finish ends the blocks that can end and returns the last chunk, without
// yielding it. It fails if the provider never said that the reply was over.
func (r *Reply) Finish() (llm.Chunk, error) {
	switch {
	case r.Reason == "" && (!r.Over || r.EndsInOpenCall()):
		r.Fail(failure.Temporary(llm.Transport, "The provider's stream ended before the reply was finished."))
	case r.Reason == "":
		r.Reason = event.FinishStop
	}
	plain := r.Reason == event.FinishStop
	if plain && r.unnamed > 0 {
		r.Fail(failure.Temporary(llm.Malformed, "The provider sent a tool call without a name."))
	}
	cut := false // later calls may count on one that was cut off, so they go with it
	for _, b := range r.open {
		if b.kind == llm.Call {
			if cut = cut || !plain && !b.Whole() && !b.followed; cut {
				continue
			}
		}
		b.end()
	}
	if plain && !r.answered {
		empty := failure.Temporary(llm.EmptyResponse, "The model's reply was empty.")
		empty.Usage = r.Usage
		r.Fail(empty)
	}
	return llm.Chunk{Kind: llm.Finish, Finish: r.Reason, Usage: r.Usage, Explanation: r.Explanation}, r.err
}

// advance ends the oldest blocks, as far as they are ready.
func (r *Reply) advance() {
	waiting := slices.IndexFunc(r.open, func(b *Block) bool { return !b.ready() })
	if waiting < 0 {
		waiting = len(r.open)
	}
	for _, b := range r.open[:waiting] {
		b.end()
	}
	r.open = r.open[waiting:]
}

func (r *Reply) emit(chunk llm.Chunk) {
	if r.err == nil && !r.yield(chunk) {
		r.err = errAbandoned
	}
}

func valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

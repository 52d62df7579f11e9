// Package llmtest holds what the dialects' tests share: a checker of the rules
// on [llm.Chunk], and ways to play a response to a dialect.
package llmtest

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"testing"
	"unicode/utf8"

	"sluice/engine/event"
	"sluice/engine/llm"
)

// An Outcome is everything that a stream yielded.
type Outcome struct {
	Chunks []llm.Chunk
	// Blocks are those that ended.
	Blocks []llm.Block
	Finish event.Finish
	Usage  *event.Usage
	Err    error
}

// Collect runs a stream to its end, and fails the test if it breaks a rule.
func Collect(t testing.TB, chunks iter.Seq2[llm.Chunk, error]) Outcome {
	t.Helper()
	var o Outcome
	for chunk, err := range chunks {
		if o.Err != nil {
			t.Fatalf("the stream went on after its error: %v", o.Err)
		}
		if o.Err = err; err != nil {
			continue
		}
		o.Chunks = append(o.Chunks, chunk)
		if chunk.Kind == llm.End {
			o.Blocks = append(o.Blocks, *chunk.Block)
		}
		o.Finish, o.Usage = chunk.Finish, chunk.Usage
	}
	if err := Check(o.Chunks, o.Err != nil); err != nil {
		t.Fatalf("%v, in: %s", err, o)
	}
	return o
}

// Failure returns the stream's error, or an empty one if it had no [*llm.Error].
func (o Outcome) Failure() llm.Error {
	if err, ok := errors.AsType[*llm.Error](o.Err); ok {
		return *err
	}
	return llm.Error{}
}

// String gives the blocks that ended and how the stream did, as in
//
//	think(Hm.) text(Looking.) read({"path":"a"}) stop
//
// An error is its code, followed by "!" if it is permanent.
func (o Outcome) String() string {
	var out strings.Builder
	for _, b := range o.Blocks {
		label := map[llm.BlockKind]string{llm.Text: "text", llm.Reasoning: "think", llm.Call: b.Name}[b.Kind]
		fmt.Fprintf(&out, "%s(%s) ", label, b.Text)
	}
	switch failure := o.Failure(); {
	case o.Err == nil:
		return out.String() + string(o.Finish)
	case failure.Code == "":
		return out.String() + o.Err.Error()
	case failure.Retryable:
		return out.String() + string(failure.Code)
	default:
		return out.String() + string(failure.Code) + "!"
	}
}

// Check returns the first rule that chunks break. If failed is set, an error followed them.
func Check(chunks []llm.Chunk, failed bool) error {
	c := checker{lastEnd: -1}
	for i, chunk := range chunks {
		if rule := c.take(chunk); rule != "" {
			return fmt.Errorf("chunk %d: %s", i, rule)
		}
	}
	if c.finished == failed {
		return errors.New("a stream has either a Finish or an error")
	}
	return nil
}

type checker struct {
	blocks         []*progress
	lastEnd        int
	said, finished bool
}

type progress struct {
	llm.Block
	deltas strings.Builder
	ended  bool
}

// take returns the rule that chunk breaks, or "".
func (c *checker) take(chunk llm.Chunk) string {
	switch {
	case c.finished:
		return "Finish is the last chunk"
	case chunk.Kind == llm.Finish:
		return c.finish(chunk.Finish)
	case chunk.Kind == llm.Start:
		if chunk.Index != len(c.blocks) || (chunk.Block.Kind == llm.Call) != (chunk.Block.Name != "") {
			return "Starts count from 0, and only a call's has a name"
		}
		c.blocks = append(c.blocks, &progress{Block: *chunk.Block})
		return ""
	case chunk.Index < 0 || chunk.Index >= len(c.blocks) || c.blocks[chunk.Index].ended:
		return "a Delta or an End belongs to an open block"
	case chunk.Kind == llm.End:
		return c.end(chunk.Index, *chunk.Block)
	case chunk.Delta == "" || !utf8.ValidString(chunk.Delta):
		return "a Delta is valid UTF-8 and not empty"
	}
	c.blocks[chunk.Index].deltas.WriteString(chunk.Delta)
	return ""
}

func (c *checker) end(index int, whole llm.Block) string {
	b, blank := c.blocks[index], strings.TrimSpace(whole.Text) == ""
	switch {
	case index < c.lastEnd:
		return "blocks end in the order in which they started"
	case whole.Kind != b.Kind || !strings.HasPrefix(whole.Name, b.Name) || whole.Text != b.deltas.String():
		return "an End is its Start and its deltas joined"
	case whole.Text == "" && (whole.Kind != llm.Reasoning || whole.Seal == ""):
		return "only a seal has no deltas"
	case !utf8.ValidString(whole.Name) || !utf8.ValidString(whole.CallID) || !utf8.ValidString(whole.Seal):
		return "names, ids and seals are valid UTF-8"
	}
	b.ended, c.lastEnd = true, index
	c.said = c.said || whole.Kind != llm.Reasoning && !blank
	return ""
}

func (c *checker) finish(reason event.Finish) string {
	c.finished = true
	plain := reason == event.FinishStop
	if !plain && reason != event.FinishMaxTokens && reason != event.FinishRefusal {
		return "Finish has a reason"
	}
	if plain && !c.said {
		return "a reply with no text and no call is an error"
	}
	for _, b := range c.blocks {
		if !b.ended && (plain || b.Kind != llm.Call) {
			return "every block ends, except a call that was cut off"
		}
	}
	return ""
}

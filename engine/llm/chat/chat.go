// Package chat speaks OpenAI's Chat Completions API, which most providers and
// local servers imitate, each in its own way.
package chat

import (
	"context"
	"iter"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/stream"
)

// Dialect implements [llm.Dialect].
type Dialect struct{}

// Stream implements [llm.Dialect].
func (d Dialect) Stream(ctx context.Context, e llm.Endpoint, r llm.Request) iter.Seq2[llm.Chunk, error] {
	return api().Run(ctx, e, d.Encode(e, r))
}

func api() stream.API {
	return stream.API{Dialect: "chat", Path: "chat/completions", NewDecoder: newDecoder}
}

// Reasoning goes back the way it came, so its seal names that way: one of these,
// or else it is the JSON array of reasoning_details. A call's seal is its extra_content.
const (
	inContentField = "reasoning_content"
	inPlainField   = "reasoning"
	inTags         = "<think>"
	inParts        = "thinking"
)

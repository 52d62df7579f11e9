// Package messages speaks Anthropic's Messages API.
package messages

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
	return stream.API{Dialect: "messages", Path: "messages", NewDecoder: newDecoder}
}

// The seal of reasoning is one of these prefixes, then the signature or the redacted data.
const (
	signed   = "signature:"
	redacted = "redacted:"
)

// Package responses speaks OpenAI's Responses API, without state on the server:
// every request carries the whole conversation.
package responses

import (
	"context"
	"iter"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/stream"
)

// Dialect implements [llm.Dialect].
//
// The seal of reasoning is its whole item. That of text or a call is an object
// with the item's id and phase.
type Dialect struct{}

// Stream implements [llm.Dialect].
func (d Dialect) Stream(ctx context.Context, e llm.Endpoint, r llm.Request) iter.Seq2[llm.Chunk, error] {
	return api().Run(ctx, e, d.Encode(e, r))
}

func api() stream.API {
	return stream.API{Dialect: "responses", Path: "responses", NewDecoder: newDecoder}
}

// reasoningItem begins the seal of reasoning.
const reasoningItem = `{"type":"reasoning"`

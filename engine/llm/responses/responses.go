// Package responses speaks OpenAI's Responses API, without state on the server:
// every request carries the whole conversation.
package responses

import (
	"context"
	"iter"
	"net/http"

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
	return stream.Run(ctx, e, "responses", d.Header, d.Encode(e, r), newDecoder)
}

// Header returns the headers that give the key to the API.
func (Dialect) Header(e llm.Endpoint) http.Header { return stream.Bearer(e.Key) }

// reasoningItem begins the seal of reasoning.
const reasoningItem = `{"type":"reasoning"`
